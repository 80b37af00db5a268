package report

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// LatestOutcome is a document's outcome, with what tells an old export of it from an edited one.
type LatestOutcome struct {
	Outcome
	// Replaced has the records that corrections have replaced.
	Replaced []json.RawMessage
	// Review is the latest that a person has answered in this round, if any.
	Review AnsweredReview
	// WholeStamp also covers its question and its verdicts.
	WholeStamp string
}

// AnsweredReview is a record that was put to a person, with her answer.
type AnsweredReview struct {
	Record json.RawMessage
	Result extract.Result
	By     string
}

// LatestOutcomes finds the latest revisions of some documents, by id. One that the batch lacks is left out.
func (r *Reader) LatestOutcomes(ctx context.Context, batch db.BatchID, ids []string) (map[string]LatestOutcome, error) {
	latest := map[string]LatestOutcome{}
	keys, err := db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (db.Key, error) {
		var (
			id       string
			digest   []byte
			replaced []string
			found    LatestOutcome
			stamp    db.Stamp
		)
		targets := []any{&id, &digest, &replaced, (*[]byte)(&found.Review.Record), &found.Review.Result, &found.Review.By}
		if err := row.Scan(append(targets, stamp.Fields()...)...); err != nil {
			return db.Key{}, err
		}
		for _, record := range replaced {
			found.Replaced = append(found.Replaced, json.RawMessage(record))
		}
		found.WholeStamp = stamp.String()
		latest[id] = found
		return db.Key{ID: id, Digest: [16]byte(digest)}, nil
	}, `
		SELECT j.document_id, j.digest,
		       ARRAY(SELECT previous_record::text FROM winnow_private.correction WHERE job = j.id AND previous_status = $3),
		       r.input, coalesce(r.result, ''), coalesce(r.answered_by, ''), `+db.StampColumns+`
		FROM unnest($2::text[]) AS k(id)
		JOIN winnow_private.job j ON j.batch = $1 AND j.document_id = k.id AND j.latest
		LEFT JOIN LATERAL (
			SELECT input, result, answered_by FROM winnow_private.event
			WHERE job = j.id AND round = j.round AND kind = 'review' AND answered_by IS NOT NULL ORDER BY n DESC LIMIT 1
		) r ON true`, batch, ids, string(extract.Succeeded))
	if err != nil {
		return nil, fmt.Errorf("finding documents: %w", err)
	}
	outcomes, err := r.Outcomes(ctx, batch, keys, time.Now())
	if err == nil {
		err = r.AddMarks(ctx, batch, outcomes)
	}
	for _, o := range outcomes {
		found := latest[o.ID]
		found.Outcome = o
		latest[o.ID] = found
	}
	return latest, err
}
