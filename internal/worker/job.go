package worker

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"winnow/internal/config"
	"winnow/internal/extract"
	"winnow/internal/store"
	"winnow/internal/task"
	"winnow/internal/telemetry"
)

// errParked says that a job's batch may not go on for now.
var errParked = errors.New("the job's batch is parked")

// job is one claimed document on its way to an outcome.
type job struct {
	exec   *executor
	batch  *activeBatch
	stored *store.Job
	// task is the worker's policy with the job's own version.
	task task.Task
	// usesBatches is [task.Policy.UsesBatches].
	usesBatches bool

	// finishWithin is the batch's, as a [time.Duration].
	finishWithin atomic.Int64
	// failing says that one of the calls in flight has brought no answer. No other starts until all have been collected.
	failing atomic.Bool

	// The rest belongs to the job's own goroutine.
	trace   *telemetry.Job
	history extract.History
	random  float64
	// refreshedAt is when the batched attempts were last read.
	refreshedAt time.Time
	// unsaved is the latest reply, held for a moment in case the job's end can share its commit.
	unsaved *store.Completion
	// inFlight counts the calls that run in goroutines of their own. Each arrives on finished.
	inFlight int
	finished chan *call
}

// abandon releases a job whose steps ended with an error. Unless the job itself is at
// fault, it stays pending for any worker to take, and the error is returned.
func (j *job) abandon(err error) error {
	for j.inFlight > 0 { // these calls are paid for, so their replies are stored first
		if failed := j.collect(<-j.finished); failed != nil {
			err = errors.Join(err, failed)
		}
	}
	if wait, ok := err.(longWait); ok { //nolint:errorlint // not if it is joined with another error
		return j.shelve(&extract.Shelve{Until: wait.until}, &wait.Wait)
	}
	if p, ok := errors.AsType[panicError](err); ok {
		j.batch.log.Error("a job panicked", "job", j.stored.Number, "panic", p.Error(), "stack", string(p.stack))
		return j.end(new(extract.Reject(extract.Internal, "a fault in Winnow: "+p.Error())))
	}
	if !store.IsDataError(err) {
		err = errors.Join(err, j.release(store.Release{}))
	}
	if store.IsDataError(err) {
		return j.end(new(extract.Reject(extract.Internal, "the database refused this job's data: "+err.Error())))
	}
	return err
}

// takeSteps returns when the job is released, or cannot go on in this worker.
func (j *job) takeSteps() (err error) {
	defer recoverAsError(&err)
	end, err := j.load()
	if end != nil && err == nil {
		return j.commitEnd(end, nil)
	}
	if j.stored.IsFile { // its message is no guide to its size
		defer j.exec.memory.hold(&j.stored.Document)()
	}
	for err == nil {
		if err := j.refreshDeadline(); err != nil {
			return err
		}
		var next extract.Step
		if err := j.exec.compute.do(func() { next = j.next() }); err != nil {
			return err
		}
		switch step := next.(type) { // these release the job, so the unsaved reply can share their commit
		case extract.End:
			return j.end(&step)
		case extract.Shelve:
			return j.shelve(&step, nil)
		case extract.Park:
			return errParked
		}
		if err := j.saveReply(); err != nil { // any other step can take long
			return err
		}
		switch step := next.(type) {
		case extract.AwaitPerson:
			return j.awaitPerson(&step.Event)
		case extract.Wait:
			err = j.wait(step)
		case extract.CallModel:
			err = j.callModel(&call{step: step})
		case extract.AwaitCalls:
			err = j.awaitCalls(step)
		case extract.CallTool:
			err = j.callTool(&step.Event)
		case extract.LookUpExact:
			err = j.lookUpExact(step)
		case extract.LookUpSimilar:
			err = j.lookUpSimilar(step)
		case extract.LookUpExamples:
			err = j.lookUpExamples()
		}
		if err == nil {
			err = j.collectFinished()
		}
	}
	return err
}

