package store

import (
	"crypto/rand"
	"io/fs"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"winnow/internal/accuracy"
	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
	"winnow/internal/testenv"
	"winnow/migrations"
)

// The rows are as a ledger of seven migrations holds them: one verdict for each round of a job.
const verdictsByRound = `
	INSERT INTO winnow_private.batch (task, name) VALUES ('products', 'default');
	INSERT INTO winnow_private.job (batch, document_id, digest, submitted_at, sequence, version, status, round, record, correction)
	SELECT 1, id, decode(md5(id), 'hex'), now(), 1, 'v1', 'succeeded', round, record::json, correction
	FROM (VALUES ('replayed', 2, '{"n":1}', NULL), ('corrected', 1, '{"n":22}', 1), ('right', 1, '{"n":3}', NULL))
	     AS u(id, round, record, correction);
	INSERT INTO winnow_private.audit (job, round, is_right, audited_by, audited_at, record)
	SELECT n, 1, n > 1, 'auditor', now() - interval '1 hour', json_build_object('n', n) FROM generate_series(1, 3) n;
	INSERT INTO winnow_private.correction (job, corrected_by, record, previous_status, previous_record)
	VALUES (2, 'editor', '{"n":22}', 'succeeded', '{"n":2}')`

// oldLedger makes the namespace "old" with only the first n migrations.
func oldLedger(t *testing.T, url string, n int) *rig {
	pool, err := db.Open(t.Context(), url, strings.NewReplacer("winnow_private.", "old_private.", "winnow.", "old."), func(*pgconn.PgError) {})
	ok(t, err)
	t.Cleanup(pool.Close)
	old := &rig{t: t, Store: &Store{pool: pool, namespace: "old"}}
	names, err := fs.Glob(migrations.Files, "*.sql")
	ok(t, err)
	ok(t, pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error {
		_, err := old.lockSchema(t.Context(), tx)
		for i := 0; err == nil && i < n; i++ {
			err = old.apply(t.Context(), tx, i+1, names[i])
		}
		return err
	}))
	return old
}

func TestAnUpgradeKeepsVerdictsAndReaders(t *testing.T) {
	t.Parallel()
	url := testenv.Postgres(t)
	r := newRig(t, url, "winnow")
	old := oldLedger(t, url, 7)
	old.rows(verdictsByRound)

	mayMakeRoles := r.rows(`SELECT rolsuper FROM pg_roles WHERE rolname = current_user`) == "t"
	analyst := "analyst_" + strings.ToLower(rand.Text())
	if mayMakeRoles {
		r.rows(`CREATE ROLE ` + analyst + `; GRANT USAGE ON SCHEMA old TO ` + analyst + `; GRANT SELECT ON ALL TABLES IN SCHEMA old TO ` + analyst)
		defer r.rows(`DROP OWNED BY ` + analyst + `; DROP ROLE ` + analyst)
	}

	upgraded := newRig(t, url, "old")
	upgraded.wantTally(accuracy.Tally{Judged: 3, Right: 1})
	read := `SELECT id, r.audit_verdict FROM winnow.revisions JOIN winnow.results r USING (id)
		JOIN winnow.field_values USING (id) LEFT JOIN winnow.certificates ON true ORDER BY id`
	if mayMakeRoles {
		read = `BEGIN; SET LOCAL ROLE ` + analyst + `; ` + read + `; COMMIT`
	}
	upgraded.want(read, "corrected|NULL; replayed|wrong; right|right")
}

// The rows are as a ledger of nine migrations holds them: a job whose worker, 9, died during its second call.
const callLeftRunning = `
	INSERT INTO winnow_private.batch (task, name) VALUES ('products', 'default');
	INSERT INTO winnow_private.job (batch, document_id, digest, submitted_at, sequence, version, worker, claim)
	VALUES (1, 'a', '', now(), 1, 'v1', 9, 9);
	INSERT INTO winnow_private.document VALUES (1, 'text');
	INSERT INTO winnow_private.attempt (job, batch, worker, claim, head, started_at, n, round, stage, output_cap, input_tokens,
	                                    blind, model, output_mode, purpose, outcome, duration_ms, reply, cost_usd, ceiling_usd)
	SELECT 1, 1, 9, 9, 0, now(), n, 1, 0, 0, 0, false, 'main', 'text', 'first', outcome, duration_ms, reply, 0.1, ceiling
	FROM (VALUES (1, 'syntax', 5, '{', NULL), (2, 'running', NULL, NULL, 1)) AS u(n, outcome, duration_ms, reply, ceiling)`

func TestAnUpgradeKeepsAttemptsThatWereLeftRunning(t *testing.T) {
	t.Parallel()
	url := testenv.Postgres(t)
	oldLedger(t, url, 9).rows(callLeftRunning)

	r := newRig(t, url, "old")
	job, err := r.Wake(t.Context(), us, r.batch, 1)
	ok(t, err)
	equal(t, []any{job.Attempts[1].Outcome, job.Attempts[1].WorkerDied}, "[interrupted true]")
	for n := range 2 {
		r.complete(AttemptKey{job.Number, n + 1}, answer(extract.Accepted, "late", "0.5"))
	}
	r.want(`SELECT reply, max_cost_usd FROM winnow.attempts ORDER BY n`, "{|0.1; late|0.5")
}
