package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/store/internal/db"
)

// The reasons for which a call may not begin.
var (
	// ErrClaimLost says that the job has passed to another worker.
	ErrClaimLost = errors.New("another worker has taken the job over")
	// ErrParked says that the batch is not active, or has just run out of budget.
	ErrParked = errors.New("the batch is not active")
	// ErrBudgetReserved says that the budget has room only once other calls have ended.
	ErrBudgetReserved = errors.New("the budget is reserved for calls in flight")
	// ErrBudgetHeld says that it has room only once provider batches have ended.
	ErrBudgetHeld = errors.New("the budget is reserved for provider batches")
)

// AttemptKey names an attempt: the Nth of its job, counting from 1.
type AttemptKey struct {
	Job int64
	N   int
}

// Request is what is known of an attempt before its call is sent.
type Request struct {
	Call    extract.Call
	Mode    llm.Mode
	Started time.Time
	Head    HeadID
	Tail    []llm.Message
	// IfLost is the bill that stands if the attempt is never completed.
	IfLost cost.Bill
	// Ceiling is the most that the call can cost. It is reserved from the budget.
	Ceiling decimal.NullDecimal
	// Untried is set while nothing shows that the model keeps to Ceiling. The call then
	// joins others to the model only if the budget has room for this much for each.
	Untried decimal.NullDecimal
	// Endpoint and Whole are stored for a call that is batched. Such an attempt has no worker, so it stays
	// running when the worker stops or the job is claimed again, until some process completes it.
	Endpoint string
	Whole    *llm.Request
}

type beginWrite struct {
	*Request
	job     *Job
	n       int
	tail    []byte
	verdict string
	// form and ownPart are the stored request of a batched call.
	form    int64
	ownPart []byte
}

// BeginAttempt stores a claimed job's next attempt as running. The call may be sent only after
// it has succeeded. A job may have any number of attempts running, but must begin them one at a time.
func (s *Store) BeginAttempt(ctx context.Context, job *Job, r *Request) (AttemptKey, error) {
	w := &beginWrite{Request: r, job: job, n: job.attempts + 1, tail: encodeList(r.Tail)}
	var err error
	if r.Call.Batched {
		w.form, w.ownPart, err = s.encodeRequest(ctx, r.Whole)
	}
	if err == nil {
		err = s.commitWithExamples(ctx, &write{begin: w, bytes: len(w.tail) + len(w.ownPart)}, job)
	}
	if err != nil {
		return AttemptKey{}, fmt.Errorf("booking a call: %w", err)
	}
	switch w.verdict {
	case "begun":
		job.attempts++
		return AttemptKey{job.Number, w.n}, nil
	case "reserved":
		return AttemptKey{}, ErrBudgetReserved
	case "held":
		return AttemptKey{}, ErrBudgetHeld
	case "parked", "over_budget":
		return AttemptKey{}, ErrParked
	default:
		return AttemptKey{}, ErrClaimLost
	}
}

// BeginStandaloneAttempt is BeginAttempt for a call that serves no document, such as a check of an endpoint.
func (s *Store) BeginStandaloneAttempt(ctx context.Context, r *Request) (AttemptKey, error) {
	key := AttemptKey{N: 1}
	// It starts as interrupted, since no worker would mark it so after a crash.
	err := s.pool.QueryRow(ctx, s.sql(`
		INSERT INTO winnow_private.attempt (job, n, round, stage, blind, outcome, claim, head, model, purpose, output_mode,
		                                    output_cap, started_at, tail, input_tokens, cost_usd, ceiling_usd)
		VALUES (nextval('winnow_private.job_id_seq'), 1, 1, 0, true, 'interrupted', 0, $1, $2, $3, $4, $5, $6, $7, $8, $9::text::numeric,
		        $10::text::numeric)
		RETURNING job`),
		r.Head, db.Text(r.Call.Model), r.Call.Purpose, r.Mode, integer(r.Call.Cap), r.Started, encodeList(r.Tail),
		integer(r.IfLost.Usage.Input), moneyOrNull(r.IfLost.Cost), moneyOrNull(r.Ceiling),
	).Scan(&key.Job)
	return key, db.Wrap("booking a call", err)
}

