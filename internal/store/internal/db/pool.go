// Package db is what the write path and the reports share: the connection pool, the
// ways to run a query, and the types that name a batch and a document.
package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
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

// ReadOnlyTransaction is the code of Postgres's error for a write on a read-only connection.
const ReadOnlyTransaction = "25006"

// ErrShared ends a connection that turned out to go through a pooler. The next one will work.
var ErrShared = errors.New("the connection goes through a pooler")

// Pool runs every statement with the same [settings], whatever the server's defaults are.
//
// A direct connection is given them once, and keeps prepared statements. Behind a
// pooler such as PgBouncer, sessions are shared with other clients. There each
// transaction is given them, and statements have no names.
type Pool struct {
	*pgxpool.Pool
	// Role is the user that the statements run as.
	Role   string
	rename *strings.Replacer
	shared atomic.Bool
}

// Open connects. The pool rewrites statements with rename, and shows notice every error that the server sends.
func Open(ctx context.Context, url string, rename *strings.Replacer, notice func(*pgconn.PgError)) (*Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("reading the database URL: %w", err)
	}
	p, c := &Pool{rename: rename}, config.ConnConfig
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
		return err.Code != ReadOnlyTransaction && keeps(conn, err)
	}

	if p.Pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, fmt.Errorf("connecting to Postgres: %w", err)
	}
	readRole := func() error { return p.QueryRow(ctx, `SELECT current_user`).Scan(&p.Role) }
	if err = readRole(); errors.Is(err, ErrShared) {
		err = readRole()
	}
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("connecting to Postgres: %w", err)
	}
	return p, nil
}

// SQL rewrites a statement, written for the default namespace, for the pool's.
func (p *Pool) SQL(statement string) string { return p.rename.Replace(statement) }

// BehindPooler reports whether the server's sessions are shared with other clients.
func (p *Pool) BehindPooler() bool { return p.shared.Load() }

// chooseMode picks the one mode that keeps nothing in the session and still learns the types of
// a statement's parameters. Without those, pgx cannot encode the arrays that the writes send.
func (p *Pool) chooseMode(_ context.Context, c *pgx.ConnConfig) error {
	if p.shared.Load() {
		c.DefaultQueryExecMode, c.DescriptionCacheCapacity = pgx.QueryExecModeCacheDescribe, cachedDescriptions
	}
	return nil
}

// setUpSession applies the settings to a session that is ours alone. A pooler
// shows itself by greeting each client with a process id that it has made up.
func (p *Pool) setUpSession(ctx context.Context, conn *pgx.Conn) error {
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
		return ErrShared // this connection's mode cannot be changed
	}
	return nil
}
