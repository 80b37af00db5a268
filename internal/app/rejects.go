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
			groups[i].Replay = p.ReplayCommand(AddressOf(batch), group.Cause)
		}
	}
	return groups, err
}

// RejectPage is some of the rejects that pass a filter.
type RejectPage struct {
	Rejects []report.ListedReject
	// Total counts all that pass the filter. It is 0 if the page is past their end.
	Total int64
}

// Rejects returns a page of a batch's rejects, oldest first.
func (p *Project) Rejects(ctx context.Context, batch BatchSummary, filter RejectFilter, offset, limit int) (page RejectPage, err error) {
	page.Rejects, page.Total, err = p.ledger.Reports.ListRejects(ctx, batch.ID, filter, offset, limit)
	return page, err
}

// AdjacentReject returns the id of the nearest reject after a document, or before it, that passes a filter. It is empty if there is none.
func (p *Project) AdjacentReject(ctx context.Context, batch BatchSummary, filter RejectFilter, id string, before bool) (string, error) {
	return p.ledger.Reports.AdjacentReject(ctx, batch.ID, filter, id, before)
}
