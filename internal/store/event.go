package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
	"winnow/internal/task"
)

// Source is the job that a record in a cache was made for, and what that took.
type Source struct {
	Job   int64
	Calls int
	Cost  cost.Money
}

const insertEvent = `
	INSERT INTO winnow_private.event AS e (job, claim, n, round, attempt, slot, kind, result, name, input, output, prompt, parameters,
	                                       fallback, started_at, ended_at, source, source_calls, source_usd, voting)
	SELECT id, claim, $3, round, $4, $5, $6, $7, $8, $9, $10, $11, $12,
	       $13, $14, CASE WHEN $7 NOT IN ('running', 'waiting') THEN $14::timestamptz END, nullif($15::bigint, 0), $16, $17::text::numeric,
	       $18::text::json
	FROM winnow_private.job WHERE id = $1 AND claim = $2 AND worker IS NOT NULL
	-- An earlier try was committed, but the client never heard so.
	ON CONFLICT (job, n) DO UPDATE SET n = e.n WHERE e.claim = excluded.claim
	RETURNING true`

// AddEvent stores a job's next event, and sets its N. A call may be sent only after that.
func (s *Store) AddEvent(ctx context.Context, job *Job, e *extract.Event, from Source) error {
	return s.commitWithEvent(ctx, &write{}, job, e, from)
}

// commitWithEvent is AddEvent in the same commit as a write.
func (s *Store) commitWithEvent(ctx context.Context, w *write, job *Job, e *extract.Event, from Source) error {
	e.N = job.events + 1
	var added bool
	w.bytes += len(e.Input) + len(e.Output)
	w.other = func(b *pgx.Batch) {
		b.Queue(s.sql(insertEvent), job.Number, job.claim, e.N, e.Attempt, e.Slot, e.Kind, e.Result,
			textOrNull(e.Name), textOrNull(e.Input), textOrNull(e.Output), textOrNull(e.Prompt), textOrNull(e.Schema),
			e.Fallback, e.Started, from.Job, from.Calls, moneyOrNull(from.Cost.NullDecimal), votingOrNull(e.Voting),
		).Query(func(rows pgx.Rows) error {
			added = rows.Next()
			return nil
		})
	}
	if err := s.commit(ctx, w); err != nil {
		return fmt.Errorf("booking a step: %w", err)
	} else if !added {
		return ErrClaimLost
	}
	job.events++
	return nil
}

// markObjected ends a statement whose CTE `ended` has some events. If $1 holds objections,
// the attempts that those events are about are marked as having broken a rule.
const markObjected = `
	objected AS (
		UPDATE winnow_private.attempt a SET outcome = 'rule', error = $1
		FROM ended WHERE $1::text IS NOT NULL AND a.job = ended.job AND a.n = ended.attempt
	)
	SELECT count(*) FROM ended`

func objectionsOrNull(e extract.Event) any {
	return textOrNull(task.Summarize(e.Objections()))
}

// CompleteEvent stores the answer to a call. One that comes late still completes its own row.
func (s *Store) CompleteEvent(ctx context.Context, job *Job, e extract.Event) error {
	err := s.commit(ctx, &write{bytes: len(e.Output), other: func(b *pgx.Batch) {
		b.Queue(s.sql(`
			WITH ended AS (
				UPDATE winnow_private.event SET result = $5, output = $6, ended_at = $7, retry_after_ms = $8
				WHERE job = $2 AND n = $3 AND claim = $4 RETURNING job, attempt
			), `+markObjected), objectionsOrNull(e), job.Number, e.N, job.claim,
			e.Result, textOrNull(e.Output), e.Started.Add(e.Duration), integer(e.RetryAfter.Milliseconds()))
	}})
	return db.Wrap("recording a step", err)
}

// eventColumns are what [scanEvent] reads, of a row called e.
const eventColumns = `
	e.n, e.kind, e.attempt, e.slot, coalesce(e.name, ''), coalesce(e.input, ''), coalesce(e.prompt, ''), coalesce(e.parameters, ''),
	e.result, coalesce(e.output, ''), coalesce(e.answered_by, ''), e.fallback, e.started_at, coalesce(e.ended_at, e.started_at), e.retry_after_ms,
	e.voting`

// scanEvent reads eventColumns, and then any others.
func scanEvent(row pgx.Row, others ...any) (e extract.Event, err error) {
	var (
		ended        time.Time
		retryAfterMS int64
	)
	err = row.Scan(append([]any{
		&e.N, &e.Kind, &e.Attempt, &e.Slot, &e.Name, &e.Input, &e.Prompt, &e.Schema,
		&e.Result, &e.Output, &e.By, &e.Fallback, &e.Started, &ended, &retryAfterMS, &e.Voting,
	}, others...)...)
	e.Duration, e.RetryAfter = ended.Sub(e.Started), time.Duration(retryAfterMS)*time.Millisecond
	return e, err
}

const selectEvents = `SELECT ` + eventColumns + `, job, round FROM winnow_private.event e WHERE job = ANY($1) ORDER BY job, n`

// addEvents relies on jobs and rows being in the same order.
func addEvents(jobs []*Job, rows pgx.Rows) error {
	for rows.Next() {
		var (
			number int64
			round  int
		)
		e, err := scanEvent(rows, &number, &round)
		if err != nil {
			return err
		}
		for jobs[0].Number != number {
			jobs = jobs[1:]
		}
		job := jobs[0]
		if job.events = e.N; round == job.round {
			job.Events = append(job.Events, e)
		} else {
			job.EarlierEvents = append(job.EarlierEvents, e)
		}
	}
	return rows.Err()
}
