package worker

import (
	"errors"
	"slices"
	"sync"
	"time"

	"winnow/internal/extract"
	"winnow/internal/store"
)

const (
	// batchingWindow is the least window of a feed whose calls go in provider batches. No gate paces those, and they share commits.
	// It is smaller where its documents would pass batchingBytes, which is all that one commit takes.
	batchingWindow = 256
	batchingBytes  = 16 << 20
	// refreshBatchedEvery is how often a job that waits in its worker looks for the results of its batched attempts.
	refreshBatchedEvery = 5 * time.Second
)

// longWait ends the steps of a job that is to be shelved until something else has happened.
type longWait struct {
	store.Wait
	until time.Time
}

func (longWait) Error() string { return "the job waits for provider batches" }

// waitLong returns the error that shelves the job before its call to a model.
func (j *job) waitLong(wait store.Wait, model string) error {
	return longWait{wait, j.conditions(j.random).NextLook(model)}
}

// callBatched begins a call for a provider batch, unless it must first be shown that the task and the model work.
// It then reports that the call is to go live, or waits a moment for another call that does.
func (j *job) callBatched(c *call) (goLive bool, err error) {
	c.model = j.exec.models[c.step.Model]
	verdict, err := j.sample()
	switch {
	case err != nil:
		return false, err
	case verdict == extract.SampleHasRoom:
		c.step.Batched = false
		return true, nil
	case verdict != extract.SamplePassed:
		return false, j.wait(extract.Wait{Blocking: true})
	}

	dialect := c.model.gate.Dialect(gateCall(&c.step, 0))
	// A budget could not hold what a provider batch costs beyond its worst case, so live replies must first show that.
	if j.batch.task.config.Budget.Valid && !c.model.worstCases.observed.Load().Tried {
		c.step.Batched = false
	}
	if c.step.Batched {
		if c.step.Batched, err = j.takesForm(c, dialect); err != nil {
			return false, err
		}
	}
	if !c.step.Batched {
		if c.endProbe = c.model.proof.beginProbe(); c.endProbe != nil {
			return true, nil
		}
		return false, j.wait(extract.Wait{Blocking: true})
	}

	if j.exec.stages.fetching.Err() != nil {
		return false, errStopping
	}
	c.inputTokens = c.step.InputTokens()
	if err := j.book(c, dialect); err != nil {
		return false, j.notBooked(c, err)
	}
	if c.step.Purpose == extract.First {
		j.batch.batching.Store(true)
	}
	j.history = j.history.With(c.completion.Attempt)
	return false, nil
}

// isNeedlessLive reports whether a live call's wait at the gate has changed
// matters: a provider batch has answered it, or there is now time for one.
func (j *job) isNeedlessLive(c *call) (bool, error) {
	if c.step.Rival != 0 {
		return j.refreshBatched()
	}
	if c.isProof || c.step.Purpose == extract.HealthCheck {
		return false, nil
	}
	err := j.refreshDeadline()
	next, _ := j.next().(extract.CallModel)
	return next.Batched, err
}

// refreshBatched takes over what the ledger has learnt of the job's batched attempts and their rivals.
func (j *job) refreshBatched() (changed bool, err error) {
	if err := j.saveReply(); err != nil {
		return false, err
	}
	stored, err := j.exec.ledger.Attempts(j.exec.stages.writing, j.stored)
	for _, a := range stored {
		i := slices.IndexFunc(j.history.Attempts, func(known extract.Attempt) bool { return known.N == a.N })
		if i < 0 {
			continue
		}
		known := &j.history.Attempts[i]
		hasMovedOn := known.Batched && known.Outcome == extract.Running && (a.Outcome != extract.Running || a.Overdue != known.Overdue)
		if hasMovedOn || a.Outcome == extract.Late && known.Outcome != extract.Late {
			j.history, changed = j.history.With(a), true
		}
	}
	if j.refreshedAt = time.Now(); changed {
		err = errors.Join(err, j.exec.compute.do(func() { j.history.Attempts = extract.Restore(j.task, j.stored.Document, j.history.Attempts) }))
	}
	return changed, err
}

// refreshDeadline reads the job's deadline again, since a command can move it at any time.
func (j *job) refreshDeadline() error {
	if !j.usesBatches {
		return nil
	}
	within, err := j.batch.finishWithin.get(func() (time.Duration, error) {
		return j.exec.ledger.FinishWithin(j.exec.stages.writing, j.stored.Batch)
	})
	j.finishWithin.Store(int64(within))
	return err
}

// deadline is zero for a job that has none.
func (j *job) deadline() time.Time {
	if within := j.finishWithin.Load(); within > 0 {
		return j.stored.Start.Add(time.Duration(within))
	}
	return time.Time{}
}

// recent keeps a value from the ledger for one poll. It is safe for concurrent use.
type recent[T any] struct {
	mu     sync.Mutex
	value  T
	readAt time.Time
}

func (r *recent[T]) get(read func() (T, error)) (value T, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.readAt) > pollEvery {
		if r.value, err = read(); err == nil {
			r.readAt = time.Now()
		}
	}
	return r.value, err
}
