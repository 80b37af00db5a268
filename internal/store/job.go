package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/content"
	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
	"winnow/internal/task"
)

// Job is one revision of a document, as the ledger has it.
type Job struct {
	Number   int64
	Batch    BatchID
	Version  string
	Document task.Document
	Digest   [16]byte
	// IsFile says that Document is converted from a file, or has yet to be.
	IsFile bool
	// HasUnread says that the file has something that no model is shown.
	HasUnread bool
	// HasGrown says that its round keeps a record from an earlier one, so its replies do not hold that record.
	HasGrown bool
	// Crashes counts the workers that have died in a row while converting it.
	Crashes int
	// History has the attempts as they are stored: see [extract.Restore].
	extract.History
	// ReplayModel, if set, takes the place of the task's models.
	ReplayModel string
	// Start is the time from which the job's deadline counts: its submission, or the start of its replay.
	Start time.Time

	// file is set if it came with the claim.
	file                  *File
	round, convertedRound int
	// hasWaited says that the job was last shelved with a [Wait].
	hasWaited bool
	// attempts and events count those of every round.
	attempts, events int
	// UnsavedExamples have just been chosen. They are stored with the next attempt, and until then nothing depends on them.
	UnsavedExamples *task.Selection
	worker          WorkerID
	claim           int64
}

// Round is 1 at first, and one more each time the job is done again.
func (j *Job) Round() int { return j.round }

const selectJobs = `
	SELECT j.id, j.batch, j.version, j.round, j.document_id, coalesce(d.raw, convert_to(d.text, 'UTF8')), d.meta,
	       d.images, d.words, d.media_type IS NOT NULL, coalesce(d.converted_round, 0), coalesce(d.crashes, 0),
	       coalesce(j.replay_model, ''), CASE WHEN j.status = 'succeeded' THEN j.record::text END, j.digest, d.unread IS NOT NULL,
	       coalesce((SELECT started_at FROM winnow_private.job_start WHERE job = j.id), j.submitted_at),
	       EXISTS (SELECT FROM winnow_private.job_wait WHERE job = j.id OFFSET 0),
	       g.job IS NOT NULL, CASE WHEN j.status = 'pending' THEN g.plan END, CASE WHEN j.status = 'pending' THEN g.previous_record END
	FROM winnow_private.job j JOIN winnow_private.document d ON d.job = j.id
	LEFT JOIN LATERAL (SELECT * FROM winnow_private.growth WHERE job = j.id AND round = j.round OFFSET 0) g ON true
	WHERE j.id = ANY($1)
	ORDER BY j.id`

const selectAttempts = `
	SELECT job, round, n, stage, model, purpose, output_cap, blind, output_mode, started_at, coalesce(duration_ms, 0),
	       outcome, coalesce(reply_raw, convert_to(reply, 'UTF8')), coalesce(error, ''), cut_off, retry_after_ms,
	       isolated, cap_too_large, worker_died, part, reading, input_tokens > 0, coalesce(ceiling_usd, cost_usd)::text,
	       coalesce((SELECT model_identity FROM winnow_private.request_head WHERE id = head), ''), logprobs, patch, batched,
	       batched AND coalesce((SELECT overdue FROM winnow_private.batched_request r WHERE r.job = a.job AND r.n = a.n), false)
	FROM winnow_private.attempt a
	WHERE job = ANY($1)
	ORDER BY job, n`

// Jobs loads jobs in the order of their numbers, without claiming them.
func (s *Store) Jobs(ctx context.Context, numbers []int64) ([]*Job, error) {
	var jobs []*Job
	err := s.sendWithRetries(ctx, func(b *pgx.Batch) {
		b.Queue(db.PlanByKey)
		b.Queue(s.sql(selectJobs), numbers).Query(func(rows pgx.Rows) (err error) {
			jobs, err = pgx.CollectRows(rows, scanJob)
			if err == nil && len(jobs) < len(numbers) {
				return ErrNotFound
			}
			return err
		})
		b.Queue(s.sql(selectAttempts), numbers).Query(func(rows pgx.Rows) error { return addAttempts(jobs, rows) })
		b.Queue(s.sql(selectEvents), numbers).Query(func(rows pgx.Rows) error { return addEvents(jobs, rows) })
	})
	return jobs, db.Wrap("loading a job", err)
}

func scanJob(row pgx.CollectableRow) (*Job, error) {
	var (
		j                                         Job
		text, meta, words, record, digest, before []byte
	)
	err := row.Scan(&j.Number, &j.Batch, &j.Version, &j.round, &j.Document.ID, &text, &meta,
		&j.Document.Pictures, &words, &j.IsFile, &j.convertedRound, &j.Crashes, &j.ReplayModel, &record, &digest, &j.HasUnread, &j.Start, &j.hasWaited,
		&j.HasGrown, &j.Document.Growth, &before)
	if j.Document.Growth != nil {
		j.Document.Growth.Before = before
	}
	copy(j.Digest[:], digest)
	j.Document.Text, j.Document.Meta, j.Document.Words, j.Record = string(text), meta, content.DecodeWords(words), record
	return &j, err
}

// addAttempts relies on jobs and rows being in the same order.
func addAttempts(jobs []*Job, rows pgx.Rows) error {
	var (
		a                        extract.Attempt
		job                      int64
		round                    int
		durationMS, retryAfterMS int64
		reply                    []byte
	)
	_, err := pgx.ForEachRow(rows, []any{
		&job, &round, &a.N, &a.Stage, &a.Model, &a.Purpose, &a.Cap, &a.OmitsDocument, &a.Mode, &a.Started, &durationMS,
		&a.Outcome, &reply, &a.Error, &a.CutOff, &retryAfterMS, &a.Isolated, &a.CapTooLarge, &a.WorkerDied, &a.Part,
		&a.Reading, &a.Billed, &a.MaxCost, &a.ModelIdentity, &a.Logprobs, &a.Patch, &a.Batched, &a.Overdue,
	}, func() error {
		for jobs[0].Number != job {
			jobs = jobs[1:]
		}
		jobs[0].attempts = a.N
		switch {
		case round == jobs[0].round:
			a.Reply = string(reply)
			a.Duration, a.RetryAfter = time.Duration(durationMS)*time.Millisecond, time.Duration(retryAfterMS)*time.Millisecond
			jobs[0].Attempts = append(jobs[0].Attempts, a)
		case a.Outcome.Answered():
			jobs[0].EarlierCalls++
		case a.Wasted():
			jobs[0].EarlierWasted++
		}
		return nil
	})
	return err
}
