package worker

import (
	"errors"
	"math/rand/v2"
	"time"

	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/ratelimit"
	"winnow/internal/store"
)

// call is one attempt of a job, from the model's gate to the ledger.
//
// Its parts are large, so they are kept here and not passed by value. That keeps the stacks
// small, of which there is one for every call in flight.
type call struct {
	step  extract.CallModel
	model *model
	// history and random are the job's as they were when the call began.
	history extract.History
	random  float64

	leaveQuarantine func()
	permit          *ratelimit.Permit
	// isProof says that the call is live for the live sample or as a probe, and so whatever the time.
	isProof bool
	// endProbe is set for a call that is live only to show that the model works.
	endProbe func()

	request     llm.Request
	inputTokens int
	booking     store.Request
	response    llm.Response
	completion  store.Completion
	// abandoned says that a shutdown cut the call short, so its attempt is never completed.
	abandoned bool
	err       error
}

// callModel makes one call, or returns nil without one when the job must decide again.
//
// A job's only call is sent from the job's goroutine, and its reply can share the commit of the
// job's end. One of several gets a goroutine, which stores the reply as soon as it has come.
func (j *job) callModel(c *call) error {
	if j.failing.Load() {
		return j.collect(<-j.finished)
	}
	if err := j.exec.models[c.step.Model].refresh(j.exec.stages.writing, j.exec.ledger, c.step.Batched); err != nil {
		return err
	}
	if c.step.Batched || c.step.Probing {
		goLive, err := j.callBatched(c)
		if c.isProof = goLive; !goLive {
			return err
		}
	} else if j.usesBatches && c.step.Purpose == extract.First && !j.stored.Document.Live {
		j.batch.batching.Store(false)
		j.explainShortDeadline(c.step.Model)
	}
	if j.usesBatches {
		j.exec.deadlines.noteLiveCall(j.stored.Batch, c.step.Model)
	}
	if begun, err := j.begin(c); !begun {
		return err
	}
	c.history, c.random = j.history, j.random

	if !c.step.Concurrent {
		if c.err = j.send(c); !c.abandoned {
			j.unsaved = &c.completion
		}
		return j.addToHistory(c)
	}

	if j.finished == nil {
		j.finished = make(chan *call)
	}
	j.history = j.history.With(c.completion.Attempt)
	j.inFlight++
	go func() {
		if c.err = j.send(c); !c.abandoned {
			c.err = errors.Join(c.err, j.complete(&c.completion))
		}
		j.finished <- c
	}()
	return nil
}

// send makes the call and fills in its completion. Of the job it changes only failing, so any goroutine may run it.
func (j *job) send(c *call) (err error) {
	defer c.leave()
	defer recoverAsError(&err)

	a := &c.completion.Attempt
	a.Outcome = extract.Interrupted // this stands if there is a panic, and the reply and its cost are stored all the same
	c.response = c.model.call(j.exec.stages.calling, &c.request)
	a.Duration, a.Reply = time.Since(a.Started), c.response.Reply
	if c.abandoned = c.response.Failure != nil && j.exec.stages.calling.Err() != nil; c.abandoned {
		return errStopping
	}
	c.bill()
	return errors.Join(c.model.learn(j.exec.stages.writing, j.exec.ledger, c.model.price, &c.request, &c.response), j.assess(c))
}

func (c *call) bill() {
	c.completion.SetBill(c.model.price.Bill(c.inputTokens, c.response), c.booking.Ceiling)
}

// assess ends the call at the model's gate, and gives its attempt an outcome.
func (j *job) assess(c *call) error {
	a, response := &c.completion.Attempt, extract.Reclassify(j.task, c.step, c.response)
	if a.Purpose == extract.HealthCheck {
		*a = extract.AssessHealthCheck(*a, c.permit.FinishCheck(response))
		return nil
	}
	if c.step.Concurrent && mayBeOutage(response) {
		c.permit.Repeat = j.failing.Swap(true)
	}
	a.Isolated = c.permit.Finish(response)
	if c.model.limits.Batches {
		j.noteProof(c, &response)
	}

	var needsConfirmation bool
	err := j.exec.compute.do(func() {
		doc := j.stored.Document
		*a = extract.Assess(j.task, doc, c.history.Attempts, *a, response)
		needsConfirmation = a.Outcome != extract.Accepted &&
			extract.NeedsConfirmation(j.task, doc, c.history, *a, response, j.conditions(c.random))
	})
	if needsConfirmation {
		defer j.batch.lendPlace()() // only other documents can show whether the endpoint is at fault
		if a.Isolated = c.permit.Confirm(j.exec.stages.calling, response); !a.Isolated {
			*a = a.AsUnconfirmed(response)
		}
	}
	return err
}

// mayBeOutage reports whether a response is one that either the document or a broken endpoint could cause.
func mayBeOutage(r llm.Response) bool {
	return r.IsNonAnswer() || r.Failure != nil && r.Failure.Class != llm.RateLimited && r.Failure.Class != llm.UnsupportedParameter
}

// leave gives back whatever the call still holds of the gate and the quarantine.
func (c *call) leave() {
	if c.permit != nil {
		c.permit.Cancel()
	}
	if c.leaveQuarantine != nil {
		c.leaveQuarantine()
		c.leaveQuarantine = nil
	}
	if c.endProbe != nil {
		c.endProbe()
	}
}

func (j *job) addToHistory(c *call) error {
	j.history, j.random = j.history.With(c.completion.Attempt), rand.Float64()
	j.trace.Called(c.model.traced(&c.completion, &c.response))
	if c.step.Rival != 0 && c.err == nil { // the ledger says which of the two answers stands
		_, c.err = j.refreshBatched()
	}
	return c.err
}

// collect takes over a call that has finished in its own goroutine.
func (j *job) collect(c *call) error {
	if j.inFlight--; j.inFlight == 0 {
		j.failing.Store(false)
	}
	return j.addToHistory(c)
}

// collectFinished collects the calls that have finished so far, without waiting for the others.
func (j *job) collectFinished() (err error) {
	for err == nil {
		select {
		case c := <-j.finished:
			err = j.collect(c)
		default:
			return nil
		}
	}
	return err
}

// awaitCalls waits for a call to finish, or until it is time to decide again. A worker that is stopping waits too.
func (j *job) awaitCalls(step extract.AwaitCalls) error {
	if j.inFlight == 0 {
		return store.ErrBusy // another process has the running attempt, and a later claim will see how it ended
	}
	select {
	case c := <-j.finished:
		return j.collect(c)
	case <-time.After(nextPoll(step.Until)):
		return nil
	}
}
