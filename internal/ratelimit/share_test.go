package ratelimit

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestFairShare(t *testing.T) {
	for _, c := range []struct {
		own    float64
		others []float64
		want   float64
	}{
		{0, nil, 1},
		{1, []float64{1, 1, 1}, 0.25},
		{1, []float64{0, 0}, 1},
		{1, []float64{0.1, 1}, 0.45},
		{0.1, []float64{1, 1}, 0.1},
		{0.2, []float64{0.4}, 0.4},
		{0, []float64{0}, 0.5},
	} {
		if got := fairShare(c.own, append(c.others, c.own)); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("fairShare(%v, %v) = %v, want %v", c.own, c.others, got, c.want)
		}
	}
}

func TestSharesNeverPassOneAndReportsEncode(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	shares, rows := make([]share, 5), make([]row, 5)
	now := time.Unix(0, 0)
	for range 10_000 {
		now = now.Add(time.Duration(rng.Int64N(int64(time.Second)))) // slow enough for leases to lapse
		id := rng.IntN(len(rows))
		var peers []Peer
		var sum float64
		for i, r := range rows {
			if peer := (Peer{r.Report, now.Sub(r.at)}); i != id {
				if peers = append(peers, peer); !peer.expired() {
					sum += peer.Share
				}
			}
		}
		s := &shares[id]
		s.divide(now, max(0, 2*rng.Float64()-0.5), peers)
		rows[id] = row{Report{Demand: s.demand, Share: s.held}, now}
		if _, err := json.Marshal(rows[id].Report); err != nil || s.held < 0 || sum+s.held > 1+1e-9 {
			t.Fatalf("took %v beside %v; encoding: %v", s.held, sum, err)
		}
	}
}

func TestWorkerWithoutShareAsksOnceAndWaits(t *testing.T) {
	withGate(t, Settings{RPM: 600}, func(t *testing.T, r *harness) {
		busy := Peer{Report: Report{Demand: 1, Share: 1}}
		r.Sync([]Peer{busy})
		waiting := r.queue()
		if !signalled(r.SyncNeeded()) {
			t.Fatal("no Sync was asked for")
		}
		if ours := r.Sync([]Peer{busy}); ours.Demand != 1 || ours.Share != 0 || signalled(r.SyncNeeded()) {
			t.Fatalf("reported %+v, or asked again", ours)
		}
		time.Sleep(time.Second)
		if len(waiting) > 0 {
			t.Fatal("a call started with no share")
		}

		busy.Share = 0.5
		if ours := r.Sync([]Peer{busy}); ours.Share != 0.5 {
			t.Errorf("reported %+v after the peer gave way", ours)
		}
		if err := <-waiting; err != nil {
			t.Error(err)
		}
		busy.Age = 4 * time.Second
		if ours := r.Sync([]Peer{busy}); ours.Share != 1 {
			t.Errorf("reported %+v after the peer died", ours)
		}
	})
}

func TestIdleWorkerGivesUpItsShare(t *testing.T) {
	withGate(t, Settings{RPM: 600}, func(t *testing.T, r *harness) {
		r.call(50, answer())
		time.Sleep(5 * time.Second)
		if ours := r.Sync([]Peer{{Report: Report{Demand: 1}}}); ours.Share > 0.01 {
			t.Errorf("reported %+v", ours)
		}
	})
}
