package app

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"winnow/internal/store"
)

// Background carries out replays and answered jobs after the request that began them has returned.
// It is for a long-lived front end, which has called [Project.Connect] before it asks for any.
type Background struct {
	project     *Project
	stop, abort context.Context
	running     sync.WaitGroup

	mu      sync.Mutex
	replays []*ReplayState
	// answers counts, for each batch that has a worker, the answers that have arrived since it started.
	answers map[Address]int
	// troubles says, by batch, why the last try to go on with its answered jobs failed.
	troubles map[Address]string
}

// ReplayState is how a replay in the background stands.
type ReplayState struct {
	address Address
	Plan    ReplayPlan
	// Summary is nil while the replay runs.
	Summary *RunSummary
	// Trouble says why it waits, or why it ended early.
	Trouble string
}

// NewBackground returns a Background that works until stop ends.
func (p *Project) NewBackground(stop, abort context.Context) *Background {
	return &Background{project: p, stop: stop, abort: abort, answers: map[Address]int{}, troubles: map[Address]string{}}
}

// Wait returns when all work has ended. stop must have ended first.
func (b *Background) Wait() {
	b.locked(func() {}) // a start that came before the stop has then added its work
	b.running.Wait()
}

// PlanReplay says what [Background.Replay] would do, and changes nothing.
func (b *Background) PlanReplay(ctx context.Context, address Address, replay Replay) (ReplayPlan, error) {
	replay.DryRun = true
	run, err := b.openRun(address, replay)
	if err != nil {
		return ReplayPlan{}, err
	}
	return run.PlanReplay(ctx)
}

// Replay starts a replay. It returns once the free records are stored and the other jobs are due.
func (b *Background) Replay(address Address, replay Replay) error {
	run, err := b.openRun(address, replay)
	if err != nil {
		return err
	}
	state, begun := &ReplayState{address: address}, make(chan error, 2)
	run.Progress = func(p Progress) { b.locked(func() { state.Trouble = p.Parked }) }
	announce := func(plan ReplayPlan) {
		state.Plan = plan
		b.locked(func() {
			isOver := func(s *ReplayState) bool { return s.address == address && s.Summary != nil }
			b.replays = append(slices.DeleteFunc(b.replays, isOver), state)
		})
		begun <- nil
	}
	err = b.start(func() {
		summary, err := run.Replay(b.stop, b.abort, announce)
		begun <- err
		b.locked(func() {
			state.Summary, state.Trouble = &summary, ""
			if err := cmp.Or(err, summary.Unfinished); err != nil {
				state.Trouble = err.Error()
			}
		})
	})
	if err != nil {
		return err
	}
	return <-begun
}

// Replays lists a batch's running replays, and those that have ended since the last one began.
// One that stopped early is forgotten once the batch has nothing left to do, since others have then finished its work.
func (b *Background) Replays(batch BatchSummary) (states []ReplayState) {
	address := AddressOf(batch)
	b.locked(func() {
		if batch.Queued+batch.Open == 0 {
			hasStopped := func(s *ReplayState) bool { return s.address == address && s.Summary != nil && s.Trouble != "" }
			b.replays = slices.DeleteFunc(b.replays, hasStopped)
		}
		for _, state := range b.replays {
			if state.address == address {
				states = append(states, *state)
			}
		}
	})
	return states
}

// Continue works on the jobs that answers have made due. A batch has one such worker,
// however many answers arrive. If it cannot start, the jobs are left to other workers, and [Background.Trouble] says why.
func (b *Background) Continue(address Address) {
	if _, err := b.openRun(address, Replay{}); b.noteTrouble(address, err) { // now, so that the next page can tell
		return
	}
	var arrived int
	b.locked(func() {
		b.answers[address]++
		arrived = b.answers[address]
	})
	if arrived > 1 {
		return
	}
	_ = b.start(func() { // after the stop, the jobs stay due
		for handled := 0; handled < arrived; {
			handled = arrived
			b.continueOnce(address)
			b.locked(func() {
				if arrived = b.answers[address]; arrived == handled {
					delete(b.answers, address)
				}
			})
		}
	})
}

func (b *Background) continueOnce(address Address) {
	run, err := b.openRun(address, Replay{})
	if err == nil {
		run.Progress = func(p Progress) { b.locked(func() { b.troubles[address] = p.Parked }) }
		_, err = run.Continue(b.stop, b.abort, nil)
	}
	if b.stop.Err() == nil {
		b.noteTrouble(address, err)
	}
}

func (b *Background) noteTrouble(address Address, err error) (isTrouble bool) {
	var why string
	if err != nil {
		why = err.Error()
		b.project.settings.Log.Info("an answered document is left to a worker", "why", err)
	}
	b.locked(func() { b.troubles[address] = why })
	return err != nil
}

// Trouble says why this process does not go on with a batch's answered jobs. It is empty if nothing is known against that.
func (b *Background) Trouble(address Address) (why string) {
	b.locked(func() { why = b.troubles[address] })
	return why
}

// IsHalted reports whether no worker takes a batch's jobs until somebody resumes it.
func IsHalted(batch BatchSummary) bool { return batch.State != store.Active }

func (b *Background) openRun(address Address, replay Replay) (*Run, error) {
	if b.project.queue == nil {
		return nil, Invalidf("a replay needs the queue: start `winnow review` with --nats-url too")
	}
	return b.project.OpenRun(b.stop, address, replay)
}

func (b *Background) start(work func()) (err error) {
	b.locked(func() { // so that nothing is added once Wait has begun
		if err = context.Cause(b.stop); err == nil {
			b.running.Go(work)
		}
	})
	return err
}

func (b *Background) locked(do func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	do()
}
