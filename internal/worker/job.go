package worker

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"winnow/internal/extract"
	"winnow/internal/jobs"
	"winnow/internal/store"
	"winnow/internal/task"
	"winnow/internal/telemetry"
)

// job is one claimed document on its way to an outcome.
type job struct {
	*feed
	stored *store.Job
	// task is the worker's policy with the job's own version.
	task    task.Task
	history extract.History
	random  float64
	// unsaved is the latest answer, held for a moment in case the job's end can share its commit.
	unsaved *store.Answer
	watch   *telemetry.Job
}

// runJob takes a claimed job as far as it can go. One with a fault is rejected unread.
func (f *feed) runJob(d *jobs.Delivery, stored *store.Job, fault *jobs.Fault) error {
	j := &job{feed: f, stored: stored, random: rand.Float64()}
	j.watch = f.Telemetry.StartJob(f.address.Task, f.address.Batch, stored.Number, d.Header)
	defer j.watch.Close()
	if fault != nil {
		return j.endUnder(nil, extract.Reject(extract.Reason(fault.Reason), fault.Message))
	}
	return j.run()
}

// run takes steps until the job is out of this worker's hands. It returns nil if
// the job has ended, is shelved, or waits for a person.
func (j *job) run() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			stack := debug.Stack()
			if p, ok := cause.(readerPanic); ok {
				stack = p.stack
			}
			j.log.Error("a job panicked", "job", j.stored.Number, "panic", fmt.Sprint(cause), "stack", string(stack))
			err = j.end(extract.Reject(extract.Internal, fmt.Sprint("a fault in Winnow: ", cause)))
		}
	}()

	if j.task, err = j.findTask(); err != nil {
		return errors.Join(err, j.record(&store.Release{}))
	}
	j.stored.Document = j.task.Version.Divide(j.stored.Document)
	j.history = j.stored.History
	j.history.Attempts = extract.Restore(j.task, j.stored.Document, j.stored.Attempts)

	err = j.takeSteps()
	if store.IsDataError(err) {
		return j.end(extract.Reject(extract.Internal, "the database refused this job's data: "+err.Error()))
	}
	return err
}

func (j *job) findTask() (task.Task, error) {
	policy := j.feed.task.Policy
	if name := j.stored.ReplayModel; name != "" {
		if j.models[name] == nil {
			return task.Task{}, fmt.Errorf("it is being replayed to the model %s, which this worker's config lacks, or has no key for", name)
		}
		policy = policy.WithOnlyModel(j.Config.Models[name].Limits)
	}
	version, err := j.versions.get(j.stages.writing, j.stored.Version)
	if err == nil && version.Verify && j.feed.task.Checker == nil {
		err = errors.New("it was begun under a version of the task that has verify, and this worker's config has no checker")
	}
	return task.Task{Version: version, Policy: policy}, err
}

func (j *job) takeSteps() error {
	for {
		var err error
		switch step := extract.Next(j.task, j.stored.Document, j.history, j.conditions()).(type) {
		case extract.End:
			return j.end(step)
		case extract.Shelve:
			return j.record(&store.Release{Shelve: &step})
		case extract.AwaitPerson:
			return j.await(step.Event)
		case extract.Park:
			return j.giveBack()
		case extract.Wait:
			err = j.wait(step)
		case extract.CallModel:
			err = j.ask(step)
		case extract.CallTool:
			err = j.invoke(step.Event)
		case extract.LookUpExact:
			err = j.lookUp(step)
		case extract.LookUpSimilar:
			err = j.recall(step)
		}
		if errors.Is(err, errStopping) {
			return j.giveBack()
		} else if err != nil {
			return err
		}
	}
}

// errStopping says that a step was cut short because the worker is stopping.
var errStopping = errors.New("the worker is stopping")

func (j *job) conditions() extract.Conditions {
	now := extract.Conditions{Now: time.Now(), Random: j.random, Batch: j.batchState(), Models: map[string]extract.Health{}}
	for _, name := range j.task.Policy.AllModelNames() {
		status := j.models[name].gate.Status()
		now.Models[name] = extract.Health{Down: status.Down, Until: status.Until, MaxIsolatedFailures: status.Patience}
	}
	now.Unavailable = j.services.unavailable(j.address.Task)
	return now
}

// wait sleeps for part of a wait, so that a change in the batch or a model is soon noticed.
func (j *job) wait(step extract.Wait) error {
	if err := j.record(nil); err != nil {
		return err
	}
	if !step.Blocking {
		defer j.makeRoom()()
	}
	pause := lookEvery
	if !step.Until.IsZero() {
		pause = min(pause, time.Until(step.Until))
	}
	if !sleep(j.stages.fetching, pause, nil) {
		return errStopping
	}
	return nil
}

// makeRoom leaves the job's place in the window to another, until it is taken back.
func (j *job) makeRoom() (takeBack func()) {
	j.sleepers.Add(1)
	nudge(j.roomMade)
	return func() { j.sleepers.Add(-1) }
}

func (j *job) end(end extract.End) error {
	models := j.Config.Identities(j.feed.task)
	if j.stored.ReplayModel == "" { // a replay's model stands for the task's
		models = j.history.DecidingModels(models)
	}
	return j.endUnder(models, end)
}

// endUnder commits the job's end, with the models that had a bearing on it.
func (j *job) endUnder(models []string, end extract.End) error {
	if err := j.record(&store.Release{End: &end, Models: models}); err != nil {
		return err
	}
	j.watch.Ended(end)
	if end.Status == extract.Succeeded && j.fallbacks.add(end.Fallback) {
		j.log.Warn("many records are coming from fallback models; see the first model's attempts")
	}
	return nil
}

func (j *job) giveBack() error {
	if err := j.record(&store.Release{}); err != nil {
		return err
	}
	return errGivenBack
}

// record commits the unsaved answer, if there is one, and the release, if one is given.
func (j *job) record(release *store.Release) error {
	answer := j.unsaved
	if answer == nil && release == nil {
		return nil
	}
	j.unsaved = nil
	if answer != nil {
		defer nudge(j.budgetFreed)
	}
	return j.ledger.Record(j.stages.writing, j.stored, answer, release)
}
