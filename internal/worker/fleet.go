package worker

import (
	"context"
	"errors"
	"sync"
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

// member is a worker's place among the workers that share a ledger.
type member struct {
	*Worker
	presence *presence
	stop     context.CancelFunc
	stopped  sync.WaitGroup

	lastBeat time.Time
	// trustAfter is when the other workers' silence starts to mean something.
	// After a gap in our own beats, they may have been cut off just as we were.
	trustAfter time.Time
}

// joinFleet starts the heartbeat. A worker that finds itself alone takes back
// whatever its predecessors held, without waiting for their ack timers.
func (w *Worker) joinFleet(ctx context.Context) (*member, error) {
	m := &member{Worker: w, presence: announcePresence(w.id), lastBeat: time.Now()}
	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	m.stop = stop

	err := RemoveDeadWorkers(ctx, w.ledger)
	if err == nil {
		var peers []store.Peer
		if peers, err = m.beat(ctx); err == nil && len(peers) == 0 {
			err = w.queue.ResetConsumers(ctx)
		}
	}
	if err != nil {
		return nil, errors.Join(err, m.leave())
	}

	urgent := make(chan struct{}, 1)
	for _, model := range w.models {
		m.stopped.Go(func() { relay(beating, model.gate.SyncNeeded(), urgent) })
	}
	m.stopped.Go(func() { m.keepBeating(beating, urgent) })
	return m, nil
}

func relay(ctx context.Context, from <-chan struct{}, to chan<- struct{}) {
	for {
		select {
		case <-from:
			nudge(to)
		case <-ctx.Done():
			return
		}
	}
}

// leave ends the worker's claims, so that no other has to wait for them to lapse.
func (m *member) leave() error {
	m.stop()
	m.stopped.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), lastWrites)
	defer cancel()
	err := m.ledger.RemoveWorker(ctx, m.id)
	m.presence.end(err == nil)
	return err
}

func (m *member) keepBeating(ctx context.Context, urgent <-chan struct{}) {
	every := min(beatEvery, m.AckWait/4)
	for sleep(ctx, beatGap, nil) && sleep(ctx, every-beatGap, urgent) {
		peers, err := m.beat(ctx)
		m.beatFailing.Store(err != nil)
		for _, peer := range peers {
			if peer.Lapsed && time.Now().After(m.trustAfter) || peer.Age > 2*every && isDead(peer.ID) {
				m.Log.Warn("a worker is gone; its jobs are free to take", "worker", peer.ID)
				err = errors.Join(err, dismiss(ctx, m.ledger, peer.ID))
			}
		}
		if err != nil && ctx.Err() == nil {
			m.Log.Debug("a heartbeat failed", "error", err)
		}
	}
}

// beat renews the worker's lease, and shares out each model's limits anew.
func (m *member) beat(ctx context.Context) (peers []store.Peer, err error) {
	ctx, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	err = m.ledger.Heartbeat(ctx, m.id, m.AckWait, func(others []store.Peer) any {
		peers = others
		return m.syncGates(others)
	})
	if err != nil {
		return nil, err
	}
	now := time.Now()
	if now.Sub(m.lastBeat) > m.AckWait/2 {
		m.trustAfter = now.Add(m.AckWait)
	}
	m.lastBeat = now
	return peers, nil
}

func (m *member) syncGates(others []store.Peer) Report {
	peers := map[string][]ratelimit.Peer{}
	for _, other := range others {
		for key, r := range reportOf(other).Models {
			peers[key] = append(peers[key], ratelimit.Peer{Report: r, Age: other.Age})
		}
	}
	ours := Report{Models: map[string]ratelimit.Report{}, Tasks: m.taskNames(), Batch: m.onlyBatch()}
	for _, model := range m.models {
		ours.Models[model.key] = model.gate.Sync(peers[model.key])
	}
	return ours
}

// RemoveDeadWorkers ends the claims of workers that are known to be gone, or whose lease has lapsed.
func RemoveDeadWorkers(ctx context.Context, ledger *store.Store) error {
	workers, err := ledger.Workers(ctx)
	for _, peer := range workers {
		if peer.Lapsed || isDead(peer.ID) {
			err = errors.Join(err, dismiss(ctx, ledger, peer.ID))
		}
	}
	return err
}

func dismiss(ctx context.Context, ledger *store.Store, id store.WorkerID) error {
	if err := ledger.RemoveDeadWorker(ctx, id); err != nil {
		return err
	}
	forgetPresence(id)
	return nil
}
