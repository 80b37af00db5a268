package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"winnow/internal/wait"
)

const (
	// tryTimeout gives up on a connection that has gone silent.
	tryTimeout = time.Minute
	firstPause = 20 * time.Millisecond
	maxPause   = time.Second
	// slowRetryPause is for a single write whose error is unlikely to pass.
	slowRetryPause = 5 * time.Second
	logEvery       = time.Minute
)

// Trouble says why statements are waiting for the database, and what to do. It is empty if none is.
func (s *Store) Trouble() string {
	if why := s.waitReason.Load(); why != nil {
		return *why
	}
	return ""
}

// withRetries tries until it succeeds, ctx ends, or the failure is not one to wait for.
func (s *Store) withRetries(ctx context.Context, try func(context.Context) error) error {
	return s.retry(ctx, s.waitsFor, try)
}

// waitsFor says which failures are waited out. A command stops at one that does not pass
// by itself. A worker waits until it is fixed, or it would lose the replies that it holds.
func (s *Store) waitsFor(f failure) bool { return f == outage || f != badData && s.hasWorker.Load() }

func (s *Store) retry(ctx context.Context, waitsFor func(failure) bool, try func(context.Context) error) (err error) {
	waiting := false
	defer func() {
		if waiting {
			s.stopWaiting(err == nil)
		}
	}()
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		tryCtx, cancel := context.WithTimeout(ctx, tryTimeout)
		err := try(tryCtx)
		cancel()
		switch f := classify(err); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case f == badData, errors.Is(err, ErrNotFound):
			return err
		case pause == firstPause: // one failure may be a stale connection, or a stale plan
		case !waitsFor(f):
			return s.withAdvice(err)
		default:
			if !waiting {
				waiting = true
				s.waiting.Add(1)
			}
			s.reportWaiting(f, s.withAdvice(err))
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
	}
}

// reportWaiting logs why statements wait: when they begin to, and then now and again.
func (s *Store) reportWaiting(f failure, err error) {
	what := "the database is failing; no call starts, and replies are kept until it is back"
	if f != outage {
		what = "a statement fails for a reason that will not pass by itself; replies are kept until that is mended"
	}
	why := fmt.Sprintf("%s: %v", what, err)
	if s.waitReason.Swap(&why) == nil {
		s.log.Error(what, "error", err)
		s.throttle.Do(func() {}) // the next one is due a while from now
	} else {
		s.logThrottled(what, err)
	}
}

func (s *Store) stopWaiting(succeeded bool) {
	if s.waiting.Add(-1) == 0 && s.waitReason.Swap(nil) != nil && succeeded {
		s.log.Info("the database is back")
	}
}

// noticeRefusal logs the errors of a worker's periodic statements, which their callers retry silently.
func (s *Store) noticeRefusal(err *pgconn.PgError) {
	if s.hasWorker.Load() && classify(err) == refusal && s.Trouble() == "" {
		s.logThrottled("the database refuses a statement", s.withAdvice(err))
	}
}

func (s *Store) logThrottled(what string, err error) {
	s.throttle.Do(func() { s.log.Error(what, "error", err) })
}
