package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 10 * time.Second
	// cachedDescriptions is pgx's default, for a URL that switches the cache off.
	cachedDescriptions = 512
)

// Budgets and migrations rely on seeing what was committed while they waited for a lock.
const beginReadCommitted = `BEGIN ISOLATION LEVEL READ COMMITTED`

// settings overrides the server's defaults, for the transaction or for the session.
//
// A commit must be on disk before its message is acknowledged; a stricter level is kept.
// Contexts bound the waits, because a server's timeout would fail a long migration,
// export or commit in the same way at every try. The last one came with Postgres 17.
func settings(local bool) string {
	return fmt.Sprintf(`
		SELECT set_config('default_transaction_isolation', 'read committed', %[1]t),
		       set_config('synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), %[1]t),
		       set_config('statement_timeout', '0', %[1]t), set_config('lock_timeout', '0', %[1]t),
		       set_config('idle_in_transaction_session_timeout', '0', %[1]t),
		       CASE WHEN current_setting('transaction_timeout', true) <> '' THEN set_config('transaction_timeout', '0', %[1]t) END`, local)
}

var errShared = errors.New("the connection goes through a pooler")

// pool runs every statement with the same [settings], whatever the server's defaults are.
//
// A direct connection is given them once, and keeps prepared statements. Behind a
// pooler such as PgBouncer, sessions are shared with other clients. There each
// transaction is given them, and statements have no names.
type pool struct {
	*pgxpool.Pool
	// role is the user that the statements run as.
	role   string
	shared atomic.Bool
}

// openPool connects. It shows notice every error that the server sends.
func openPool(ctx context.Context, url string, notice func(*pgconn.PgError)) (*pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("reading the database URL: %w", err)
	}
	p, c := &pool{}, config.ConnConfig
	// A URL that turns prepared statements off was written for a pooler.
	p.shared.Store(c.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement || c.StatementCacheCapacity <= 0)
	config.BeforeConnect, config.AfterConnect = p.chooseMode, p.setUpSession

	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, connectTimeout)
	c.RuntimeParams["application_name"] = cmp.Or(c.RuntimeParams["application_name"], "winnow")
	c.RuntimeParams["client_encoding"] = "UTF8"
	// A connection that is read-only, as to a server that was demoted, may stay so
	// for life. Dropping it lets the next try find a server that takes writes.
	keeps := c.OnPgError
	c.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		notice(err)
		return err.Code != readOnlyTransaction && keeps(conn, err)
	}

	if p.Pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, fmt.Errorf("connecting to Postgres: %w", err)
	}
	readRole := func() error { return p.QueryRow(ctx, `SELECT current_user`).Scan(&p.role) }
	if err = readRole(); errors.Is(err, errShared) {
		err = readRole()
	}
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("connecting to Postgres: %w", err)
	}
	return p, nil
}

// chooseMode picks the one mode that keeps nothing in the session and still learns the types of
// a statement's parameters. Without those, pgx cannot encode the arrays that the writes send.
func (p *pool) chooseMode(_ context.Context, c *pgx.ConnConfig) error {
	if p.shared.Load() {
		c.DefaultQueryExecMode, c.DescriptionCacheCapacity = pgx.QueryExecModeCacheDescribe, cachedDescriptions
	}
	return nil
}

// setUpSession applies the settings to a session that is ours alone. A pooler
// shows itself by greeting each client with a process id that it has made up.
func (p *pool) setUpSession(ctx context.Context, conn *pgx.Conn) error {
	if conn.Config().DefaultQueryExecMode == pgx.QueryExecModeCacheDescribe {
		return nil
	}
	results, err := conn.PgConn().Exec(ctx, fmt.Sprintf(`%s; %s WHERE pg_backend_pid() = %d; COMMIT`,
		beginReadCommitted, settings(false), conn.PgConn().PID())).ReadAll()
	if err != nil {
		return err
	}
	if len(results[1].Rows) == 0 {
		p.shared.Store(true)
		return errShared // this connection's mode cannot be changed
	}
	return nil
}
