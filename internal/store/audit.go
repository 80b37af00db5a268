package store

import (
	"context"

	"winnow/internal/store/internal/db"
)

const insertVerdict = `INSERT INTO winnow_private.audit (job, round, record, digest, cached, is_right, audited_by, audited_at)`

// verdictTime is for a verdict on the job $1. The latest one counts, and a transaction may have begun before one that it waited for.
const verdictTime = `greatest(now(), (SELECT max(audited_at) + interval '1 microsecond' FROM winnow_private.audit WHERE job = $1))`

// Verdict is what a person finds of a job's whole record.
type Verdict struct {
	Job   int64
	Right bool
	By    string
	// Seen is the stamp of what she saw. Only a whole one lets her overrule somebody else.
	Seen string
	// Correction is stored with the verdict, unless it is nil.
	Correction *Correction
}

const saveVerdict = `
	WITH judged AS (SELECT * FROM winnow_private.job j WHERE id = $1 AND ` + db.IsModelRecord + `),
	wrong_job AS (SELECT * FROM judged WHERE NOT $2), ` + distrustSource + `
	` + insertVerdict + ` SELECT id, round, record, digest, cached, $2, $3, ` + verdictTime + ` FROM judged`

// SaveVerdict stores a person's verdict on a model's record. It returns [ErrChanged] if the
// job is not as she saw it, unless that is because she has sent the same verdict before.
func (s *Store) SaveVerdict(ctx context.Context, v Verdict) error {
	return s.withLockedJob(ctx, v.Job, "storing a verdict", func(j lockedJob) error {
		switch saw := seenAs(v.Seen); {
		case j.hasVerdict(v):
			return nil
		case !saw.holds(j.stamp):
			return j.changed()
		case isByOther(j.auditedBy, v.By) && !saw.coversAll(j.stamp):
			return changedf("%s has judged it %s", *j.auditedBy, verdictWord(j.auditedRight))
		}
		tag, err := j.tx.Exec(ctx, s.sql(saveVerdict), v.Job, v.Right, db.Text(v.By))
		switch {
		case err != nil:
		case tag.RowsAffected() == 0:
			err = changedf("it no longer has a model's record to judge")
		case v.Correction != nil:
			_, err = s.correct(ctx, j, *v.Correction)
		}
		return err
	})
}

func (j lockedJob) hasVerdict(v Verdict) bool {
	if !isBy(j.auditedBy, v.By) || j.auditedRight != v.Right {
		return false
	}
	return v.Correction == nil && j.correctedBy == nil || v.Correction != nil && j.hasCorrection(*v.Correction)
}

// judgeCorrectedRecord is part of a statement whose CTE `wrong_job` is a job that is being corrected. If its
// document is in an audit's sample, the model's record is judged wrong. $3 is the person's name.
const judgeCorrectedRecord = `
	judged AS (
		` + insertVerdict + `
		SELECT id, round, record, digest, cached, false, $3, ` + verdictTime + ` FROM wrong_job j
		WHERE ` + db.IsModelRecord + `
		  AND EXISTS (SELECT FROM (SELECT job FROM winnow_private.audit UNION ALL SELECT job FROM winnow_private.audit_draw) sampled WHERE job = ANY(j.id || ARRAY(
			SELECT id FROM winnow_private.job WHERE batch = j.batch AND document_id = j.document_id AND NOT latest)))
		  AND NOT EXISTS (SELECT FROM winnow_private.verdict WHERE job = j.id AND stands AND NOT is_right)
	)`
