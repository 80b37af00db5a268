package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"winnow/internal/cost"
	"winnow/internal/llm"
)

// HeadID names a stored Head.
type HeadID int64

// Head is what many requests have in common, stored once.
type Head struct {
	Version string
	// ModelIdentity says what the model is, whatever the config calls it.
	ModelIdentity string
	// Settings is the request's body without its messages.
	Settings []byte
	Preamble []llm.Message
	Price    *cost.Price
}

// SaveHead stores a head unless it is there already.
func (s *Store) SaveHead(ctx context.Context, h Head) (HeadID, error) {
	row := []any{textOrNull(h.Version), h.Settings, encodeList(h.Preamble), nil, nil, nil, textOrNull(h.ModelIdentity)}
	if p := h.Price; p != nil {
		row[3], row[4], row[5] = p.Input.String(), p.CachedInput.String(), p.Output.String()
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", row))
	id := HeadID(binary.BigEndian.Uint64(sum[:]))

	err := s.persist(ctx, func(ctx context.Context) error {
		_, err := s.pool.Exec(ctx, s.sql(`
			INSERT INTO winnow_private.request_head (version, settings, preamble, input_price, cached_input_price, output_price, model_identity, id)
			VALUES ($1, coalesce($2::bytea, '{}'), coalesce($3::bytea, '[]'), $4::text::numeric, $5::text::numeric, $6::text::numeric, $7, $8)
			ON CONFLICT DO NOTHING`), append(row, id)...)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("storing a prompt: %w", err)
	}
	return id, nil
}

// BeginStandaloneCall is Begin for a call that serves no document, such as a check of an
// endpoint. Its answer is written by passing the returned job to [Store.Record].
func (s *Store) BeginStandaloneCall(ctx context.Context, r Request) (*Job, error) {
	job := &Job{calls: 1, claim: rand.Int64()}
	a := r.Attempt
	// It starts as interrupted, since no worker would mark it so after a crash.
	err := s.pool.QueryRow(ctx, s.sql(`
		INSERT INTO winnow_private.attempt (job, n, round, stage, blind, outcome, claim, head, model, purpose, output_mode,
		                                    output_cap, started_at, tail, input_tokens, cost_usd, ceiling_usd)
		VALUES (nextval('winnow_private.job_id_seq'), 1, 1, 0, true, 'interrupted', $1, $2, $3, $4, $5, $6, $7, $8, $9, $10::text::numeric,
		        $11::text::numeric)
		RETURNING job`),
		job.claim, r.Head, storable(a.Model), a.Purpose, a.Mode, integer(a.Cap), a.Started, encodeList(r.Tail),
		integer(r.IfLost.Usage.Input), moneyOrNull(r.IfLost.Cost), moneyOrNull(r.Ceiling),
	).Scan(&job.Number)
	if err != nil {
		return nil, fmt.Errorf("booking a call: %w", err)
	}
	return job, nil
}
