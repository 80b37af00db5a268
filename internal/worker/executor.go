package worker

import (
	"math/rand/v2"

	"golang.org/x/sync/semaphore"

	"winnow/internal/extract"
	"winnow/internal/jobs"
	"winnow/internal/store"
	"winnow/internal/telemetry"
)

// executor runs claimed jobs, and holds what all of a worker's jobs share.
type executor struct {
	ledger       *store.Store
	models       modelSet
	deadlines    *deadlines
	quarantine   quarantine
	converters   *semaphore.Weighted
	compute      pool
	telemetry    *telemetry.Telemetry
	stages       shutdown
	memory       *memoryLimit
	maxTextBytes int
}

// run takes a claimed job as far as it can go, and releases it. One with a fault is rejected at once.
// It returns nil if the job has ended, is shelved, or waits for a person.
func (e *executor) run(batch *activeBatch, d *jobs.Delivery, stored *store.Job, fault *jobs.Fault) error {
	j := &job{exec: e, batch: batch, stored: stored, random: rand.Float64()}
	j.trace = e.telemetry.StartJob(batch.address.Task, batch.address.Batch, stored.Number, d.Header)
	defer j.trace.Close()
	if fault != nil {
		return j.commitEnd(rejectFault(fault), nil)
	}
	if err := j.takeSteps(); err != nil {
		return j.abandon(err)
	}
	return nil
}

func rejectFault(fault *jobs.Fault) *extract.End {
	return new(extract.Reject(extract.Reason(fault.Reason), fault.Message))
}
