package worker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"winnow/internal/config"
	"winnow/internal/llm"
	"winnow/internal/llm/provider"
	"winnow/internal/providerbatch"
	"winnow/internal/store"
)

// maxSpools and maxCollects bound the steps that hold a database connection, or many documents, for long.
const (
	maxSpools   = 2
	maxCollects = 4
)

const lookTimeout = time.Minute

// providerBatches carries out what package providerbatch decides. Its loop reads all that is left to do, and gives a
// goroutine to each provider batch and each backlog that has a step to take, so that a slow one holds up no other.
type providerBatches struct {
	exec   *executor
	ledger *store.Store
	id     store.WorkerID
	tasks  map[string]*servedTask
	scope  store.Scope
	log    *slog.Logger
	// models is keyed by [model.key].
	models map[string]*batchModel
	// isCommand says that the process is no worker. It sends nothing new, and leaves what it lacks the model for to a worker.
	isCommand bool
	// idleEvery is how often it looks while there is nothing to do.
	idleEvery time.Duration

	spools, collects *semaphore.Weighted
	// skew is the database's clock less our own, in nanoseconds.
	skew atomic.Int64
	// stall says why the work in scope cannot go on, and movedAt is when some of it last could.
	stall   atomic.Pointer[Stall]
	movedAt time.Time
	// started is closed when the loop has begun, and poke has it look again.
	started chan struct{}
	poke    chan struct{}

	running sync.WaitGroup
	// gathering keeps the loop from taking a provider batch that has just been gathered for one whose goroutine has gone.
	gathering sync.Mutex
	// busy holds the ids of the provider batches, and the backlogKeys, that have a goroutine.
	// The value is a context.CancelFunc that ends its upload.
	busy sync.Map
}

// batchModel is a model with its provider's batch API.
type batchModel struct {
	*model
	config config.Model
	// api is nil if the provider has none. The config need not ask for it.
	api llm.BatchAPI
}

func (w *Worker) newProviderBatches() *providerBatches {
	p := &providerBatches{
		ledger: w.ledger, id: w.id, tasks: w.tasks, log: w.options.Log,
		scope: store.Scope{Tasks: slices.Collect(maps.Keys(w.tasks))}, models: map[string]*batchModel{},
		spools: semaphore.NewWeighted(maxSpools), collects: semaphore.NewWeighted(maxCollects),
		started: make(chan struct{}), poke: make(chan struct{}, 1),
	}
	p.idleEvery = unusedEvery
	for _, t := range w.tasks {
		if t.config.Policy.UsesBatches() {
			p.idleEvery = wakeEvery
		}
	}
	if only := w.options.Only; only != nil {
		p.scope.Batch = only.Batch
	}
	for name, m := range w.models {
		p.models[m.key] = &batchModel{m, w.options.Config.Models[name], provider.Batches(m.client.Provider, withStrictDeadline(m.client.HTTP()))}
	}
	p.stall.Store(&Stall{})
	return p
}

// run returns when fetching has ended, and every step that was under way.
func (p *providerBatches) run(exec *executor) {
	p.exec, p.movedAt = exec, time.Now()
	defer p.running.Wait()
	ctx := exec.stages.fetching
	p.report(p.ledger.RetryProviderBatches(ctx, p.scope)) // this worker may have the key or the config that was missing
	close(p.started)
	for ctx.Err() == nil {
		p.schedule(ctx)
		began, every := time.Now(), wakeEvery
		work, err := p.look(ctx)
		if p.report(err); err == nil {
			p.dispatch(work)
		}
		if !work.IsEmpty() {
			every /= 5
		} else if err == nil {
			every = p.idleEvery
		}
		if sleep(ctx, min(10*time.Since(began), 2*time.Second), nil) { // a large backlog takes a while to add up
			sleep(ctx, every, p.poke)
		}
	}
}

func (p *providerBatches) schedule(ctx context.Context) {
	if !p.isCommand {
		ctx, cancel := context.WithTimeout(ctx, lookTimeout)
		defer cancel()
		p.report(p.exec.deadlines.update(ctx))
	}
}

// look reads what is left to do, and sets the clock by it. Any goroutine may call it, even before the loop has begun.
func (p *providerBatches) look(ctx context.Context) (store.ProviderWork, error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	before := time.Now().Round(0)
	work, err := p.ledger.ProviderWork(ctx, p.scope)
	if after := time.Now().Round(0); err == nil && after.Sub(before) < time.Second { // else the process may have been frozen meanwhile
		p.skew.Store(int64(work.Now.Sub(after)))
	}
	return work, err
}

// now is by the database's clock. Unlike Go's monotonic clock, it goes on while the machine sleeps.
func (p *providerBatches) now() time.Time {
	return time.Now().Round(0).Add(time.Duration(p.skew.Load()))
}

func (p *providerBatches) dispatch(work store.ProviderWork) {
	p.gathering.Lock()
	defer p.gathering.Unlock()
	others := p.othersHave(p.exec.stages.fetching)
	for _, b := range work.Batches {
		switch c := p.conditionsOf(b); p.stepOf(b, c, others) {
		case providerbatch.Wait:
			p.watch(b, c, others)
		case providerbatch.MarkOverdue:
			p.start(overdueKey(b.ID), func(context.Context) error { return p.markOverdue(b) })
		default:
			p.start(b.ID, func(uploading context.Context) error { return p.claimAndWork(uploading, b.ID) })
		}
	}
	for _, backlog := range work.Backlogs {
		p.dispatchBacklog(backlog, others)
	}
	p.publish(work)
}

