package app

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"winnow/internal/export"
	"winnow/internal/extract"
	"winnow/internal/store/report"
	"winnow/internal/task/schema"
)

func (e *exporter) writeTable(ctx context.Context, s report.Snapshot, start func(io.Writer, *export.Layout) (export.Writer, error)) error {
	o := e.options
	options := export.Options{
		Candidates: o.Candidates || o.ForReview, Replaced: o.Replaced, Marks: s.Has, WithoutHeld: o.WithoutHeld,
		Documents: o.WithDocuments, ForReview: o.ForReview, Batches: e.allBatches, Increment: o.Since != "",
	}
	layout, err := layoutOf(ctx, s, e.shape, options)
	if err != nil {
		return err
	}
	if o.WithDocuments {
		s.DocumentChars = export.DocumentCharsNeeded
	}
	table, err := start(e.out, layout)
	if err == nil {
		err = e.each(ctx, s, func(o Outcome) error {
			row := layout.Row(o)
			if row.IsCut {
				e.counts.Cut++
			}
			if !options.Candidates && o.Status == extract.Waiting && o.Candidate != nil {
				e.counts.Unshown++
			}
			return table.Write(row)
		})
	}
	if err == nil {
		e.counts.Notes, err = table.Finish()
	}
	return errors.Join(err, table.Close())
}

// layoutOf reads a snapshot's records once, to learn which columns a table of them needs.
func layoutOf(ctx context.Context, s report.Snapshot, shape *schema.Shape, options export.Options) (*export.Layout, error) {
	survey := export.NewSurvey(shape)
	hasUnread, err := s.Contents(ctx, func(record, candidate, meta json.RawMessage) error {
		if record == nil && options.Candidates {
			record = candidate
		}
		return Invalid(survey.Add(record, meta))
	})
	options.Unread = options.Unread || hasUnread
	return survey.Layout(options), err
}
