package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/store/internal/db"
)

// Correction is a person's record for a job, checked under a version.
type Correction struct {
	Job     int64
	End     extract.End
	Version string
	By      string
	// Whole says that the person gave the whole record, or was asked about it, so she also vouches for the values that she left as they were.
	Whole bool
	// Approves adds an [Approval] of the new record, which covers the values that she left as they were.
	Approves bool
	// Seen is the stamp of what she saw. With none, she replaces nobody else's work.
	Seen string
	// Wrong has the paths of the values that she judges wrong in the record that she replaces.
	Wrong []string
	// Note goes with the question that the correction answers, if there is one.
	Note string
	// DryRun makes the checks, and stores nothing.
	DryRun bool
}

// The job loses its claim, so a call in flight cannot end it, and any question or growth that it was waiting
// on is closed. A record that differs only in spacing or in the order of its keys changes nothing.
const correctJob = `
	WITH wrong_job AS (
		SELECT * FROM winnow_private.job WHERE id = $1 AND record::jsonb IS DISTINCT FROM $2::text::jsonb
	), ` + distrustSource + `, ` + judgeCorrectedRecord + `, noted AS (
		INSERT INTO winnow_private.correction (job, corrected_by, record, previous_status, previous_record, previous_error,
		                                       previous_version, previous_models, previous_fallback, previous_unchecked,
		                                       previous_model, previous_cached, previous_evidence, previous_finished_at)
		SELECT id, $3, $2::text::json, status, record, error, version, models, fallback, unchecked, model, cached, evidence, finished_at
		FROM wrong_job
		RETURNING id, job, record
	), answered AS (
		UPDATE winnow_private.event SET
			result = CASE kind WHEN 'review' THEN 'edited' ELSE 'refused' END, output = CASE kind WHEN 'review' THEN $2 END,
			answered_by = $3, note = $6, ended_at = now()
		WHERE job = (SELECT job FROM noted) AND result = 'waiting'
	), overtaken AS (
		UPDATE winnow_private.growth SET outcome = 'corrected', ended_at = now() WHERE job = (SELECT job FROM noted) AND outcome = 'running'
	)
	UPDATE winnow_private.job j SET
		status = 'succeeded', correction = noted.id, record = noted.record, evidence = $4::text::json, version = $5,
		finished_at = now(), worker = NULL, claim = NULL, shelved = false, due_at = NULL, waits_for = NULL,
		models = NULL, model = NULL, fallback = false, cached = false, unchecked = NULL,
		reason = NULL, error = NULL, problems = NULL, candidate = NULL
	FROM noted WHERE j.id = noted.job`

// Correct makes a person's record a job's outcome. changed is false if she saw that it was that already.
// It returns [ErrChanged] if the job is not as she saw it, unless that is because she has sent the same correction before.
func (s *Store) Correct(ctx context.Context, c Correction) (changed bool, err error) {
	err = s.withLockedJob(ctx, c.Job, "storing a correction", func(j lockedJob) (err error) {
		switch saw := seenAs(c.Seen); {
		case !saw.holds(j.stamp) && j.hasCorrection(c):
			changed = true
			return nil
		case !saw.holds(j.stamp):
			return j.changed()
		case j.hasRecord(c.End.Record):
			return nil
		case saw == "" && isByOther(j.correctedBy, c.By):
			return changedf("%s has corrected it", *j.correctedBy)
		case saw == "" && isByOther(j.auditedBy, c.By) && j.auditedRight:
			return changedf("%s has judged it right", *j.auditedBy)
		case saw == "" && isByOther(j.approvedBy, c.By) && (j.auditedBy == nil || j.stamp.Approval != 0): // an audit supersedes a review
			return changedf("%s has approved it", *j.approvedBy)
		case (c.Whole || c.Approves) && !saw.coversAll(j.stamp):
			err = s.checkNoWrongValueStays(ctx, j, c.End.Record, c.By)
		}
		if changed = true; err != nil || c.DryRun {
			return err
		}
		changed, err = s.correct(ctx, j, c)
		return err
	})
	return changed && err == nil, err
}

func (j lockedJob) hasRecord(record json.RawMessage) bool {
	return j.stamp.Record != nil && jsonvalue.Equal(j.stamp.Record, record)
}

func (j lockedJob) hasCorrection(c Correction) bool {
	return isBy(j.correctedBy, c.By) && j.hasRecord(c.End.Record)
}

func (s *Store) correct(ctx context.Context, j lockedJob, c Correction) (changed bool, err error) {
	if _, err := s.judgeValues(ctx, j, ValueVerdicts{Job: c.Job, Paths: c.Wrong, By: c.By, Seen: c.Seen}); err != nil {
		return false, err
	}
	kept, err := s.keptBy(ctx, j.tx, c)
	if err != nil {
		return false, err
	}
	tag, err := j.tx.Exec(ctx, s.sql(correctJob),
		c.Job, jsonOrNull(c.End.Record), db.Text(c.By), jsonOrNull(encodeList(c.End.Evidence)), c.Version, textOrNull(c.Note))
	if changed = tag.RowsAffected() > 0; changed && kept.recordKey != nil {
		_, err = j.tx.Exec(ctx, s.sql(saveKept), c.Job, kept.paths, kept.recordKey, kept.grownPaths)
	}
	if changed && c.Approves && err == nil {
		_, err = j.tx.Exec(ctx, s.sql(insertApproval), c.Job, db.Text(c.By))
	}
	return changed, err
}

// LatestJob loads the latest revision of a document, without claiming it.
func (s *Store) LatestJob(ctx context.Context, batch BatchID, id string) (*Job, error) {
	numbers, err := db.LookUp(ctx, s.pool, pgx.RowTo[int64],
		`SELECT id FROM winnow_private.job WHERE batch = $1 AND document_id = $2 AND latest`, batch, db.Text(id))
	if err != nil {
		return nil, fmt.Errorf("finding a job: %w", err)
	}
	if len(numbers) == 0 {
		return nil, fmt.Errorf("the document %q is %w", id, ErrNotFound)
	}
	jobs, err := s.Jobs(ctx, numbers)
	if err != nil {
		return nil, err
	}
	return jobs[0], nil
}