type overdueKey int64

// stepOf is the step that this worker should take for a provider batch.
func (p *providerBatches) stepOf(b *store.ProviderBatch, c providerbatch.Conditions, othersHave func(endpoint string) bool) providerbatch.Step {
	_, isBusy := p.busy.Load(b.ID)
	switch step := providerbatch.Next(&b.Batch, c); {
	case c.Unreachable && step == providerbatch.MarkOverdue && othersHave(b.Endpoint): // they ask the provider first
		return providerbatch.Wait
	case step == providerbatch.MarkOverdue:
		return step
	case isBusy, b.Worker != 0 && b.Worker != p.id:
		return providerbatch.Wait
	default:
		return step
	}
}

// watch ends an upload that is no longer wanted, and says why a provider batch that no worker can take is not moving.
func (p *providerBatches) watch(b *store.ProviderBatch, c providerbatch.Conditions, othersHave func(endpoint string) bool) {
	if endUpload, isBusy := p.busy.Load(b.ID); isBusy && b.State == providerbatch.Preparing && !b.IsWanted(c) {
		endUpload.(context.CancelFunc)()
	}
	if c.Unreachable && !p.isCommand && !b.Stuck && !b.State.HasEnded() && !othersHave(b.Endpoint) {
		reason := providerbatch.NoWorker(b.Model)
		p.logFor(b).Warn("a provider batch cannot go on", "reason", reason)
		p.report(p.ledger.SetStuck(p.exec.stages.fetching, b.ID, reason))
	}
}

// start runs do in a goroutine, unless one is at work on the same key.
func (p *providerBatches) start(key any, do func(uploading context.Context) error) {
	uploading, cancel := context.WithCancel(p.exec.stages.fetching)
	if _, isBusy := p.busy.LoadOrStore(key, cancel); isBusy {
		cancel()
		return
	}
	p.running.Go(func() {
		defer p.busy.Delete(key)
		defer cancel()
		err := func() (err error) {
			defer recoverAsError(&err)
			return do(uploading)
		}()
		if err != nil && p.exec.stages.fetching.Err() == nil {
			p.log.Warn("a step for provider batches failed, and will be tried again", "error", err)
			sleep(p.exec.stages.fetching, 5*time.Second, nil)
		}
	})
}

// othersHave returns a function that reports whether another worker has a model. It asks the ledger once, if at all.
func (p *providerBatches) othersHave(ctx context.Context) func(endpoint string) bool {
	peers := sync.OnceValues(func() ([]store.Peer, error) { return p.ledger.Workers(ctx) })
	return func(endpoint string) bool {
		workers, err := peers()
		return err != nil || slices.ContainsFunc(workers, func(peer store.Peer) bool {
			_, has := reportOf(peer).Models[endpoint]
			return has && peer.ID != p.id
		})
	}
}

// modelOf is nil unless this worker can speak to the provider of a provider batch.
func (p *providerBatches) modelOf(b *store.ProviderBatch) *batchModel {
	if m := p.models[b.Endpoint]; m != nil && m.api != nil && m.client.Provider.Name() == b.Provider {
		return m
	}
	return nil
}

func (p *providerBatches) conditionsOf(b *store.ProviderBatch) providerbatch.Conditions {
	m := p.modelOf(b)
	c := p.conditions(b.Origin, m)
	if m != nil {
		c.LiveIsDown = !b.CancelAt.IsZero() && !p.isCommand && p.exec.models.isOut(&p.tasks[b.Task].config.Policy, b.Model)
		c.KeyCheck = fmt.Sprintf("%.2x", sha256.Sum256([]byte(b.Token+m.config.Endpoint.APIKey)))
	}
	return c
}

func (p *providerBatches) conditions(o store.Origin, m *batchModel) providerbatch.Conditions {
	c := providerbatch.Conditions{Now: p.now(), Poll: providerbatch.DefaultPoll, Unscheduled: p.isCommand, Unreachable: m == nil || m.api == nil}
	switch o.BatchState {
	case store.Active:
		c.Demand = providerbatch.Proceed
	case store.Paused:
		c.Demand = providerbatch.Pause
	case store.Cancelled:
		c.Demand = providerbatch.Stop
	default:
		c.Demand = providerbatch.SendNothing
	}
	if !c.Unreachable {
		c.Terms, c.IsLocal, c.Lead = m.api.Terms(), m.config.IsLocal(), p.exec.deadlines.plan(o.BatchID, o.Model).SendLead
		if m.config.Batch != nil {
			c.Poll = providerbatch.Poll(m.config.Batch.Poll)
		}
	}
	return c
}

func (p *providerBatches) markOverdue(b *store.ProviderBatch) error {
	p.logFor(b).Info("a provider batch has not ended in time, so its documents go live", "requests", b.Requests)
	return p.ledger.SetOverdue(p.exec.stages.fetching, b.ID)
}

func (p *providerBatches) logFor(b *store.ProviderBatch) *slog.Logger {
	return p.log.With("task", b.Task, "batch", b.BatchName, "model", b.Model, "provider_batch", b.ID)
}

// report logs the error of something that the loop does again soon. The store reports an outage itself.
func (p *providerBatches) report(err error) {
	if err != nil && p.exec.stages.fetching.Err() == nil {
		p.log.Debug("looking at the provider batches failed", "error", err)
	}
}
