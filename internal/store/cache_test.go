package store

import (
	"errors"
	"testing"
	"time"

	"winnow/internal/extract"
)

func TestExactCache(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"counts the calls of a source that ends during the look-up": func(t *testing.T, r *rig) {
			ctx, lookup := t.Context(), Lookup{Task: "products", TTL: time.Hour, Models: []string{"small"}}
			source, copied := r.calling("source"), r.claim("copy")
			_, err := r.LookUp(ctx, source, lookup, false)
			ok(t, err)

			// The lock holds the look-up after its statement has begun, and before it reads the source.
			tx, err := r.pool.Begin(ctx)
			ok(t, err)
			defer func() { _ = tx.Rollback(ctx) }()
			_, err = tx.Exec(ctx, r.sql(`LOCK winnow_private.cache`))
			ok(t, err)
			var found Found
			lookedUp := make(chan error)
			go func() {
				var err error
				found, err = r.LookUp(ctx, copied, lookup, false)
				lookedUp <- err
			}()
			for r.rows(`SELECT count(*) FROM pg_locks WHERE relation = 'winnow_private.cache'::regclass AND NOT granted`) == "0" {
				time.Sleep(time.Millisecond)
			}
			end := success(`{}`)
			end.Models = lookup.Models
			r.record(source, answer(extract.Accepted, "{}", "0.25"), end)
			ok(t, tx.Rollback(ctx))

			if err = <-lookedUp; errors.Is(err, ErrBusy) {
				found, err = r.LookUp(ctx, copied, lookup, false)
			}
			ok(t, err)
			equal(t, []any{found.Result, found.Calls, found.Cost.Decimal}, "[hit 1 0.25]")
		},
	})
}
