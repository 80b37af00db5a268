package db

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// These methods stand in for pgxpool's. Behind a pooler they put each statement in a
// transaction that has the settings. Its COMMIT is sent along with it, so there is
// no further round trip, and a process that freezes holds no lock.

// Idle is the status of a connection that is in no transaction.
const Idle = 'I'

var transactionSettings = settings(true)

// Begin starts a transaction.
func (p *Pool) Begin(ctx context.Context) (pgx.Tx, error) { return p.BeginTx(ctx, pgx.TxOptions{}) }

// BeginTx starts a transaction, which is read committed unless the options say otherwise.
func (p *Pool) BeginTx(ctx context.Context, o pgx.TxOptions) (pgx.Tx, error) {
	if p.shared.Load() {
		o.BeginQuery = fmt.Sprintf("BEGIN ISOLATION LEVEL %s %s %s; %s",
			cmp.Or(o.IsoLevel, pgx.ReadCommitted), o.AccessMode, o.DeferrableMode, transactionSettings)
	}
	return p.Pool.BeginTx(ctx, o)
}

// SendBatch runs statements as one transaction, in one round trip.
func (p *Pool) SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults {
	if !p.shared.Load() {
		return p.Pool.SendBatch(ctx, b)
	}
	conn, err := p.Acquire(ctx)
	if err != nil {
		return pgx.FailedBatchResults(b, err)
	}
	whole := &pgx.Batch{}
	whole.Queue(beginReadCommitted)
	whole.Queue(transactionSettings)
	added := whole.Len()
	whole.QueuedQueries = append(whole.QueuedQueries, b.QueuedQueries...)
	whole.Queue(`COMMIT`)

	results := conn.SendBatch(ctx, whole)
	for range added {
		_, _ = results.Exec() // the next read, and Close, return the same error
	}
	return &pooledResults{BatchResults: results, ctx: ctx, conn: conn}
}

// Exec runs a statement or, if there are no arguments, any number of them.
func (p *Pool) Exec(ctx context.Context, sql string, args ...any) (tag pgconn.CommandTag, err error) {
	switch {
	case !p.shared.Load():
		return p.Pool.Exec(ctx, sql, args...)
	case len(args) == 0: // an entry of a batch cannot hold several
		err = pgx.BeginFunc(ctx, p, func(tx pgx.Tx) (err error) {
			tag, err = tx.Exec(ctx, sql)
			return err
		})
		return tag, err
	default:
		results := p.SendBatch(ctx, batchOf(sql, args))
		tag, err = results.Exec()
		return tag, cmp.Or(err, results.Close())
	}
}

// Query runs a statement that gives rows. As in pgx, the rows report an error too.
func (p *Pool) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	if !p.shared.Load() {
		return p.Pool.Query(ctx, sql, args...)
	}
	results := p.SendBatch(ctx, batchOf(sql, args))
	inner, err := results.Query()
	rows := &pooledRows{Rows: inner, results: results}
	if err != nil {
		rows.Close()
	}
	return rows, err
}

// QueryRow runs a statement that gives one row.
func (p *Pool) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	if !p.shared.Load() {
		return p.Pool.QueryRow(ctx, sql, args...)
	}
	return pooledRow{p.SendBatch(ctx, batchOf(sql, args))}
}

func batchOf(sql string, args []any) *pgx.Batch {
	// A mode serves to have a statement planned for its arguments, as one with no name is anyway.
	if len(args) > 0 {
		if _, isMode := args[0].(pgx.QueryExecMode); isMode {
			args = args[1:]
		}
	}
	b := &pgx.Batch{}
	b.Queue(sql, args...)
	return b
}

// pooledResults holds its connection until it is closed.
type pooledResults struct {
	pgx.BatchResults
	ctx  context.Context
	conn *pgxpool.Conn
}

func (r *pooledResults) Close() error {
	err := r.BatchResults.Close()
	if r.conn == nil {
		return err
	}
	// After an error, Postgres has skipped the COMMIT.
	if c := r.conn.Conn(); !c.IsClosed() && c.PgConn().TxStatus() != Idle {
		_, _ = c.Exec(r.ctx, `ROLLBACK`) // if it fails, Release drops the connection
	}
	r.conn.Release()
	r.conn = nil
	return err
}

// pooledRows ends its transaction with its last row, and counts a failed commit as an error.
type pooledRows struct {
	pgx.Rows
	results pgx.BatchResults
	err     error
}

func (r *pooledRows) Next() bool {
	more := r.Rows.Next()
	if !more {
		r.Close()
	}
	return more
}

func (r *pooledRows) Close() {
	r.Rows.Close()
	r.err = r.results.Close()
}

func (r *pooledRows) Err() error { return cmp.Or(r.Rows.Err(), r.err) }

type pooledRow struct{ results pgx.BatchResults }

func (r pooledRow) Scan(into ...any) error {
	err := r.results.QueryRow().Scan(into...)
	return cmp.Or(err, r.results.Close())
}
