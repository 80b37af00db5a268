package web

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"winnow/internal/app"
	"winnow/internal/jobs"
	"winnow/internal/store/report"
)

// replays carries out the page's replays. Each has a worker of its own, as
// `winnow replay` does, and outlives the request that began it.
type replays struct {
	stop, abort context.Context
	running     sync.WaitGroup

	mu     sync.Mutex
	states []*replayState
}

// replayState is how a replay stands.
type replayState struct {
	address jobs.Address
	Plan    app.ReplayPlan
	// Statement is nil while the replay runs.
	Statement *app.Statement
	// Trouble says why it waits, or why it ended early.
	Trouble string
}

// start returns once the free records are stored and the other jobs are due.
func (rs *replays) start(run app.Run, replay app.Replay, release func()) error {
	state, begun := &replayState{address: run.Address}, make(chan error, 2)
	run.Print = func(report.Outcome) error { return nil }
	run.Progress = func(p app.Progress) { rs.update(func() { state.Trouble = p.Parked }) }

	err := rs.inBackground(release, func() {
		statement, err := run.Replay(rs.stop, rs.abort, replay, true, func(plan app.ReplayPlan) {
			state.Plan = plan
			rs.add(state)
			begun <- nil
		})
		begun <- err
		rs.update(func() {
			state.Statement, state.Trouble = &statement, ""
			if err := cmp.Or(err, statement.Unfinished); err != nil {
				state.Trouble = err.Error()
			}
		})
	})
	if err != nil {
		return err
	}
	return <-begun
}

// carryOn works on the jobs that answers have made due. If it cannot, they are left to workers.
func (rs *replays) carryOn(run app.Run, release func()) error {
	run.Progress = func(app.Progress) {}
	return rs.inBackground(release, func() {
		if _, err := run.Continue(rs.stop, rs.abort, nil); err != nil && rs.stop.Err() == nil {
			run.Worker.Log.Error("cannot go on with an answered document", "error", err)
		}
	})
}

func (rs *replays) inBackground(release, work func()) error {
	rs.mu.Lock() // nothing is added once wait has begun
	defer rs.mu.Unlock()
	if err := context.Cause(rs.stop); err != nil {
		release()
		return err
	}
	rs.running.Go(func() {
		defer release()
		work()
	})
	return nil
}

func (rs *replays) update(change func()) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	change()
}

// add puts a replay in the place of its batch's finished ones.
func (rs *replays) add(state *replayState) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.states = slices.DeleteFunc(rs.states, func(s *replayState) bool { return s.address == state.address && s.Statement != nil })
	rs.states = append(rs.states, state)
}

func (rs *replays) of(address jobs.Address) []replayState {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	var states []replayState
	for _, state := range rs.states {
		if state.address == address {
			states = append(states, *state)
		}
	}
	return states
}

// wait returns when every replay has ended. stop must have ended first.
func (rs *replays) wait() {
	rs.update(func() {}) // lets a start that came before the stop add its replay
	rs.running.Wait()
}
