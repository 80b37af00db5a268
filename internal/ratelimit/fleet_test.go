package ratelimit

import (
	"context"
	"io"
	"math/rand/v2"
	"sync"
	"testing"
	"time"
)

const heartbeat = 500 * time.Millisecond

// fleet is a set of modelled workers, joined as real ones are: by heartbeat rows under a lock.
type fleet struct {
	t        *testing.T
	provider *provider
	workers  sync.WaitGroup

	mu   sync.Mutex
	rows []row
}

type row struct {
	Report
	at time.Time
}

// join starts a worker with endless work. It dies, without a word, when ctx ends.
func (f *fleet) join(ctx context.Context, s Settings, seed uint64) {
	g := newGate(s, io.Discard)
	f.mu.Lock()
	id := len(f.rows)
	f.rows = append(f.rows, row{})
	f.mu.Unlock()

	f.sync(id, g)
	f.workers.Go(func() {
		ticker := time.NewTicker(heartbeat)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			case <-g.SyncNeeded():
			}
			f.sync(id, g)
		}
	})
	f.workers.Go(func() { f.work(ctx, g, rand.New(rand.NewPCG(seed, uint64(id)))) })
}

func (f *fleet) sync(id int, g *Gate) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var peers []Peer
	var held float64
	for i, r := range f.rows {
		if i == id || r.at.IsZero() {
			continue
		}
		peers = append(peers, Peer{Report: r.Report, Age: time.Since(r.at)})
		if time.Since(r.at) <= shareLease {
			held += r.Share
		}
	}
	f.rows[id] = row{g.Sync(peers), time.Now()}
	if held += f.rows[id].Share; held > 1+1e-9 {
		f.t.Errorf("the shares sum to %v", held)
	}
}

// work holds as many jobs as the gate has room for.
func (f *fleet) work(ctx context.Context, g *Gate, rng *rand.Rand) {
	ended := make(chan struct{})
	poll := time.NewTicker(100 * time.Millisecond)
	defer poll.Stop()
	held := 0
	for ctx.Err() == nil {
		for room := g.Capacity(); held < room; held++ {
			call := Call{InputTokens: 100 + rng.IntN(601), MaxOutputTokens: 4096}
			go func() {
				f.job(ctx, g, call)
				ended <- struct{}{}
			}()
		}
		select {
		case <-ended:
			held--
		case <-poll.C:
		case <-ctx.Done():
		}
	}
	for range held {
		<-ended
	}
}

func (f *fleet) job(ctx context.Context, g *Gate, call Call) {
	for ctx.Err() == nil {
		permit, err := g.Acquire(ctx, call)
		if err != nil {
			time.Sleep(heartbeat)
			continue
		}
		response := f.provider.call(call.InputTokens)
		permit.Finish(response)
		if response.Failure == nil {
			return
		}
	}
}

// runFleet sets some workers on a provider for a while, in a synctest bubble, and returns its tally.
func runFleet(t *testing.T, p *provider, s Settings, workers int, length time.Duration) (spent, refused float64) {
	ctx, stop := context.WithCancel(t.Context())
	f := &fleet{t: t, provider: p}
	end := time.Now().Add(length)
	for range workers {
		p.mu.Lock()
		seed := p.rng.Uint64()
		p.mu.Unlock()
		f.join(ctx, s, seed)
		time.Sleep(time.Duration(seed % uint64(150*time.Millisecond)))
	}
	time.Sleep(time.Until(end))
	spent, refused = p.tally()
	stop()
	f.workers.Wait()
	return spent, refused
}
