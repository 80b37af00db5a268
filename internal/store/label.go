package store

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// Label is a verdict on a value that a model gave.
type Label struct {
	Job int64
	// Record is the record that was judged, and Path the value's in it. The record may be a corrected one.
	Record json.RawMessage
	Path   string
	Right  bool
	// By is a person's name or, with FromGold, a gold file's.
	By       string
	FromGold bool
}

// A verdict is stored under the model's record and path, which a correction does not change.
// A gold file never overrules a person, and repeating its own verdict adds no row.
const insertLabels = `
	INSERT INTO winnow_private.value_verdict (job, record_key, path, value, is_right, judged_by, from_gold)
	SELECT j.id, model.record_key, model.path, v.value::json, u.is_right, u.judged_by, u.from_gold
	FROM unnest($1::bigint[], $2::text[], $3::text[], $4::boolean[], $5::text[], $6::boolean[])
	     AS u(job, record, path, is_right, judged_by, from_gold)
	JOIN winnow_private.job j ON j.id = u.job AND j.record::jsonb = u.record::jsonb AND j.latest
	JOIN winnow_private.values_of(j.record::jsonb) v ON v.path = u.path,
	LATERAL (
		SELECT winnow_private.record_key(j.record), u.path WHERE j.correction IS NULL
		UNION ALL
		SELECT c.model_record_key, k.key FROM winnow_private.correction c, jsonb_each_text(coalesce(c.grown_kept, c.kept)) k
		WHERE c.id = j.correction AND k.value = u.path
	) model(record_key, path)
	WHERE NOT u.from_gold OR NOT EXISTS (
		SELECT FROM winnow_private.current_verdict r
		WHERE r.job = j.id AND r.path = u.path AND (NOT r.from_gold OR r.is_right = u.is_right))`

// SaveLabels stores verdicts, and counts those that it stored. It leaves out a verdict
// on a record that the job no longer has, and one on a value that a person gave.
func (s *Store) SaveLabels(ctx context.Context, labels []Label) (int64, error) {
	if len(labels) == 0 {
		return 0, nil
	}
	tag, err := s.pool.Exec(ctx, s.sql(insertLabels), labelColumns(labels)...)
	return tag.RowsAffected(), db.Wrap("storing verdicts", err)
}

func labelColumns(labels []Label) []any {
	return columns(labels, func(l Label) []any {
		return []any{l.Job, jsonOrNull(l.Record), l.Path, l.Right, db.Text(l.By), l.FromGold}
	})
}

// ValueVerdicts is one verdict of a person on some values of a job's record.
type ValueVerdicts struct {
	Job   int64
	Paths []string
	Right bool
	By    string
	// Seen is the stamp of what she saw. Only a whole one lets her overrule somebody else.
	Seen string
}

// JudgeValues stores a person's verdicts, and counts the values that then have that verdict. It leaves out a value that a
// person gave. It returns [ErrChanged] if the record is not the one that she saw, or if she would overrule somebody unseen.
func (s *Store) JudgeValues(ctx context.Context, v ValueVerdicts) (judged int64, err error) {
	err = s.withLockedJob(ctx, v.Job, "storing verdicts", func(j lockedJob) (err error) {
		if !seenAs(v.Seen).short().holds(j.stamp) { // verdicts on the record's other values are no obstacle
			return j.changed()
		}
		judged, err = s.judgeValues(ctx, j, v)
		return err
	})
	return judged, err
}

func (s *Store) judgeValues(ctx context.Context, j lockedJob, v ValueVerdicts) (int64, error) {
	if len(v.Paths) == 0 {
		return 0, nil
	}
	var (
		path, by string
		right    bool
		agreed   = map[string]bool{}
	)
	rows, _ := j.tx.Query(ctx, s.sql(`
		SELECT path, is_right, judged_by FROM winnow_private.current_verdict WHERE job = $1 AND path = ANY($2) AND NOT from_gold`), v.Job, v.Paths)
	_, err := pgx.ForEachRow(rows, []any{&path, &right, &by}, func() error {
		if agreed[path] = right == v.Right; !agreed[path] && isByOther(&by, v.By) && !seenAs(v.Seen).coversAll(j.stamp) {
			return changedf("%s has judged %s %s", by, path, verdictWord(right))
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	var labels []Label
	for _, path := range v.Paths {
		if !agreed[path] { // a verdict stays under the name of who gave it first
			labels = append(labels, Label{Job: v.Job, Record: j.stamp.Record, Path: path, Right: v.Right, By: v.By})
		}
	}
	judged := int64(len(v.Paths) - len(labels))
	if len(labels) == 0 {
		return judged, nil
	}
	tag, err := j.tx.Exec(ctx, s.sql(insertLabels), labelColumns(labels)...)
	return judged + tag.RowsAffected(), err
}
