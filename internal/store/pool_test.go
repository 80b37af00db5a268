package store

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
	"winnow/internal/testenv"
)

// onEveryRoute runs a test directly and through PgBouncer, on a database whose defaults do not suit Winnow.
func onEveryRoute(t *testing.T, run func(*testing.T, *rig)) {
	t.Parallel()
	url := testenv.DirectPostgres(t)
	admin := newRig(t, url, "winnow")
	for _, setting := range []string{"default_transaction_isolation = serializable", "synchronous_commit = off", "statement_timeout = '5min'"} {
		admin.rows(`ALTER DATABASE ` + admin.rows(`SELECT current_database()`) + ` SET ` + setting)
	}
	t.Run("direct", func(t *testing.T) {
		r := newRig(t, url, "direct")
		equal(t, r.BehindPooler(), false)
		run(t, r)
	})
	t.Run("pooled", func(t *testing.T) {
		// With one session, whatever is left in it meets the next statement.
		r := newRig(t, testenv.PgBouncer(t, url, "default_pool_size = 1"), "pooled")
		equal(t, r.BehindPooler(), true)
		run(t, r)
		r.want(`SELECT current_setting('transaction_isolation'), current_setting('synchronous_commit'), current_setting('statement_timeout'),
		               current_setting('search_path'), (SELECT count(*) FROM pg_prepared_statements)`, `serializable|off|5min|"$user", public|0`)
	})
}

func TestEveryKindOfStatementHasTheSettings(t *testing.T) {
	const (
		current = `SELECT concat_ws(' ', current_setting('transaction_isolation'), current_setting('synchronous_commit'),
		                            current_setting('statement_timeout'))`
		want = "read committed on 0"
	)
	onEveryRoute(t, func(t *testing.T, r *rig) {
		ctx := t.Context()
		var got string
		ok(t, r.pool.QueryRow(ctx, current).Scan(&got))
		equal(t, got, want)
		is(t, r.pool.QueryRow(ctx, current+` WHERE false`).Scan(&got), pgx.ErrNoRows)

		rows, _ := r.pool.Query(ctx, current+` FROM generate_series(1, $1)`, pgx.QueryExecModeDescribeExec, 2)
		all, err := pgx.CollectRows(rows, pgx.RowTo[string])
		ok(t, err)
		equal(t, all, []string{want, want})

		all, err = db.LookUp(ctx, r.pool, pgx.RowTo[string], current)
		ok(t, err)
		equal(t, all, []string{want})

		ok(t, pgx.BeginFunc(ctx, r.pool, func(tx pgx.Tx) error { return tx.QueryRow(ctx, current).Scan(&got) }))
		equal(t, got, want)
		ok(t, pgx.BeginTxFunc(ctx, r.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
			return tx.QueryRow(ctx, current).Scan(&got)
		}))
		equal(t, got, "repeatable read on 0")

		_, err = r.pool.Exec(ctx, r.sql(`CREATE TABLE winnow.seen (settings text); INSERT INTO winnow.seen `+current))
		ok(t, err)
		tag, err := r.pool.Exec(ctx, r.sql(`INSERT INTO winnow.seen `+current+` WHERE $1`), true)
		ok(t, err)
		equal(t, tag.RowsAffected(), 1)
		r.want(`TABLE winnow.seen`, want+"; "+want)
	})
}

func TestAFailedCommitIsReportedAndFreesItsConnection(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, r *rig) {
		ctx := t.Context()
		r.rows(`CREATE TABLE winnow.once (n integer UNIQUE DEFERRABLE INITIALLY DEFERRED)`)
		twice, opened := r.sql(`INSERT INTO winnow.once VALUES ($1), ($1) RETURNING n`), r.pool.Stat().NewConnsCount()

		_, err := r.pool.Exec(ctx, twice, 1)
		equal(t, IsDataError(err), true)
		equal(t, IsDataError(r.pool.QueryRow(ctx, twice, 1).Scan(new(int))), true)
		for _, failing := range []string{twice, `SELECT $1::integer / 0`} {
			rows, _ := r.pool.Query(ctx, failing, 1)
			_, err = pgx.CollectRows(rows, pgx.RowTo[int])
			equal(t, IsDataError(err), true)
		}
		r.want(`SELECT count(*) FROM winnow.once`, "0")
		equal(t, []any{r.pool.Stat().AcquiredConns(), r.pool.Stat().NewConnsCount()}, []any{0, opened})
	})
}

func TestAUsersQueryLeavesNothingInTheSession(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, r *rig) {
		query := func(text string) []string {
			var g grid
			_, err := r.Query(t.Context(), text, &g)
			ok(t, err)
			return g.lines
		}
		equal(t, query(`SELECT task, current_setting('statement_timeout') FROM batches`), "[products|5min]")
		query(`CREATE TABLE notes AS SELECT 'kept'; SET search_path = elsewhere; PREPARE mine AS SELECT 1`)
		query(`BEGIN; INSERT INTO notes VALUES ('committed'); COMMIT`)
		query(`BEGIN; INSERT INTO notes VALUES ('never committed')`)
		equal(t, query(`TABLE notes`), "[kept committed]")
	})
}
