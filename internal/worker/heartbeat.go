package worker

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"winnow/internal/ratelimit"
	"winnow/internal/store"
)

const (
	beatEvery = 500 * time.Millisecond
	// beatGap keeps urgent heartbeats from crowding out those of other workers.
	beatGap     = 20 * time.Millisecond
	beatTimeout = 5 * time.Second
)

// heartbeat keeps a worker's claims valid, shares out the models' limits with the other workers, and removes dead ones.
type heartbeat struct {
	id     store.WorkerID
	ledger *store.Store
	models modelSet
	// lease is how long the claims hold after a beat.
	lease time.Duration
	// report is the part of every beat's report that does not change.
	report Report
	log    *slog.Logger
	// calibrations is offered each beat's [store.News.Calibrations].
	calibrations chan int64

	liveness *liveness
	cancel   context.CancelFunc
	stopped  sync.WaitGroup
	failing  atomic.Bool

	lastBeat time.Time
	// trustAfter is when the other workers' silence starts to mean something.
	// After a gap in our own beats, they may have been cut off just as we were.
	trustAfter time.Time
}

// start makes the first beat, and reports whether there is no other worker. stop must follow, even after an error.
func (h *heartbeat) start(ctx context.Context) (alone bool, err error) {
	beating, cancel := context.WithCancel(context.WithoutCancel(ctx))
	h.liveness, h.cancel, h.lastBeat = lockLiveness(h.id), cancel, time.Now()
	if err := RemoveDeadWorkers(ctx, h.ledger); err != nil {
		return false, err
	}
	peers, err := h.beat(ctx)
	if err != nil {
		return false, err
	}

	urgent := make(chan struct{}, 1)
	for _, model := range h.models {
		h.stopped.Go(func() { relay(beating, model.gate.SyncNeeded(), urgent) })
	}
	h.stopped.Go(func() { h.keepBeating(beating, urgent) })
	return len(peers) == 0, nil
}

func relay(ctx context.Context, from <-chan struct{}, to chan<- struct{}) {
	for {
		select {
		case <-from:
			notify(to)
		case <-ctx.Done():
			return
		}
	}
}

// stop ends the worker's claims, so that no other has to wait for them to lapse.
func (h *heartbeat) stop() error {
	h.cancel()
	h.stopped.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), finalWriteTimeout)
	defer cancel()
	err := h.ledger.RemoveWorker(ctx, h.id)
	h.liveness.unlock(err == nil)
	return err
}

func (h *heartbeat) keepBeating(ctx context.Context, urgent <-chan struct{}) {
	every := min(beatEvery, h.lease/4)
	for sleep(ctx, beatGap, nil) && sleep(ctx, every-beatGap, urgent) {
		peers, err := h.beat(ctx)
		h.failing.Store(err != nil)
		for _, peer := range peers {
			if peer.Lapsed && time.Now().After(h.trustAfter) || peer.Age > 2*every && isDead(peer.ID) {
				h.log.Warn("a worker is gone; its jobs are free to take", "worker", peer.ID)
				err = errors.Join(err, removeDeadWorker(ctx, h.ledger, peer.ID))
			}
		}
		if err != nil && ctx.Err() == nil {
			h.log.Debug("a heartbeat failed", "error", err)
		}
	}
}

// beat renews the worker's lease, and shares out each model's limits again.
func (h *heartbeat) beat(ctx context.Context) (peers []store.Peer, err error) {
	ctx, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	err = h.ledger.Heartbeat(ctx, h.id, h.lease, func(news store.News) any {
		select {
		case h.calibrations <- news.Calibrations:
		default:
		}
		peers = news.Peers
		return h.syncGates(peers)
	})
	if err != nil {
		return nil, err
	}
	now := time.Now()
	if now.Sub(h.lastBeat) > h.lease/2 {
		h.trustAfter = now.Add(h.lease)
	}
	h.lastBeat = now
	return peers, nil
}

func (h *heartbeat) syncGates(others []store.Peer) Report {
	peers := map[string][]ratelimit.Peer{}
	for _, other := range others {
		for key, r := range reportOf(other).Models {
			peers[key] = append(peers[key], ratelimit.Peer{Report: r, Age: other.Age})
		}
	}
	ours := h.report
	ours.Models = map[string]ratelimit.Report{}
	for _, model := range h.models {
		ours.Models[model.key] = model.gate.Sync(peers[model.key])
	}
	return ours
}

// RemoveDeadWorkers ends the claims of workers that are known to be gone, or whose lease has lapsed.
func RemoveDeadWorkers(ctx context.Context, ledger *store.Store) error {
	workers, err := ledger.Workers(ctx)
	for _, peer := range workers {
		if peer.Lapsed || isDead(peer.ID) {
			err = errors.Join(err, removeDeadWorker(ctx, ledger, peer.ID))
		}
	}
	return err
}

func removeDeadWorker(ctx context.Context, ledger *store.Store, id store.WorkerID) error {
	if err := ledger.RemoveDeadWorker(ctx, id); err != nil {
		return err
	}
	removeLivenessFile(id)
	return nil
}
