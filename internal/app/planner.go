package app

import (
	"context"
	"crypto/rand"
	"sync"
	"time"
)

const (
	planPatience = 600 * time.Millisecond
	// planIdle is how long a plan is worked on, or kept, after anyone last asked for it.
	planIdle = 15 * time.Second
)

// Planner plans replays for callers that cannot wait, since a plan reads every stored reply of its rejects.
type Planner struct {
	background *Background
	patience   time.Duration
	// plans holds a *pendingPlan for each token.
	plans sync.Map
}

// PlanRequest asks for the plan to replay a list of rejects.
type PlanRequest struct {
	Address Address
	Filter  ListFilter
	// Model, if set, takes the place of the task's models.
	Model string
}

// Replay is the replay that the request is about.
func (r PlanRequest) Replay() Replay { return Replay{Selection: r.Filter.Selection(), Model: r.Model} }

type pendingPlan struct {
	request PlanRequest
	idle    *time.Timer
	done    chan struct{}
	plan    ReplayPlan
	err     error
}

// NewPlanner returns a Planner whose work ends with that of the Background.
func (b *Background) NewPlanner() *Planner { return &Planner{background: b, patience: planPatience} }

// Plan waits a moment for a plan. If that is not ready, it returns a token with which to ask again.
func (p *Planner) Plan(request PlanRequest, token string) (plan ReplayPlan, askAgain string, err error) {
	kept, _ := p.plans.Load(token)
	pending, ok := kept.(*pendingPlan)
	if !ok || pending.request != request || !pending.idle.Reset(planIdle) {
		token = rand.Text()
		if pending, err = p.begin(request, token); err != nil {
			return ReplayPlan{}, "", err
		}
	}
	select {
	case <-pending.done:
		return pending.plan, "", pending.err
	case <-time.After(p.patience):
		return ReplayPlan{}, token, nil
	}
}

func (p *Planner) begin(request PlanRequest, token string) (*pendingPlan, error) {
	ctx, cancel := context.WithCancel(p.background.stop)
	pending := &pendingPlan{request: request, done: make(chan struct{})}
	pending.idle = time.AfterFunc(planIdle, func() {
		p.plans.Delete(token)
		cancel()
	})
	p.plans.Store(token, pending)
	return pending, p.background.start(func() {
		defer close(pending.done)
		pending.plan, pending.err = p.background.PlanReplay(ctx, request.Address, request.Replay())
	})
}
