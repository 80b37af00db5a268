package store

import (
	"context"
	"encoding/json"

	"winnow/internal/store/internal/db"
)

// Label is a verdict on one value of a model's record.
type Label struct {
	Job int64
	// Record is the record that was judged.
	Record json.RawMessage
	Path   string
	Right  bool
	// By is a person's name or, with FromGold, a gold file's.
	By       string
	FromGold bool
}

// A gold file never overrules a person, and repeating its own verdict adds no row.
const insertLabels = `
	INSERT INTO winnow_private.value_verdict (job, record_key, path, value, is_right, judged_by, from_gold)
	SELECT j.id, winnow_private.record_key(j.record), u.path, v.value::json, u.is_right, u.judged_by, u.from_gold
	FROM unnest($1::bigint[], $2::text[], $3::text[], $4::boolean[], $5::text[], $6::boolean[])
	     AS u(job, record, path, is_right, judged_by, from_gold)
	JOIN winnow_private.job j ON j.id = u.job AND j.record::jsonb = u.record::jsonb AND ` + db.IsModelRecord + `
	JOIN winnow_private.values_of(j.record::jsonb) v ON v.path = u.path
	WHERE NOT u.from_gold OR NOT EXISTS (
		SELECT FROM winnow_private.current_verdict r
		WHERE r.job = j.id AND r.path = u.path AND (NOT r.from_gold OR r.is_right = u.is_right))`

// SaveLabels stores verdicts, and counts those that it stored. It leaves out a verdict on a record that the job no longer has.
func (s *Store) SaveLabels(ctx context.Context, labels []Label) (int64, error) {
	if len(labels) == 0 {
		return 0, nil
	}
	tag, err := s.pool.Exec(ctx, s.sql(insertLabels), columns(labels, func(l Label) []any {
		return []any{l.Job, jsonOrNull(l.Record), l.Path, l.Right, db.Text(l.By), l.FromGold}
	})...)
	return tag.RowsAffected(), db.Wrap("storing verdicts", err)
}
