package app

import (
	"context"
	"encoding/json"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/routes"
	"winnow/internal/task"
)

// CompareRoutes finds the cheapest way to a target that the readings of one or two batches allow. It calls no model.
func (p *Project) CompareRoutes(ctx context.Context, gold []accuracy.Gold, matching accuracy.Matching, target float64, addresses ...Address) (*routes.Report, error) {
	var (
		batches []routes.Batch
		version *task.Version
	)
	for _, address := range addresses {
		batch, err := p.Batch(ctx, address)
		if err != nil {
			return nil, err
		}
		documents, err := p.ledger.Reports.Readings(ctx, batch.ID, idsOf(gold))
		if err == nil && version == nil {
			version, err = p.ledger.Reports.BatchVersion(ctx, batch.ID)
		}
		if err != nil {
			return nil, err
		}
		batches = append(batches, routes.Batch{Name: address.String(), Documents: documents})
	}
	// Each value was found in the document when it was read, so only the schema and the rules can refuse their combination.
	accepts := func(text string, record json.RawMessage) bool {
		_, problems := version.CheckCorrection(task.Document{Text: text}, string(record))
		return problems == nil
	}
	matching.Shape = version.Schema().Shape()
	return routes.Compare(routes.Question{Target: target, Gold: gold, Matching: matching, Shape: matching.Shape, Accepts: accepts}, batches...), nil
}
