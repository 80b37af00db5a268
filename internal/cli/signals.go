package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// deadlineGrace is how long the calls in flight at --deadline get to finish.
const deadlineGrace = 5 * time.Second

// sameSignalWindow is how long signals count as one. Nobody presses Ctrl-C twice in so short a time.
const sameSignalWindow = 20 * time.Millisecond

var (
	errInterrupted = errors.New("interrupted")
	errDeadline    = errors.New("the --deadline has passed")
)

// isStop reports whether an error is only the user's wish to stop.
func isStop(err error) bool { return errors.Is(err, errInterrupted) || errors.Is(err, errDeadline) }

// watchSignals ends inv.stop at the first signal and inv.abort at the second. A third
// kills the process, which is safe too.
func (inv *invocation) watchSignals() (release func()) {
	var stop, abort context.CancelCauseFunc
	inv.abort, abort = context.WithCancelCause(context.Background())
	inv.stop, stop = context.WithCancelCause(inv.abort)

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// A reader that has gone, as in `winnow run | head`, is then an error like any other.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	aborted := inv.abort.Done()
	go func() {
		defer signal.Stop(signals)
		for _, stage := range []context.CancelCauseFunc{stop, abort} {
			select {
			case <-signals:
				// Programs such as timeout signal both a process and its group, which is one request to stop.
				time.Sleep(sameSignalWindow)
				for len(signals) > 0 {
					<-signals
				}
				stage(errInterrupted)
			case <-aborted:
				return
			}
		}
	}()
	return func() { abort(nil) }
}

// setDeadline makes the clock act as the two signals do, on whatever the command is waiting for.
func (inv *invocation) setDeadline(after time.Duration) (release func()) {
	var stop, abort context.CancelFunc
	inv.stop, stop = context.WithTimeoutCause(inv.stop, after, errDeadline)
	inv.abort, abort = context.WithTimeoutCause(inv.abort, after+deadlineGrace, errDeadline)
	return func() {
		stop()
		abort()
	}
}

// announceStop tells a person who has just pressed Ctrl-C what happens next.
func (inv *invocation) announceStop() (release func() bool) {
	return context.AfterFunc(inv.stop, func() {
		if errors.Is(context.Cause(inv.stop), errInterrupted) {
			inv.console.Show("")
			inv.log.Info("stopping once the calls in flight have ended; interrupt again to abandon them")
		}
	})
}

// interruptible runs something that takes no context, and gives up on it at a signal.
func interruptible[T any](ctx context.Context, do func() (T, error)) (T, error) {
	var (
		value T
		done  = make(chan error, 1)
	)
	go func() {
		var err error
		value, err = do()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}

// ignoreInterrupts keeps any number of Ctrl-Cs from ending this process, for when they are meant for a child.
func ignoreInterrupts() { signal.Notify(make(chan os.Signal, 1), os.Interrupt) }
