package store

import (
	"crypto/rand"
	"io/fs"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"winnow/internal/accuracy"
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

func TestAnUpgradeKeepsVerdictsAndReaders(t *testing.T) {
	t.Parallel()
	url := testenv.Postgres(t)
	r := newRig(t, url, "winnow")
	pool, err := db.Open(t.Context(), url, strings.NewReplacer("winnow_private.", "old_private.", "winnow.", "old."), func(*pgconn.PgError) {})
	ok(t, err)
	defer pool.Close()
	old := &rig{t: t, Store: &Store{pool: pool, namespace: "old"}}
	names, err := fs.Glob(migrations.Files, "00[1-7]_*.sql")
	ok(t, err)
	ok(t, pgx.BeginFunc(t.Context(), r.pool, func(tx pgx.Tx) error {
		_, err := old.lockSchema(t.Context(), tx)
		for i := 0; err == nil && i < len(names); i++ {
			err = old.apply(t.Context(), tx, i+1, names[i])
		}
		return err
	}))
	old.rows(verdictsByRound)

	mayMakeRoles := r.rows(`SELECT rolsuper FROM pg_roles WHERE rolname = current_user`) == "t"
	analyst := "analyst_" + strings.ToLower(rand.Text())
	if mayMakeRoles {
		r.rows(`CREATE ROLE ` + analyst + `; GRANT USAGE ON SCHEMA old TO ` + analyst + `; GRANT SELECT ON ALL TABLES IN SCHEMA old TO ` + analyst)
		defer r.rows(`DROP OWNED BY ` + analyst + `; DROP ROLE ` + analyst)
	}

	upgraded := newRig(t, url, "old")
	upgraded.wantTally(accuracy.Tally{Judged: 3, Right: 1})
	read := `SELECT id, r.audit_verdict FROM winnow.revisions JOIN winnow.results r USING (id) ORDER BY id`
	if mayMakeRoles {
		read = `BEGIN; SET LOCAL ROLE ` + analyst + `; ` + read + `; COMMIT`
	}
	upgraded.want(read, "corrected|NULL; replayed|wrong; right|right")
}