// load readies the job's task, document and history. It returns the end of a file that is not converted.
func (j *job) load() (*extract.End, error) {
	if err := j.loadTask(); err != nil {
		return nil, err
	}
	if j.stored.NeedsConverting(j.convertOptions().Draws()) {
		if end, err := j.convert(); end != nil || err != nil {
			return end, err
		}
	}
	j.stored.Document = j.task.Version.Divide(j.stored.Document)
	j.history = j.stored.History
	j.history.Attempts = extract.Restore(j.task, j.stored.Document, j.stored.Attempts)
	return nil, j.restoreExamples()
}

// loadTask finds the job's version, and the policy to run it with.
func (j *job) loadTask() (err error) {
	own := &j.batch.task.config
	j.task.Policy = own.Policy
	if name := j.stored.ReplayModel; name != "" {
		m := j.exec.models[name]
		if m == nil {
			return fmt.Errorf("it is being replayed to the model %s, which this worker's config lacks, or has no key for", name)
		}
		j.task.Policy = own.Policy.WithOnlyModel(m.limits)
	}
	j.usesBatches = j.task.Policy.UsesBatches()
	if j.task.Version, err = j.exec.ledger.Version(j.exec.stages.writing, j.stored.Version); err != nil {
		return err
	}
	if j.task.Version.Verify && own.Checker == nil {
		return errors.New("it was begun under a version of the task that has verify, and this worker's config has no checker")
	}
	return nil
}

func (j *job) next() extract.Step {
	return extract.Next(j.task, j.stored.Document, j.history, j.conditions(j.random))
}

func (j *job) conditions(random float64) extract.Conditions {
	lead := func(model string) time.Duration { return j.exec.deadlines.lead(j.stored.Batch, model) }
	return extract.Conditions{
		Now: time.Now(), Random: random, Batch: j.batch.state(), Deadline: j.deadline(), Scorer: j.scorer(),
		Models: j.exec.models.health(j.task.Policy.AllModelNames(), lead), Unavailable: j.batch.task.services.unavailable(),
	}
}

// wait sleeps for part of a wait, so that a change in the batch or a model is soon noticed.
func (j *job) wait(step extract.Wait) error {
	if !step.Blocking {
		defer j.batch.lendPlace()()
	}
	if !sleep(j.exec.stages.fetching, nextPoll(step.Until), nil) {
		return errStopping
	}
	if time.Since(j.refreshedAt) < refreshBatchedEvery || j.history.WithProvider() == nil {
		return nil
	}
	_, err := j.refreshBatched()
	return err
}

func (j *job) shelve(step *extract.Shelve, wait *store.Wait) error {
	return j.release(store.Release{Shelve: step, Wait: wait, Awaited: j.history.WithProvider()})
}

func (j *job) end(end *extract.End) error {
	models := j.batch.task.identities
	if j.stored.ReplayModel == "" { // a replay's model stands for the task's
		lead, readers := config.SplitIdentities(models)
		models = append(j.history.DecidingModels(lead), readers...)
	}
	return j.commitEnd(end, models)
}

// commitEnd stores the job's outcome, with the models that decided it.
func (j *job) commitEnd(end *extract.End, models []string) error {
	if err := j.release(store.Release{End: end, Models: models}); err != nil {
		return err
	}
	j.trace.Ended(*end)
	if end.Status == extract.Succeeded && j.batch.fallbacks.add(end.Fallback) {
		j.batch.log.Warn("many records are coming from fallback models; see the first model's attempts")
	}
	return nil
}

// release gives up the job's claim, and stores its unsaved reply in the same commit.
func (j *job) release(release store.Release) error {
	last := j.unsaved
	if j.unsaved = nil; last != nil {
		defer notify(j.batch.budgetFreed)
	}
	return j.exec.ledger.ReleaseJob(j.exec.stages.writing, j.stored, release, last)
}

// saveReply stores the unsaved reply, if there is one.
func (j *job) saveReply() error {
	last := j.unsaved
	if j.unsaved = nil; last == nil {
		return nil
	}
	return j.complete(last)
}

func (j *job) complete(c *store.Completion) error {
	defer notify(j.batch.budgetFreed)
	return j.exec.ledger.CompleteAttempt(j.exec.stages.writing, c)
}
