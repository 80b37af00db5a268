package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"winnow/internal/store"
)

// BusyError says that a command with another setup is at work on a batch.
type BusyError struct{ Command string }

func (e BusyError) Error() string { return "a `winnow " + e.Command + "` is at work on the batch" }

// HoldLease takes a lease on a batch, and renews it until release is called. Should the lease
// lapse and pass to another command, as it can while this one is frozen, held ends with a [BusyError].
func HoldLease(ctx context.Context, ledger *store.Store, lease store.Lease) (held context.Context, release func(), err error) {
	lease.Holder = newWorkerID()
	alive := lockLiveness(lease.Holder)
	if err := takeLease(ctx, ledger, lease); err != nil {
		alive.unlock(true)
		return nil, nil, err
	}

	held, lose := context.WithCancelCause(ctx)
	// A command that is told to stop still finishes its calls and prints, so renewing outlasts ctx.
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for sleep(renewing, lease.Length/4, nil) {
			try, cancel := context.WithTimeout(renewing, beatTimeout)
			if others, _ := ledger.TakeLease(try, lease); len(others) > 0 { // an outage is waited out
				lose(BusyError{others[0].Command})
			}
			cancel()
		}
	})
	return held, func() {
		stop()
		renewer.Wait()
		lose(nil)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		alive.unlock(ledger.EndLease(ctx, lease.Holder) == nil)
	}, nil
}

func takeLease(ctx context.Context, ledger *store.Store, lease store.Lease) error {
	if _, err := LiveLeases(ctx, ledger); err != nil {
		return err
	}
	others, err := ledger.TakeLease(ctx, lease)
	if len(others) > 0 {
		return BusyError{others[0].Command}
	}
	return err
}

// LiveLeases ends the leases of commands that are known to be dead, and lists the others.
func LiveLeases(ctx context.Context, ledger *store.Store) ([]store.Lease, error) {
	leases, err := ledger.Leases(ctx)
	return slices.DeleteFunc(leases, func(l store.Lease) bool {
		ended := isDead(l.Holder) && ledger.EndLease(ctx, l.Holder) == nil
		if ended {
			removeLivenessFile(l.Holder)
		}
		return ended
	}), err
}
