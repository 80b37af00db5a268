package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
)

// Correction is a person's record for a job, checked under a version.
type Correction struct {
	Job     int64
	End     extract.End
	Version string
	By      string
}

// The job loses its claim, so a call in flight cannot end it, and its models, so
// no change to the task reopens it. Spacing and the order of keys are no change.
// A question that it was waiting on is closed.
const correctJob = `
	WITH faulted AS (
		SELECT * FROM winnow_private.job WHERE id = $1 AND record::jsonb IS DISTINCT FROM $2::text::jsonb FOR NO KEY UPDATE
	), ` + doubtSource + `, ` + judgeCorrected + `, noted AS (
		INSERT INTO winnow_private.correction (job, corrected_by, record, previous_status, previous_record, previous_error)
		SELECT id, $3, $2::text::json, status, record, error FROM faulted
		RETURNING id, job, record
	), answered AS (
		UPDATE winnow_private.event SET
			result = CASE kind WHEN 'review' THEN 'edited' ELSE 'refused' END, output = CASE kind WHEN 'review' THEN $2 END,
			answered_by = $3, ended_at = now()
		WHERE job = (SELECT job FROM noted) AND result = 'waiting'
	)
	UPDATE winnow_private.job j SET
		status = 'succeeded', correction = noted.id, record = noted.record, evidence = $4::text::json, version = $5,
		finished_at = now(), worker = NULL, claim = NULL, shelved = false, due_at = NULL, waits_for = NULL,
		models = NULL, model = NULL, fallback = false, cached = false, unchecked = NULL,
		reason = NULL, error = NULL, problems = NULL, candidate = NULL
	FROM noted WHERE j.id = noted.job`

// Correct makes a person's record a job's outcome, unless it is that already.
func (s *Store) Correct(ctx context.Context, c Correction) (changed bool, err error) {
	tag, err := s.pool.Exec(ctx, s.sql(correctJob),
		c.Job, jsonOrNull(c.End.Record), storable(c.By), jsonOrNull(encodeList(c.End.Evidence)), c.Version)
	if err != nil {
		return false, fmt.Errorf("storing a correction: %w", err)
	}
	return tag.RowsAffected() > 0, nil
}

// LatestJob loads the latest revision of a document, without claiming it.
func (s *Store) LatestJob(ctx context.Context, batch BatchID, id string) (*Job, error) {
	numbers, err := lookUp(ctx, s, pgx.RowTo[int64],
		`SELECT id FROM winnow_private.job WHERE batch = $1 AND document_id = $2 AND latest`, batch, storable(id))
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

// SetAside counts a batch's documents that came with new content after some time, and had a person's record until then.
func (s *Store) SetAside(ctx context.Context, batch BatchID, since time.Time) (int64, error) {
	counts, err := lookUp(ctx, s, pgx.RowTo[int64], `
		SELECT count(DISTINCT old.document_id) FROM winnow_private.job old
		JOIN winnow_private.job new ON new.batch = $1 AND new.document_id = old.document_id AND new.latest
		WHERE old.batch = $1 AND NOT old.latest AND old.correction IS NOT NULL AND new.correction IS NULL AND new.finished_at >= $2`, batch, since)
	if err != nil {
		return 0, fmt.Errorf("counting the corrections that were set aside: %w", err)
	}
	return counts[0], nil
}

// PastCorrection is a correction in a Story.
type PastCorrection struct {
	By             string          `json:"corrected_by"`
	At             time.Time       `json:"corrected_at"`
	Record         json.RawMessage `json:"record"`
	PreviousStatus extract.Status  `json:"previous_status"`
	PreviousRecord json.RawMessage `json:"previous_record,omitempty"`
	PreviousError  string          `json:"previous_error,omitempty"`
}

func (s *Store) addCorrections(ctx context.Context, story *Story) (err error) {
	story.Corrections, err = lookUp(ctx, s, func(row pgx.CollectableRow) (c PastCorrection, err error) {
		err = row.Scan(&c.By, &c.At, (*[]byte)(&c.Record), &c.PreviousStatus, (*[]byte)(&c.PreviousRecord), &c.PreviousError)
		return c, err
	}, `
		SELECT corrected_by, corrected_at, record, previous_status, previous_record, coalesce(previous_error, '')
		FROM winnow_private.correction
		WHERE job = ANY($1::bigint || ARRAY(
			SELECT id FROM winnow_private.job
			WHERE batch = (SELECT batch FROM winnow_private.job WHERE id = $1) AND document_id = $2 AND NOT latest AND $3))
		ORDER BY id`, story.job, storable(story.ID), story.Latest)
	return err
}
