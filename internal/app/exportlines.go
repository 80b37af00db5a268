package app

import (
	"context"
	"encoding/json"

	"winnow/internal/accuracy"
	"winnow/internal/export"
	"winnow/internal/extract"
	"winnow/internal/store/report"
)

// goldLine marks a replaced revision as the other formats do, so that `winnow correct` refuses it.
type goldLine struct {
	Batch string `json:"batch,omitempty"`
	accuracy.Gold
	ReplacedRevision int64 `json:"replaced_revision,omitempty"`
	// Held can be set for a record that was approved in review, since that is no verdict on its values.
	Held       []string `json:"held,omitempty"`
	ExportedAt string   `json:"exported_at,omitempty"`
}

// withdrawnLine has no "record", since in gold a null would say that the document should have none.
type withdrawnLine struct {
	Batch      string         `json:"batch,omitempty"`
	ID         string         `json:"id"`
	Status     extract.Status `json:"status"`
	ExportedAt string         `json:"exported_at"`
}

func (e *exporter) writeLines(ctx context.Context, s report.Snapshot) error {
	lines := json.NewEncoder(e.out)
	lines.SetEscapeHTML(false)
	write := func(o Outcome) error {
		switch {
		case o.Status == report.Withdrawn:
			return lines.Encode(withdrawnLine{o.Batch, o.ID, o.Status, o.ExportedAt})
		case e.options.Gold:
			return lines.Encode(goldLine{o.Batch, accuracy.Gold{ID: o.ID, Record: o.Record}, o.ReplacedRevision, o.Held, o.ExportedAt})
		case e.options.WithoutHeld:
			return lines.Encode(export.WithoutHeld(o))
		default:
			return lines.Encode(o)
		}
	}
	if !e.options.WithDocuments {
		return e.each(ctx, s, write)
	}
	if err := e.eachWithdrawn(ctx, s, write); err != nil {
		return err
	}
	return s.LabelledDocuments(ctx, func(d report.LabelledDocument) error {
		e.counts.Written++
		return lines.Encode(d)
	})
}
