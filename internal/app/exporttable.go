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

func (e *exporter) tableOptions(s report.Snapshot) export.Options {
	o := e.options
	return export.Options{
		Candidates: o.Candidates || o.ForReview, Replaced: o.Replaced, Marks: s.Has, WithoutHeld: o.WithoutHeld,
		Documents: o.WithDocuments, ForReview: o.ForReview, Batches: e.allBatches, Increment: o.Since != "",
		EveryDocument: o.Since != "" && e.list != nil,
	}
}

// findList looks up the list that the options name, if they do.
func (e *exporter) findList() (err error) {
	if e.options.List != "" {
		e.list, err = export.FindList(e.shape, e.options.List)
	}
	return Invalid(err)
}

// eachInTable is each for a format that has rows.
func (e *exporter) eachInTable(ctx context.Context, s report.Snapshot, write func(Outcome) error) error {
	options := e.tableOptions(s)
	return e.each(ctx, s, func(o Outcome) error {
		if !options.Candidates && o.Status == extract.Waiting && o.Candidate != nil {
			e.counts.Unshown++
		}
		if record := options.Shown(o.Record, o.Candidate); e.list != nil {
			if e.counts.Items += int64(e.list.Count(record)); e.list.IsMissedIn(record) {
				e.counts.Unlisted++
			}
		}
		return write(o)
	})
}

// writeSheet writes a table that people edit, with a table for each of the lists.
func (e *exporter) writeSheet(ctx context.Context, s report.Snapshot, start func(io.Writer, *export.Layout) (export.Writer, error), lists ...*export.List) error {
	layout, err := layoutOf(ctx, s, e.shape, e.tableOptions(s), lists)
	if err != nil {
		return err
	}
	if e.list != nil {
		layout = layout.Lists[0]
	}
	if e.options.WithDocuments {
		s.DocumentChars = export.DocumentCharsNeeded
	}
	table, err := start(e.out, layout)
	if err == nil {
		err = e.eachInTable(ctx, s, func(o Outcome) error {
			for _, row := range layout.Rows(o) {
				if row.IsCut {
					e.counts.Cut++
				}
				if err := table.Write(row); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err == nil {
		e.counts.Notes, err = table.Finish()
	}
	return errors.Join(err, table.Close())
}

func (e *exporter) writeCSV(ctx context.Context, s report.Snapshot) error {
	if e.options.BOM {
		_, _ = e.out.WriteString("\ufeff") // the next write reports it
	}
	if e.list != nil {
		return e.writeSheet(ctx, s, export.NewCSV, e.list)
	}
	return e.writeSheet(ctx, s, export.NewCSV)
}

func (e *exporter) writeParquet(ctx context.Context, s report.Snapshot) error {
	table := export.NewParquet(e.out, e.shape, e.list, e.tableOptions(s))
	err := e.eachInTable(ctx, s, table.Write)
	if err == nil {
		e.counts.Notes, err = table.Finish()
	}
	return err
}

// layoutOf reads a snapshot's records once, to learn which columns a table of them needs, and the tables of some lists.
func layoutOf(ctx context.Context, s report.Snapshot, shape *schema.Shape, options export.Options, lists []*export.List) (*export.Layout, error) {
	survey := export.NewSurvey(shape, lists...)
	hasUnread, err := s.Contents(ctx, func(record, candidate, meta json.RawMessage) error {
		return Invalid(survey.Add(options.Shown(record, candidate), meta))
	})
	options.Unread = options.Unread || hasUnread
	return survey.Layout(options), err
}
