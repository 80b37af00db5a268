package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/llm"
)

// The reasons for which a call may not begin.
var (
	// ErrClaimLost says that the job has passed to another worker.
	ErrClaimLost = errors.New("another worker has taken the job over")
	// ErrParked says that the batch is not active, or has just run out of budget.
	ErrParked = errors.New("the batch is not active")
	// ErrBudgetReserved says that the budget has room only once other calls have ended.
	ErrBudgetReserved = errors.New("the budget is reserved for calls in flight")
)

// Request is a call that is about to be sent.
type Request struct {
	// Attempt holds what is known beforehand.
	Attempt extract.Attempt
	Head    HeadID
	Tail    []llm.Message
	// IfLost is the bill that stands should the answer never be recorded.
	IfLost cost.Bill
	// Ceiling is the most that the call can cost. It is reserved from the budget.
	Ceiling decimal.NullDecimal
}

type beginWrite struct {
	Request
	job     *Job
	n       int
	tail    []byte
	verdict string
}

// Begin writes a job's next attempt as running. The call may be sent only after
// it has returned nil.
func (s *Store) Begin(ctx context.Context, job *Job, r Request) error {
	w := &beginWrite{Request: r, job: job, n: job.calls + 1, tail: encodeList(r.Tail)}
	if err := s.commit(ctx, &write{begin: w, bytes: len(w.tail)}); err != nil {
		return fmt.Errorf("booking a call: %w", err)
	}
	switch w.verdict {
	case "begun":
		job.calls++
		return nil
	case "reserved":
		return ErrBudgetReserved
	case "parked", "over_budget":
		return ErrParked
	default:
		return ErrClaimLost
	}
}

const insertAttempts = `
	WITH given AS (
		SELECT * FROM unnest($1::bigint[], $2::integer[], $3::bigint[], $4::bigint[], $5::integer[], $6::integer[],
		                     $7::bigint[], $8::integer[], $9::text[], $10::text[], $11::text[], $12::integer[],
		                     $13::boolean[], $14::timestamptz[], $15::bytea[], $16::integer[],
		                     $17::text[]::numeric[], $18::text[]::numeric[], $19::integer[])
		WITH ORDINALITY AS u(job, n, worker, claim, batch, round, head, stage, model, purpose, output_mode, output_cap,
		                     blind, started_at, tail, input_tokens, cost_usd, ceiling_usd, part, place)
	), room AS MATERIALIZED (
		SELECT b.id, b.state, b.budget_usd - t.charged_usd AS unspent, t.reserved_usd AS reserved
		FROM winnow_private.batch b
		LEFT JOIN LATERAL (
			SELECT coalesce(sum(charged_usd), 0) AS charged_usd, coalesce(sum(reserved_usd), 0) AS reserved_usd
			FROM winnow_private.call_tally WHERE batch = b.id AND b.budget_usd IS NOT NULL
		) t ON true
		WHERE b.id = ANY($5)
	), judged AS MATERIALIZED (
		SELECT g.*, CASE
			WHEN g.claim IS DISTINCT FROM (SELECT claim FROM winnow_private.job WHERE id = g.job AND worker IS NOT NULL) THEN 'overtaken'
			WHEN r.state <> 'active' THEN 'parked'
			WHEN r.unspent IS NULL THEN 'begun'
			WHEN g.ceiling_usd IS NULL OR g.ceiling_usd > r.unspent THEN 'over_budget'
			WHEN sum(g.ceiling_usd) OVER (PARTITION BY g.batch ORDER BY g.place) > r.unspent - r.reserved THEN 'reserved'
			ELSE 'begun' END AS verdict
		FROM given g JOIN room r ON r.id = g.batch
	), added AS (
		INSERT INTO winnow_private.attempt (job, n, worker, claim, batch, round, head, stage, model, purpose, output_mode,
		                                    output_cap, blind, started_at, tail, input_tokens, cost_usd, ceiling_usd, part)
		SELECT job, n, worker, claim, batch, round, head, stage, model, purpose, output_mode,
		       output_cap, blind, started_at, tail, input_tokens, cost_usd, ceiling_usd, part
		FROM judged WHERE verdict = 'begun'
		ON CONFLICT DO NOTHING
		RETURNING claim
	), parked AS (
		UPDATE winnow_private.batch SET state = 'out_of_budget'
		WHERE state = 'active' AND id = ANY(ARRAY(SELECT batch FROM judged WHERE verdict = 'over_budget'))
	)
	SELECT place, CASE
		WHEN claim = ANY(ARRAY(SELECT claim FROM added)) THEN 'begun'
		WHEN verdict = 'overtaken' THEN verdict
		-- An earlier try was committed, and its answer lost.
		WHEN claim = (SELECT a.claim FROM winnow_private.attempt a WHERE a.job = judged.job AND a.n = judged.n) THEN 'begun'
		WHEN verdict = 'begun' THEN 'overtaken'
		ELSE verdict END
	FROM judged`

func (s *Store) queueBegins(b *pgx.Batch, begins []*beginWrite) {
	if len(begins) == 0 {
		return
	}
	args := columns(begins, func(w *beginWrite) []any {
		j, a := w.job, w.Attempt
		return []any{
			j.Number, w.n, int64(j.worker), j.claim, int32(j.Batch), j.round,
			int64(w.Head), a.Stage, storable(a.Model), string(a.Purpose), string(a.Mode), integer(a.Cap),
			a.OmitsDocument, a.Started, w.tail, integer(w.IfLost.Usage.Input),
			moneyOrNull(w.IfLost.Cost), moneyOrNull(w.Ceiling), a.Part,
		}
	})
	b.Queue(s.sql(insertAttempts), args...).Query(func(rows pgx.Rows) error {
		var (
			place   int
			verdict string
		)
		_, err := pgx.ForEachRow(rows, []any{&place, &verdict}, func() error {
			begins[place-1].verdict = verdict
			return nil
		})
		return err
	})
}