// The budget is checked and reserved in one statement, while [lockLimitedBatches] keeps other workers out.
// Live calls get room before those for provider batches, which have no worker.
const insertAttempts = `
	WITH given AS (
		SELECT * FROM unnest($1::bigint[], $2::integer[], $3::bigint[], $4::bigint[], $5::integer[], $6::integer[],
		                     $7::bigint[], $8::integer[], $9::text[], $10::text[], $11::text[], $12::integer[],
		                     $13::boolean[], $14::timestamptz[], $15::bytea[], $16::integer[],
		                     $17::text[]::numeric[], $18::text[]::numeric[], $19::integer[], $20::integer[], $21::text[],
		                     $22::text[]::numeric[])
		WITH ORDINALITY AS u(job, n, worker, claim, batch, round, head, stage, model, purpose, output_mode, output_cap,
		                     blind, started_at, tail, input_tokens, cost_usd, ceiling_usd, part, reading, patch, untried_usd, place)
	), room AS MATERIALIZED (
		SELECT b.id, b.state, b.budget_usd - t.charged_usd AS unspent, t.reserved_usd AS reserved, b.finish_within IS NOT NULL AS has_deadline
		FROM winnow_private.batch b
		LEFT JOIN LATERAL (
			SELECT coalesce(sum(charged_usd), 0) AS charged_usd, coalesce(sum(reserved_usd), 0) AS reserved_usd
			FROM winnow_private.call_tally WHERE batch = b.id AND b.budget_usd IS NOT NULL
		) t ON true
		WHERE b.id = ANY($5)
	), judged AS MATERIALIZED (
		SELECT g.*, CASE
			WHEN g.claim IS DISTINCT FROM (SELECT claim FROM winnow_private.job WHERE id = g.job AND worker IS NOT NULL) THEN 'claim_lost'
			WHEN r.state <> 'active' THEN 'parked'
			WHEN r.unspent IS NULL THEN 'begun'
			-- A batch that has stopped would make no records of the replies that provider batches are about to bring.
			WHEN g.ceiling_usd > r.unspent AND EXISTS (SELECT FROM winnow_private.batched_request WHERE batch = g.batch AND NOT overdue) THEN 'held'
			WHEN g.ceiling_usd IS NULL OR g.ceiling_usd > r.unspent THEN 'over_budget'
			WHEN g.worker IS NULL AND EXISTS (
				SELECT FROM winnow_private.job_wait WHERE batch = g.batch AND source IS NULL AND live AND job <> g.job) THEN 'held'
			WHEN NOT winnow_private.has_room(g.ceiling_usd, r.unspent,
				r.reserved + sum(g.ceiling_usd) OVER (PARTITION BY g.batch ORDER BY g.worker IS NULL, g.place) - g.ceiling_usd,
				r.has_deadline AND g.worker IS NULL)
			-- Would it fit once the live calls have ended?
			THEN CASE WHEN winnow_private.has_room(g.ceiling_usd, r.unspent, r.reserved - (
					SELECT coalesce(sum(ceiling_usd), 0)
					FROM (SELECT batch, ceiling_usd FROM winnow_private.attempt WHERE outcome = 'running' AND worker IS NOT NULL OFFSET 0) a
					WHERE a.batch = g.batch), r.has_deadline AND g.worker IS NULL)
				THEN 'reserved' ELSE 'held' END
			WHEN g.untried_usd IS NULL THEN 'begun'
			WHEN greatest(1, div(r.unspent - r.reserved, g.untried_usd)) < count(g.untried_usd) OVER (PARTITION BY g.batch, g.model ORDER BY g.place) + (
				SELECT count(*) FROM (SELECT batch, model FROM winnow_private.attempt WHERE outcome = 'running' AND worker IS NOT NULL OFFSET 0) a
				WHERE a.batch = g.batch AND a.model = g.model) THEN 'reserved'
			ELSE 'begun' END AS verdict
		FROM given g JOIN room r ON r.id = g.batch
	), added AS (
		INSERT INTO winnow_private.attempt (job, n, worker, claim, batch, round, head, stage, model, purpose, output_mode,
		                                    output_cap, blind, started_at, tail, input_tokens, cost_usd, ceiling_usd, part, reading, patch, batched)
		SELECT job, n, worker, claim, batch, round, head, stage, model, purpose, output_mode,
		       output_cap, blind, started_at, tail, input_tokens, cost_usd, ceiling_usd, part, reading, patch::json, worker IS NULL
		FROM judged WHERE verdict = 'begun'
		ON CONFLICT DO NOTHING
		RETURNING claim
	), parked AS (
		UPDATE winnow_private.batch SET state = 'out_of_budget'
		WHERE state = 'active' AND id = ANY(ARRAY(SELECT batch FROM judged WHERE verdict = 'over_budget'))
	)
	SELECT place, CASE
		WHEN claim IN (SELECT claim FROM added) THEN 'begun'
		WHEN verdict = 'claim_lost' THEN verdict
		-- An earlier try was committed, but the client never heard so.
		WHEN claim = (SELECT a.claim FROM winnow_private.attempt a WHERE a.job = judged.job AND a.n = judged.n) THEN 'begun'
		WHEN verdict = 'begun' THEN 'claim_lost'
		ELSE verdict END
	FROM judged`

func (s *Store) queueBegins(b *pgx.Batch, begins []*beginWrite) {
	if len(begins) == 0 {
		return
	}
	args := columns(begins, func(w *beginWrite) []any {
		j, call := w.job, w.Call
		var worker, patch any
		if !call.Batched {
			worker = int64(j.worker)
		}
		if call.Patch != nil {
			patch = string(jsonvalue.Encode(call.Patch))
		}
		return []any{
			j.Number, w.n, worker, j.claim, int32(j.Batch), j.round,
			int64(w.Head), call.Stage, db.Text(call.Model), string(call.Purpose), string(w.Mode), integer(call.Cap),
			call.OmitsDocument, w.Started, w.tail, integer(w.IfLost.Usage.Input),
			moneyOrNull(w.IfLost.Cost), moneyOrNull(w.Ceiling), call.Part, call.Reading, patch, moneyOrNull(w.Untried),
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
	s.queueBatchedRequests(b, begins)
}
