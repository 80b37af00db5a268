package worker

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"time"

	"winnow/internal/jobs"
	"winnow/internal/store"
)

const (
	// announceEvery is how often a process looks for changes that others have left. Its own wake it at once.
	announceEvery = time.Second
	// After a turn comes a gap that grows with the results that it sent, so that under load each turn serves many.
	gapPerResult       = time.Millisecond
	leastGap, mostGap  = 20 * time.Millisecond, 200 * time.Millisecond
	busyRetry          = 50 * time.Millisecond
	firstRetry         = 200 * time.Millisecond
	slowestRetry       = 5 * time.Second
	longWaitForResults = 2 * time.Second
)

// Announcer publishes the export line of each document that the ledger's log has as changed.
// Every process that changes outcomes has one, and they take turns. All fields are required.
type Announcer struct {
	Ledger  *store.Store
	Connect func(context.Context) (*jobs.Results, error)
	// ShowCommand is what a person types to read a document's outcome.
	ShowCommand func(address jobs.Address, id string) string
	// Report is told how many changes are left.
	Report func(left int64)
	Log    *slog.Logger

	results *jobs.Results
	// line holds the result that is being published.
	line bytes.Buffer
	// firstSeen is the log's last position when the announcer began. The changes after it may be this process's.
	firstSeen *int64
	// failures counts the turns that have failed in a row.
	failures int
}

// Start announces in the background, through any outage. finish announces what has changed meanwhile, and ends that.
// It does not wait for a failure to pass, and once stop has ended it waits only briefly, and not for the backlog.
func (a *Announcer) Start(stop context.Context) (finish func()) {
	turns, cancel := context.WithCancel(context.WithoutCancel(stop))
	waits, endWaits := context.WithCancel(turns)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for pause, wake := a.next(turns); sleep(waits, pause, nil) && (wake == nil || sleep(waits, announceEvery, wake)); {
			pause, wake = a.next(turns)
		}
	}()
	return func() {
		defer cancel()
		defer context.AfterFunc(stop, func() { time.AfterFunc(finalWriteTimeout, cancel) })()
		endWaits()
		<-ended
		err := a.catchUp(turns, func(state store.Announcements, goal int64) bool {
			return state.Position < goal || stop.Err() == nil && hasBacklogAfter(state, *a.firstSeen)
		})
		if err != nil && a.failures < 2 {
			a.warn(err)
		}
	}
}

// next takes a turn, and says how long to pause and then, unless wake is nil, what to wait for.
func (a *Announcer) next(ctx context.Context) (pause time.Duration, wake <-chan struct{}) {
	state, sent, err := a.takeTurn(ctx)
	switch {
	case errors.Is(err, store.ErrAnnouncing):
		return busyRetry, nil
	case err != nil:
		if a.failures++; a.failures == 2 { // one may be a stale connection
			a.warn(err)
		}
		if a.failures >= 2 {
			a.noteTrouble(ctx, err)
		}
		return min(firstRetry<<min(a.failures-1, 10), slowestRetry), nil
	case a.failures >= 2:
		a.Log.Info("results are being announced again")
	}
	if a.failures = 0; state.Left() > 0 {
		return 0, nil
	}
	return min(max(time.Duration(sent)*gapPerResult, leastGap), mostGap), a.Ledger.Changed()
}

// CatchUp announces all that has changed so far, for an announcer that has not been started.
func (a *Announcer) CatchUp(ctx context.Context) error {
	return a.catchUp(ctx, func(state store.Announcements, goal int64) bool {
		return state.Position < goal || len(state.Backlog) > 0
	})
}

// Purge removes the results of pruned batches from the stream, for an announcer that has not been started.
func (a *Announcer) Purge(ctx context.Context) error {
	return a.catchUp(ctx, func(store.Announcements, int64) bool { return false })
}

// catchUp takes turns until pruned batches are purged, and for as long as results are awaited. goal is the log's present end.
func (a *Announcer) catchUp(ctx context.Context, awaits func(state store.Announcements, goal int64) bool) error {
	defer a.disconnect()
	var goal *int64
	for began, said, mayRetry := time.Now(), false, a.failures == 0; ; {
		state, _, err := a.takeTurn(ctx)
		isBusy := errors.Is(err, store.ErrAnnouncing)
		if err != nil && !isBusy && mayRetry { // it may be a stale connection
			mayRetry = false
			continue
		} else if err != nil && !isBusy {
			a.noteTrouble(ctx, err)
			return err
		}
		if goal == nil {
			goal = &state.Last
		}
		if len(state.Pruned) == 0 && (state.Off || !awaits(state, *goal)) {
			return nil
		}
		if !said && time.Since(began) > longWaitForResults {
			said = true
			a.Log.Info("announcing results; Ctrl-C leaves the rest to a worker or `winnow announce`", "left", state.Left())
		}
		if isBusy {
			sleep(ctx, leastGap, nil)
		}
	}
}

// isTrouble is false for a failure that says nothing about other processes: this one was stopped, or has the wrong server.
func isTrouble(err error) bool {
	return !errors.Is(err, context.Canceled) && !errors.Is(err, jobs.ErrOtherLedger)
}

func (a *Announcer) warn(err error) {
	if isTrouble(err) {
		a.Log.Warn("results are not being announced; they are kept until they can be, and other work goes on", "why", err)
	}
}

func (a *Announcer) noteTrouble(ctx context.Context, err error) {
	if isTrouble(err) {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = a.Ledger.NoteAnnouncingTrouble(ctx, err.Error()) // the ledger itself may be the trouble
	}
}
