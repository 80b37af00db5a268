package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"winnow/internal/cost"
	"winnow/internal/llm"
	"winnow/internal/store/internal/db"
)

// HeadID names a stored Head.
type HeadID int64

// Head is the part that many requests have in common: settings, prompt and price. It is stored once.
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

	err := s.withRetries(ctx, func(ctx context.Context) error {
		return s.exec(ctx, `
			INSERT INTO winnow_private.request_head (version, settings, preamble, input_price, cached_input_price, output_price, model_identity, id)
			VALUES ($1, coalesce($2::bytea, '{}'), coalesce($3::bytea, '[]'), $4::text::numeric, $5::text::numeric, $6::text::numeric, $7, $8)
			ON CONFLICT DO NOTHING`, append(row, id)...)
	})
	return id, db.Wrap("storing a prompt", err)
}
