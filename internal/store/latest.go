package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// Content describes a document that is about to be submitted: all that tells one revision from another.
type Content struct {
	Key
	// Path is that of the file which the document is, or empty.
	Path string
	Meta json.RawMessage
	// TextBytes and IsFile are needed only by [Store.CompareWithLatest]. A file has yet to be converted.
	TextBytes int
	IsFile    bool
	// IsRecalled says that it will not be submitted, so its path cannot be made known. It is compared with the job that the path leads to.
	IsRecalled bool
}

// Latest is how the latest revision of an id compares with some content. It is zero if the batch has no such id.
type Latest struct {
	Job      int64
	Sequence int64
	// Same says that it has exactly that content and is known as that file, and Pending that it has not ended.
	// A file that could not be converted is never the same, so that it is tried again.
	Same, Pending bool
	// Woken says that a wake message for it is due, or was sent lately.
	Woken bool
	// Scheduled says that workers will wake it sooner or later, even if no message stands for it.
	Scheduled bool
}

const selectLatest = `
	SELECT coalesce(j.id, 0), coalesce(j.sequence, 0),
	       coalesce(j.digest = c.digest AND (c.path IS NULL OR c.id = (
	           SELECT document_id FROM winnow_private.file WHERE batch = $7 AND path_hash = sha256(convert_to(c.path, 'UTF8')))) AND (
	           SELECT CASE WHEN c.is_file THEN d.media_type IS NOT NULL AND NOT ` + db.IsUnreadable + `
	                  ELSE coalesce(octet_length(d.raw), octet_length(d.text)) = c.bytes OR d.text = ` + db.PrunedText + ` END
	                  AND d.meta::text IS NOT DISTINCT FROM c.meta
	           FROM winnow_private.document d WHERE d.job = j.id), false),
	       coalesce(j.status = 'pending', false),
	       coalesce(j.due_at <= now() OR NOT j.shelved AND j.due_at >= now() + interval '15 minutes' - $8::interval, false),
	       j.due_at IS NOT NULL
	FROM unnest($1::text[], $2::bytea[], $3::text[], $4::integer[], $5::text[], $6::boolean[])
	     WITH ORDINALITY AS c(id, digest, meta, bytes, path, is_file, place)
	LEFT JOIN LATERAL (SELECT * FROM winnow_private.job WHERE batch = $7 AND document_id = c.id AND latest LIMIT 1) j ON true
	ORDER BY c.place`

// CompareWithLatest returns a [Latest] for each content. lately is how far back a wake message counts.
func (s *Store) CompareWithLatest(ctx context.Context, batch BatchID, contents []Content, lately time.Duration) ([]Latest, error) {
	if len(contents) == 0 {
		return nil, nil
	}
	contents, err := s.withKeysOfRecalled(ctx, batch, contents)
	if err != nil {
		return nil, err
	}
	args := columns(contents, func(c Content) []any {
		return []any{db.Text(c.ID), c.Digest[:], jsonOrNull(c.Meta), integer(c.TextBytes), textOrNull(c.Path), c.IsFile}
	})
	latest, err := db.LookUp(ctx, s.pool, pgx.RowToStructByPos[Latest], selectLatest, append(args, batch, lately)...)
	return latest, db.Wrap("comparing documents with the batch's", err)
}
