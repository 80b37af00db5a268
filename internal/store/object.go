package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// ObjectPart is what is remembered of some documents in a row, of an object in a bucket.
type ObjectPart struct {
	// Object stands for its address, and Stamp for its version.
	Object, Stamp [16]byte
	// First is the number of the first document in the object, and Next that of the one after the last.
	First, Next int
	Traces      []byte
}

// MaxTraceBytes is where a part, and the traces in an [ObjectAnswer], are cut off. Twice that fits in a message.
const MaxTraceBytes = 256 << 10

// ObjectRequest is all that a command needs of the ledger to do without downloads, in a form that a worker can be sent. One list is set.
type ObjectRequest struct {
	// Load names parts by their Object, Stamp and First.
	Load []ObjectPart
	// Save takes the place of what was known of these objects, from these parts on.
	Save    []ObjectPart
	Compare []Content
}

// ObjectAnswer answers an [ObjectRequest].
type ObjectAnswer struct {
	// Traces are those of the first few parts to load, at least one. They are empty for one that is not stored.
	Traces [][]byte
	// Latest has one for each content to compare.
	Latest []Latest
}

// Unknown is the answer that makes a command download the objects.
func (r ObjectRequest) Unknown() ObjectAnswer {
	other := Latest{Job: -1} // a job with other content
	return ObjectAnswer{Traces: make([][]byte, len(r.Load)), Latest: slices.Repeat([]Latest{other}, len(r.Compare))}
}

// AnswerAboutObjects carries out a request for a batch.
func (s *Store) AnswerAboutObjects(ctx context.Context, batch BatchID, request ObjectRequest) (answer ObjectAnswer, err error) {
	switch {
	case len(request.Load) > 0:
		answer.Traces, err = s.objectTraces(ctx, batch, request.Load)
	case len(request.Save) > 0:
		err = s.saveObjectParts(ctx, batch, request.Save)
	default:
		answer.Latest, err = s.CompareWithLatest(ctx, batch, request.Compare, 0)
	}
	return answer, err
}

// withKeysOfRecalled gives each recalled content the key that its path leads to, in place of the path.
func (s *Store) withKeysOfRecalled(ctx context.Context, batch BatchID, contents []Content) ([]Content, error) {
	if !slices.ContainsFunc(contents, func(c Content) bool { return c.IsRecalled }) {
		return contents, nil
	}
	keys, err := s.Keys(ctx, batch, contents)
	contents = slices.Clone(contents)
	for i, key := range keys {
		if contents[i].IsRecalled {
			contents[i].Key, contents[i].Path = key, ""
		}
	}
	return contents, err
}

const selectObjectParts = `
	SELECT traces FROM (
		SELECT w.place, p.traces, sum(octet_length(p.traces)) OVER (ORDER BY w.place ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS before
		FROM unnest($1::bytea[], $2::bytea[], $3::integer[]) WITH ORDINALITY AS w(object, stamp, first, place)
		LEFT JOIN LATERAL (
			SELECT traces FROM winnow_private.object_part WHERE batch = $4 AND object = w.object AND first = w.first AND stamp = w.stamp LIMIT 1
		) p ON true
	) found
	WHERE coalesce(before, 0) < $5 ORDER BY place`

func (s *Store) objectTraces(ctx context.Context, batch BatchID, wanted []ObjectPart) ([][]byte, error) {
	args := columns(wanted, func(p ObjectPart) []any { return []any{p.Object[:], p.Stamp[:], integer(p.First)} })
	traces, err := db.LookUp(ctx, s.pool, pgx.RowTo[[]byte], selectObjectParts, append(args, batch, MaxTraceBytes)...)
	return traces, db.Wrap("looking up what the objects held", err)
}

const (
	deleteObjectParts = `
		DELETE FROM winnow_private.object_part WHERE ctid = ANY(ARRAY(
			SELECT p.ctid FROM unnest($1::bytea[], $2::integer[]) AS given(object, first),
			LATERAL (SELECT ctid FROM winnow_private.object_part WHERE batch = $3 AND object = given.object AND next > given.first OFFSET 0) p))`
	insertObjectParts = `
		INSERT INTO winnow_private.object_part (object, first, next, stamp, traces, batch)
		SELECT *, $6 FROM unnest($1::bytea[], $2::integer[], $3::integer[], $4::bytea[], $5::bytea[]) ORDER BY 1, 2
		ON CONFLICT DO NOTHING`
)

func (s *Store) saveObjectParts(ctx context.Context, batch BatchID, parts []ObjectPart) error {
	args := append(columns(parts, func(p ObjectPart) []any {
		return []any{p.Object[:], integer(p.First), integer(p.Next), p.Stamp[:], p.Traces}
	}), batch)
	return db.Wrap("storing what the objects hold", s.sendWithRetries(ctx, func(b *pgx.Batch) {
		b.Queue(db.PlanByKey)
		b.Queue(s.sql(deleteObjectParts), args[0], args[1], batch)
		b.Queue(s.sql(insertObjectParts), args...)
	}))
}
