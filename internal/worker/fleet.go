package worker

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"winnow/internal/jobs"
	"winnow/internal/lists"
	"winnow/internal/ratelimit"
	"winnow/internal/store"
)

// silentAfter is how long a worker may miss heartbeats and still count as running.
const silentAfter = 5 * time.Second

// Report is the content of a worker's heartbeat.
type Report struct {
	// Models is keyed by a model's name, a dash and a hash of its address.
	Models map[string]ratelimit.Report `json:"models"`
	Tasks  []string                    `json:"tasks"`
	// Batch is set for a worker that takes no other.
	Batch string `json:"batch,omitempty"`
	// Versions has each task's version, unless Batch is set. The ledger reads it, to give the typed views their columns.
	Versions map[string]string `json:"versions,omitempty"`
	// Age is the time since the heartbeat.
	Age time.Duration `json:"-"`
}

func reportOf(peer store.Peer) Report {
	report := Report{Age: peer.Age}
	_ = json.Unmarshal(peer.Report, &report) // one that cannot be read names no model and no task
	return report
}

// Fleet is the reports of the workers that are running.
type Fleet []Report

// Running reads the fleet from the ledger.
func Running(ctx context.Context, ledger *store.Store) (Fleet, error) {
	peers, err := ledger.Workers(ctx)
	var fleet Fleet
	for _, peer := range peers {
		if peer.Age < silentAfter && !isDead(peer.ID) {
			fleet = append(fleet, reportOf(peer))
		}
	}
	return fleet, err
}

// Serves reports whether any of the workers takes a batch's jobs.
func (f Fleet) Serves(address jobs.Address) bool { return f.Serving(address) > 0 }

// Serving counts those that do.
func (f Fleet) Serving(address jobs.Address) int {
	return lists.Count(f, func(r Report) bool {
		return slices.Contains(r.Tasks, address.Task) && (r.Batch == "" || r.Batch == address.Batch)
	})
}
