package worker

import (
	"cmp"
	"errors"
	"time"

	"winnow/internal/jobs"
	"winnow/internal/store"
)

const (
	// A duplicate of a live job's message is not acknowledged, since the other worker may
	// yet die, having lost its own message. It is delivered again after this long.
	duplicateDelay = time.Second
	errorDelay     = 5 * time.Second
)

// handle runs a message's job, and then tells the stream what became of it.
func (f *feed) handle(d *jobs.Delivery) {
	err := f.claimAndRun(d)
	if err == nil || errors.Is(err, store.ErrEnded) {
		err = d.Ack(f.stages.writing)
	}
	if errors.Is(err, jobs.ErrObjectStore) {
		f.fetchFailure.note(err)
	}
	if err != nil {
		delay, expected := redeliveryDelay(err, f.stages.fetching.Err() != nil)
		if !expected {
			f.batch.log.Error("a job goes back to the stream", "error", err)
		}
		d.Nak(delay)
	}
}

// redeliveryDelay says how soon a job that stopped with an error should be tried again, and whether that error is routine.
func redeliveryDelay(err error, stopping bool) (delay time.Duration, expected bool) {
	switch {
	case errors.Is(err, store.ErrBusy), errors.Is(err, store.ErrClaimLost):
		return duplicateDelay, true
	case errors.Is(err, errParked), errors.Is(err, errStopping), stopping:
		return 0, true
	default:
		return errorDelay, false
	}
}

// claimAndRun returns nil once the message is no longer needed.
func (f *feed) claimAndRun(d *jobs.Delivery) error {
	if d.IsLarge() {
		size, err := d.LargeSize(f.stages.fetching, f.claimer.maxTextBytes)
		if err != nil {
			return err
		}
		release, err := f.memory.reserveObject(f.stages.fetching, cmp.Or(size, int64(f.claimer.maxTextBytes)))
		if err != nil {
			return errStopping
		}
		defer release()
	}
	stored, fault, err := f.claimer.claim(f.stages.fetching, f.stages.writing, d)
	if d.IsLarge() && !errors.Is(err, jobs.ErrObjectStore) {
		f.fetchFailure.note(nil)
	}
	if err != nil {
		return err
	}
	return f.exec.run(f.batch, d, stored, fault)
}
