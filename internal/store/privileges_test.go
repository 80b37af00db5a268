package store

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"winnow/internal/extract"
	"winnow/internal/testenv"
)

// follow runs the statements that an error asks an administrator for.
func (r *rig) follow(advice error) {
	r.t.Helper()
	failsWith(r.t, advice, askAdministrator())
	_, statements, _ := strings.Cut(advice.Error(), askAdministrator())
	r.rows(statements)
}

func TestARoleWithFewPrivileges(t *testing.T) {
	t.Parallel()
	admin := newRig(t, testenv.DirectPostgres(t), "winnow")
	role, url := testenv.Role(t, admin.url)
	refusal := func(namespace string) error {
		s, err := Open(t.Context(), url, namespace, slog.New(slog.DiscardHandler))
		if err == nil {
			s.Close()
		}
		return err
	}
	works := func(t *testing.T, namespace string) *rig {
		r := newRig(t, url, namespace)
		r.record(r.calling("a"), answer(extract.Accepted, "{}", "0.1"), success(`{}`))
		r.want(`SELECT id FROM winnow.results`, "a")
		return r
	}

	t.Run("owns schemas that were made for it", func(t *testing.T) {
		err := refusal("team-a")
		failsWith(t, err, `CREATE SCHEMA "team-a" AUTHORIZATION "`+role+`"; CREATE SCHEMA "team-a_private" AUTHORIZATION`)
		admin.follow(err)
		works(t, "team-a")
	})
	t.Run("is granted schemas that it does not own", func(t *testing.T) {
		admin.rows(`CREATE SCHEMA granted; CREATE SCHEMA granted_private; GRANT USAGE ON SCHEMA granted TO ` + role)
		err := refusal("granted")
		failsWith(t, err, `GRANT USAGE, CREATE ON SCHEMA "granted" TO`)
		admin.follow(err)
		works(t, "granted")
	})
	t.Run("uses another role's tables, and cannot upgrade them", func(t *testing.T) {
		admin.follow(refusal("winnow"))
		works(t, "winnow")
		admin.rows(`DELETE FROM winnow_private.migration WHERE n > 1`)
		failsWith(t, refusal("winnow"), `once as the role "`+admin.pool.Role+`"`)
	})
	t.Run("finds pgvector in another schema", func(t *testing.T) {
		testenv.NeedPgvector(t, admin.url)
		admin.follow(refusal("semantic"))
		r := works(t, "semantic")
		failsWith(t, r.PrepareSemanticCache(t.Context()), "CREATE EXTENSION vector")
		admin.rows(`CREATE SCHEMA "Add-ons"; CREATE EXTENSION vector SCHEMA "Add-ons"`)
		admin.follow(r.PrepareSemanticCache(t.Context()))
		ok(t, r.PrepareSemanticCache(t.Context()))

		for _, want := range []extract.Result{extract.Miss, extract.Hit} {
			job := r.claim(string(want))
			found, err := r.FindNeighbour(t.Context(), job, Lookup{Task: "products", TTL: time.Hour, Models: []string{"main"}}, "[1,2,3]", 0.9)
			ok(t, err)
			equal(t, found.Result, want)
			r.record(job, nil, success(`{}`))
		}
		r.want(`SELECT count(*) FROM pg_indexes WHERE indexname = 'neighbour_3'`, "1")
	})
}
