package worker

import (
	"cmp"
	"errors"
	"time"

	"winnow/internal/jobs"
	"winnow/internal/store"
)

const (
	// A duplicate of a live job is not acknowledged, since the other worker may
	// yet die, having lost its own message. It is looked at again after this long.
	duplicateDelay = time.Second
	errorDelay     = 5 * time.Second
)

// errGivenBack says that a job is still to do, and free for any worker to take.
var errGivenBack = errors.New("the job was given back")

// handle sees one message through, and then tells the stream what became of it.
func (f *feed) handle(d *jobs.Delivery) {
	err := f.work(d)
	if err == nil || errors.Is(err, store.ErrEnded) {
		err = d.Ack(f.stages.writing)
	}
	switch {
	case err == nil:
	case errors.Is(err, store.ErrBusy), errors.Is(err, store.ErrClaimLost):
		d.Nak(duplicateDelay)
	case errors.Is(err, errGivenBack), f.stages.fetching.Err() != nil:
		d.Nak(0)
	default:
		f.log.Error("a job goes back to the stream", "error", err)
		d.Nak(errorDelay)
	}
}

// work returns nil once the message is no longer needed.
func (f *feed) work(d *jobs.Delivery) error {
	if d.IsLarge() {
		weight := min(cmp.Or(d.LargeSize(), int64(f.MaxTextBytes)), f.MaxHeldBytes)
		if err := f.largeBytes.Acquire(f.stages.fetching, weight); err != nil {
			return errGivenBack
		}
		defer f.largeBytes.Release(weight)
	}
	stored, fault, err := claimer{f.ledger, f.id, f.batchID(), f.task.Task, f.MaxTextBytes}.claim(f.stages.fetching, f.stages.writing, d)
	if err != nil {
		return err
	}
	return f.runJob(d, stored, fault)
}
