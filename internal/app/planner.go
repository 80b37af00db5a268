package app

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	planPatience = 600 * time.Millisecond
	// planIdle is how long a plan is worked on, or kept, after anyone last asked for it.
	planIdle   = 15 * time.Second
	keptStarts = 64
)

var errPlanChanged = errors.New("the task or its rejects have changed since the plan was made")

// Planner plans and starts replays for callers that cannot wait, since both read every stored reply of the rejects.
type Planner struct {
	background *Background
	patience   time.Duration
	// plans holds a *pendingPlan for each token.
	plans sync.Map
	// starts holds a *pendingStart for each token.
	starts *lru.Cache[string, *pendingStart]
}

// PlanRequest asks for the plan to replay a list of rejects.
type PlanRequest struct {
	Address Address
	Filter  ListFilter
	// Model, if set, takes the place of the task's models.
	Model string
}

// Consent is what a person has agreed to: the free records alone, or a plan with this Version and number of Paid jobs.
type Consent struct {
	FreeOnly bool
	Version  string
	Paid     int64
}

// covers allows for the few rejects that a batch which is still running may have added.
func (c Consent) covers(plan ReplayPlan) bool {
	return plan.Version == c.Version && plan.Paid <= c.Paid+c.Paid/20
}

func (r PlanRequest) replay() Replay { return Replay{Selection: r.Filter.Selection(), Model: r.Model} }

type pendingPlan struct {
	request PlanRequest
	idle    *time.Timer
	done    chan struct{}
	plan    ReplayPlan
	err     error
}

// NewPlanner returns a Planner whose work ends with that of the Background.
func (b *Background) NewPlanner() *Planner {
	starts, _ := lru.New[string, *pendingStart](keptStarts) // the size is positive
	return &Planner{background: b, patience: planPatience, starts: starts}
}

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
		pending.plan, pending.err = p.background.PlanReplay(ctx, request.Address, request.replay())
	})
}

type pendingStart struct {
	done chan struct{}
	err  error
}

// Start begins a replay, which goes on whether or not anyone asks [Planner.Started] about its token.
func (p *Planner) Start(request PlanRequest, agreed Consent) (token string, err error) {
	token, pending := rand.Text(), &pendingStart{done: make(chan struct{})}
	p.starts.Add(token, pending)
	return token, p.background.start(func() {
		defer close(pending.done)
		pending.err = p.startIfAgreed(request, agreed)
	})
}

func (p *Planner) startIfAgreed(request PlanRequest, agreed Consent) error {
	replay := request.replay()
	if replay.FreeOnly = agreed.FreeOnly; !replay.FreeOnly {
		plan, err := p.background.PlanReplay(p.background.stop, request.Address, replay)
		if err != nil {
			return err
		} else if !agreed.covers(plan) {
			return errPlanChanged
		}
	}
	return p.background.Replay(request.Address, replay)
}

// Started waits a moment for a start to be over, and says why it failed if it did. Of an unknown token it knows no failure.
func (p *Planner) Started(token string) (isOver bool, failure error) {
	pending, ok := p.starts.Get(token)
	if !ok {
		return true, nil
	}
	select {
	case <-pending.done:
		return true, pending.err
	case <-time.After(p.patience):
		return false, nil
	}
}
