package store

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// DrawnValue is one value of a sample, with all that bears on whether it is right.
type DrawnValue struct {
	Job int64
	// ID is the document's.
	ID, Path string
	Rank     float64
	// Record is the model's record that the value was drawn from. It is nil if a replay or a submission
	// has replaced it, and is not loaded for a value that a person's verdict settles.
	Record json.RawMessage
	// Right is the verdict on the value, or that of an audit that judged its record right. It is nil if there is none.
	Right    *bool
	JudgedBy string
	FromGold bool
	// Correction is the record that a person has since given in place of Record.
	Correction  json.RawMessage
	CorrectedBy string
	// CurrentPath is where the value stands now. It is empty if a correction has changed the value, or vouches for the whole record.
	CurrentPath string
	// IsChanged says that a correction which vouches only for its changes has changed or removed the value.
	IsChanged bool
	// IsApproved says that the job's record, as it is now, has an [Approval].
	IsApproved bool
}

// A verdict is found by the record that was drawn from, so it outlasts a correction or a replay.
const selectDraws = `
	SELECT d.job, coalesce(j.document_id, ''), d.path, (k.ranks -> d.path)::double precision,
	       CASE WHEN x.id IS NOT NULL THEN x.previous_record
	            WHEN v.from_gold IS NOT FALSE AND ` + db.IsModelRecord + ` AND winnow_private.record_key(j.record) = k.record_key THEN j.record END,
	       coalesce(v.is_right, CASE WHEN a.is_right THEN true END), coalesce(v.judged_by, a.audited_by, ''), coalesce(v.from_gold, false),
	       CASE WHEN x.id IS NOT NULL THEN latest.record END, coalesce(x.corrected_by, ''),
	       CASE WHEN x.id IS NULL THEN d.path ELSE coalesce(latest.kept ->> d.path, '') END, coalesce(x.id IS NOT NULL AND NOT latest.kept ? d.path, false),
	       ` + db.IsApproved + `
	FROM winnow_private.draw d
	CROSS JOIN LATERAL (SELECT * FROM winnow_private.covered WHERE sample = d.sample AND job = d.job LIMIT 1) k
	LEFT JOIN LATERAL (SELECT * FROM winnow_private.job WHERE id = d.job LIMIT 1) j ON true
	LEFT JOIN LATERAL (
		SELECT * FROM winnow_private.value_verdict WHERE job = d.job AND path = d.path AND record_key = k.record_key ORDER BY id DESC LIMIT 1
	) v ON true
	LEFT JOIN LATERAL (
		SELECT * FROM winnow_private.audit WHERE job = d.job AND winnow_private.record_key(record) = k.record_key ORDER BY audited_at DESC, id DESC LIMIT 1
	) a ON true
	LEFT JOIN LATERAL (
		SELECT * FROM winnow_private.correction WHERE job = d.job AND winnow_private.record_key(previous_record) = k.record_key ORDER BY id LIMIT 1
	) x ON true
	LEFT JOIN LATERAL (SELECT kept, record FROM winnow_private.correction WHERE id = j.correction LIMIT 1) latest ON true
	WHERE d.sample = $1 ORDER BY d.n`

// Draws lists a sample's values in the order in which they were drawn.
func (c *Certifier) Draws(ctx context.Context, sample int) ([]DrawnValue, error) {
	rows, _ := c.tx.Query(ctx, c.sql(selectDraws), sample)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[DrawnValue])
}

// IsDrawn reports whether a value of a job is in its batch's sample.
func (s *Store) IsDrawn(ctx context.Context, job int64) (drawn bool, err error) {
	err = s.pool.QueryRow(ctx, s.sql(`SELECT EXISTS (SELECT FROM winnow_private.draw WHERE job = $1)`), job).Scan(&drawn)
	return drawn, db.Wrap("looking for a record in the sample", err)
}
