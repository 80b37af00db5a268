package store

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"winnow/internal/testenv"
	"winnow/migrations"
)

func TestMigration(t *testing.T) {
	t.Parallel()
	url, log := testenv.Postgres(t), slog.New(slog.DiscardHandler)
	r := newRig(t, url, "winnow")

	t.Run("stores opened together share one ledger, whatever the default isolation", func(t *testing.T) {
		r.rows(`ALTER DATABASE ` + r.rows(`SELECT current_database()`) + ` SET default_transaction_isolation = 'repeatable read'`)
		ids := make([]string, 4)
		var opening sync.WaitGroup
		for i := range ids {
			opening.Go(func() {
				s, err := Open(t.Context(), url, "together", log)
				if err != nil {
					t.Error(err)
					return
				}
				ids[i] = s.ID()
				s.Close()
			})
		}
		opening.Wait()
		for _, id := range ids {
			equal(t, id, r.rows(`SELECT id FROM together_private.ledger`))
		}
	})

	t.Run("namespaces are apart", func(t *testing.T) {
		other := newRig(t, url, "team-a")
		other.record(other.claim("a"), nil, success(`{}`))
		equal(t, r.rows(`SELECT id FROM "team-a".results`), "a")
		equal(t, r.rows(`SELECT count(*) FROM winnow.jobs`), 0)
		equal(t, other.ID() == r.ID(), false)
	})

	t.Run("a newer database is refused", func(t *testing.T) {
		r.rows(`INSERT INTO winnow_private.migration SELECT max(n) + 1 FROM winnow_private.migration`)
		if _, err := Open(t.Context(), url, "winnow", log); err == nil || !strings.Contains(err.Error(), "upgrade Winnow") {
			t.Errorf("got %v, want advice to upgrade", err)
		}
	})
}

func TestCheckNamespace(t *testing.T) {
	for _, name := range []string{"winnow", "team-a", "a_1", strings.Repeat("a", 40)} {
		ok(t, CheckNamespace(name))
	}
	for _, name := range []string{"", "A", "1a", "a.b", "a b", `a"`, "a'", "pg_a", "obj_winnow", "winnow_private", strings.Repeat("a", 41)} {
		if CheckNamespace(name) == nil {
			t.Errorf("%q was allowed", name)
		}
	}
}

// A database notes only how many migrations it has had, so each must keep its text and its place.
func TestReleasedMigrationsAreUnchanged(t *testing.T) {
	released := map[string]string{
		"001_ledger.sql":   "c0c685c5a037ce73eab65ecd7373c23530059fb625fcc1876bbb84bc77e7dc09",
		"002_tallies.sql":  "7ae19ef4e2dd2afcc392326d701a2c37bec984b4cfc439f9b3446647e6a1694f",
		"003_claims.sql":   "babebc5bf10e9152b6d7ba11686226b45ea8452f420111da0ff9e898ee446437",
		"004_views.sql":    "d611e32ec9f44bdb5f902c2f3c7338e3ee89afc9a6198ba6edaa97a72d454815",
		"005_comments.sql": "7deeeedace464b783643aac2345d3d7332d83b345e88e09ec55df201dd02f53b",
		"006_review.sql":   "74298b5504643027e23a7a4aa67590e1e8c2bfdd0adfdd5af870ebdf48f7bb97",
		"007_events.sql":   "4b781eeb700bfa6a5de84f2667221701d3f5b3ec22d6e937f282ba0f10ee8dbc",
	}
	names, err := fs.Glob(migrations.Files, "*.sql")
	ok(t, err)
	for _, name := range names[:len(released)] {
		text, err := fs.ReadFile(migrations.Files, name)
		ok(t, err)
		if fmt.Sprintf("%x", sha256.Sum256(text)) != released[name] {
			t.Errorf("%s is not as it was released: put the change in a new migration", name)
		}
	}
}
