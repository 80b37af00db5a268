package extract

import (
	"slices"
	"time"

	"winnow/internal/lists"
	"winnow/internal/task"
)

// A call goes in a provider batch if its model has them and there is time, and live otherwise. Its
// job is then shelved until the result wakes it. An attempt that is overdue holds its job no longer:
// the call is sent again live, and the ledger marks whichever answer comes second as [Late].

const (
	// safetyNet is when a job that waits to be woken looks for itself.
	safetyNet = 4 * time.Hour
	// lastLook is how long before it must go live such a job looks for the last time.
	lastLook = 10 * time.Minute
	// secondChance is the most extra time that a request needs for a provider batch, after waiting in vain for one.
	secondChance = 40 * time.Minute
)

// chooseTier says how a call is sent. failures are those of the same request to the same model.
//
// Only a live call shows the rate limiter why a request fails, and whose fault that is. So after a failure in a provider
// batch the request goes live, unless another call has been answered since: then it gets one more provider batch.
func (r *reading) chooseTier(call *CallModel, model task.Model, failures []Attempt) {
	if i := slices.IndexFunc(r.attempts, Attempt.isRunning); i >= 0 {
		call.Rival = int32(r.attempts[i].N)
		return
	}
	if !model.Batches {
		return
	}
	notRun := lists.Filter(r.attempts, func(a Attempt) bool { return a.Model == model.Name && a.Outcome == NotRun })
	if !r.now.hasTimeForBatch(model.Name, min(lastOrZero(notRun).Duration, secondChance)) {
		return
	}
	if slices.ContainsFunc(notRun, func(a Attempt) bool { return a.Isolated }) {
		return // no provider batch can hold it
	}
	failures = lists.Filter(failures, func(f Attempt) bool { return !f.CapTooLarge && !r.mayBlameExamples(&f) }) // those change the request
	last, health := lastOrZero(failures), r.now.Models[model.Name]
	switch {
	case len(failures) > 1, len(failures) == 1 && (!last.Batched || last.Outcome == Unconfirmed):
	case health.InDoubt, len(failures) == 1 && !health.AnsweredAt.After(last.ended()):
		call.Probing = true
	default:
		call.Batched = true
	}
}

func (c Conditions) hasTimeForBatch(model string, extra time.Duration) bool {
	return !c.Live && (c.Deadline.IsZero() || c.Now.Add(extra).Before(c.liveAt(model)))
}

func (c Conditions) liveAt(model string) time.Time { return c.Deadline.Add(-c.Models[model].Lead) }

// NextLook is when to decide again for a job that waits for something before its call to a model. It is
// halfway to the time at which that call must go live, since that time moves as more becomes known.
func (c Conditions) NextLook(model string) time.Time {
	wait := safetyNet
	for _, at := range []time.Time{c.liveAt(model), c.Deadline} {
		if left := at.Sub(c.Now); !c.Deadline.IsZero() && left > 0 {
			wait = min(wait, left, max(left/2, lastLook))
		}
	}
	return c.Now.Add(wait)
}

// awaitBatch turns the step of a job that has calls in a provider batch, and none live, into one that does not hold a worker for them.
func (j *job) awaitBatch(step Step) Step {
	if j.now.Batch == BatchCancelled {
		return End{Status: Cancelled} // whatever the provider has answered is stored, for when the batch is resumed
	}
	switch step := step.(type) {
	case CallTool, Shelve, Park:
		return step
	case Wait:
		if step.Blocking || step.Until.IsZero() {
			return step
		}
		return Shelve{Until: step.Until}
	default:
		return Shelve{Until: j.now.Now.Add(safetyNet)}
	}
}

// personHasAnswered reports whether someone has dealt with this document in particular, and so waits for it.
func (h History) personHasAnswered() bool {
	return slices.ContainsFunc(h.Events, func(e Event) bool { return e.By != "" && e.Kind != ResendEvent })
}

// WithProvider lists the attempts that are running in a provider batch, overdue or not.
func (h History) WithProvider() []Attempt {
	return lists.Filter(h.Attempts, func(a Attempt) bool { return a.Batched && a.isRunning() })
}

// isAwaited reports whether an attempt is running, and its job waits for it.
func (a Attempt) isAwaited() bool { return a.isRunning() && !a.Overdue }

func (a Attempt) isRunningLive() bool { return a.isRunning() && !a.Batched }

// timeInCall is what an attempt counts against a limit on time. A provider batch's hours say nothing of the document.
func (a Attempt) timeInCall() time.Duration {
	if a.Batched {
		return 0
	}
	return a.Duration
}
