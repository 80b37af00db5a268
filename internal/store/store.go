// Package store is the ledger's write path: claims, writes, and the reads that decide them.
// The queries that only describe the ledger are in package report.
//
// The writes that each job makes ([Store.Claim], [Store.BeginAttempt], [Store.CompleteAttempt],
// [Store.ReleaseJob]) share commits with those of other jobs. They return only once they are
// durable, and they outlast an outage of the database: each is safe to repeat,
// and is repeated until it succeeds or its context ends.
//
// No statement may rely on session state, or leave any behind: behind a pooler,
// each transaction may run in another session.
package store

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"winnow/internal/store/internal/db"
	"winnow/internal/store/report"
)

// ErrNotFound says that the ledger has no such batch, job or version.
var ErrNotFound = db.ErrNotFound

type (
	// BatchID names a batch in the ledger.
	BatchID = db.BatchID
	// State is whether a batch may go on, and if not, why.
	State = db.State
	// Key names a submitted document within its batch.
	Key = db.Key
)

// The states of a batch.
const (
	Active         = db.Active
	Paused         = db.Paused
	TooManyRejects = db.TooManyRejects
	OutOfBudget    = db.OutOfBudget
	Cancelled      = db.Cancelled
)

// Store is one namespace's ledger. It is safe for concurrent use.
type Store struct {
	// Reports has the queries that only read.
	Reports *report.Reader

	pool      *db.Pool
	log       *slog.Logger
	namespace string
	id        string

	// savedForms holds the ids of the forms of batched requests that are known to be stored.
	savedForms sync.Map

	writes  chan *write
	stop    context.CancelFunc
	stopped sync.WaitGroup
	// changed is what [Store.Changed] returns.
	changed chan struct{}

	// hasWorker is set by the first heartbeat. From then on the process may hold replies that are paid for.
	hasWorker atomic.Bool
	// waiting counts the statements that are being retried, and waitReason says why, or is nil.
	waiting    atomic.Int64
	waitReason atomic.Pointer[string]
	// throttle keeps an error that lasts from filling the log.
	throttle rate.Sometimes

	// versions holds each *task.Version that has been saved or loaded, by its id.
	versions sync.Map
	// tables holds the []*tabular.Table of versions, by id, and viewFailures why a task's typed views are behind.
	tables, viewFailures sync.Map

	cacheConnections *semaphore.Weighted
	// vectorSchema holds the quoted name of pgvector's schema, once that has been looked up.
	vectorSchema atomic.Pointer[string]
	// indexed holds the lengths of embedding that are known to have an index.
	indexed sync.Map
}

// Open connects, and brings the namespace's schemas up to date.
func Open(ctx context.Context, url, namespace string, log *slog.Logger) (*Store, error) {
	if err := CheckNamespace(namespace); err != nil {
		return nil, err
	}
	s := &Store{
		log: log, namespace: namespace, writes: make(chan *write, maxGroupWrites), changed: make(chan struct{}, 1),
		throttle: rate.Sometimes{Interval: logEvery}, cacheConnections: semaphore.NewWeighted(2),
	}
	rename := strings.NewReplacer("winnow_private.", quoted(namespace+privateSuffix)+".", "winnow.", quoted(namespace)+".")

	var err error
	if s.pool, err = db.Open(ctx, url, rename, s.noticeRefusal); err != nil {
		return nil, err
	}
	migrated, err := s.migrate(ctx)
	if err != nil {
		s.pool.Close()
		return nil, err
	}
	if migrated {
		s.startRecordViews(ctx)
	}

	s.Reports = report.NewReader(s.pool, s.Version)

	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.stopped.Go(func() { s.commitLoop(ctx) })
	return s, nil
}

// Close disconnects. No write may be in progress or follow.
func (s *Store) Close() {
	s.stop()
	s.stopped.Wait()
	s.pool.Close()
}

// ID is unique to this ledger.
func (s *Store) ID() string { return s.id }

// BehindPooler reports whether the server's sessions are shared with other clients, as PgBouncer shares them.
func (s *Store) BehindPooler() bool { return s.pool.BehindPooler() }

// sql rewrites a statement, written for the default namespace, for this one.
func (s *Store) sql(statement string) string { return s.pool.SQL(statement) }

func quoted(name string) string { return pgx.Identifier{name}.Sanitize() }
