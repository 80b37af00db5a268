package app

import (
	"context"

	"winnow/internal/store/report"
)

// RejectGroup is the rejects of one batch that have one cause.
type RejectGroup struct {
	Task  string `json:"task"`
	Batch string `json:"batch"`
	report.RejectGroup
	// Replay is the command that replays the group, if any of it can be replayed.
	Replay string `json:"replay,omitempty"`
}

// RejectGroups groups a batch's rejects by cause, largest first, each with some examples.
func (p *Project) RejectGroups(ctx context.Context, batch BatchSummary, examples int) ([]RejectGroup, error) {
	found, err := p.ledger.Reports.RejectGroups(ctx, batch, examples)
	groups := make([]RejectGroup, len(found))
	for i, group := range found {
		groups[i] = RejectGroup{Task: batch.Task, Batch: batch.Batch, RejectGroup: group}
		if group.Replayable > 0 {
			groups[i].Replay = p.ReplayCommand(AddressOf(batch), group.Cause, "")
		}
	}
	return groups, err
}
