package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"winnow/internal/display"
	"winnow/internal/export"
	"winnow/internal/source"
	"winnow/internal/store/report"
)

// ImportOptions say how to read an edited export, and receive what is found in it.
type ImportOptions struct {
	Path   string
	Source source.Options
	By     string
	// DryRun stores nothing. AsTyped also takes the cells that look as if a spreadsheet had changed them by itself.
	DryRun, AsTyped bool

	// Corrected is told of each new record, and Note of what is wrong with a row or was left out of it.
	Corrected func(id string, record json.RawMessage) error
	Note      func(line int, text string)
	// UnknownColumns is told of the columns that belong to no field.
	UnknownColumns func(columns []string)
}

// Imported counts a file's rows, and the Retyped cells: those left out because a spreadsheet may have changed them.
type Imported struct{ Rows, Corrected, Faulty, Retyped int }

type importer struct {
	ImportOptions
	corrector *Corrector
	layout    *export.Layout
	counts    Imported
	// lineOf holds the line of each document's correction.
	lineOf map[string]int
}

// Import stores the changed rows of an edited export as corrections. A faulty row
// does not stop the others, so the file can be fixed and given again.
func (c *Corrector) Import(ctx context.Context, options ImportOptions) (_ Imported, err error) {
	version := c.configured
	if version == nil { // before the snapshot, which holds a connection
		if version, err = c.ledger.Reports.BatchVersion(ctx, c.batch.ID); err != nil {
			return Imported{}, err
		}
	}
	im := &importer{ImportOptions: options, corrector: c, lineOf: map[string]int{}}
	err = c.ledger.Reports.Snapshot(ctx, c.batch.ID, report.Filter{}, func(s report.Snapshot) (err error) {
		im.layout, err = layoutOf(ctx, s, version.Schema().Shape(), export.Options{
			Candidates: true, Unread: true, Marks: report.MarkKinds{Confidence: true, Held: true}, WithoutHeld: true,
		})
		return err
	})
	if err == nil {
		err = im.readFile(ctx)
	}
	if err == nil && im.counts.Faulty > 0 {
		err = Invalidf("%s could not be taken; mend them, and run the same command again", display.Count(im.counts.Faulty, "row"))
	}
	return im.counts, err
}

func (im *importer) readFile(ctx context.Context) error {
	const rowsAtOnce = 500
	var rows []source.Row
	for row, err := range source.Rows(im.Path, im.Source) {
		if err != nil {
			return errors.Join(im.importRows(ctx, rows), Invalid(err))
		}
		if rows = append(rows, row); len(rows) == rowsAtOnce {
			if err := im.importRows(ctx, rows); err != nil {
				return err
			}
			rows = nil
		}
	}
	if im.counts.Rows+len(rows) == 0 {
		return Invalidf("%s has no rows", im.Path)
	}
	return im.importRows(ctx, rows)
}

func (im *importer) importRows(ctx context.Context, rows []source.Row) error {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = export.Unescape(row.ID)
	}
	latest, err := im.corrector.ledger.Reports.LatestOutcomes(ctx, im.corrector.batch.ID, ids)
	if err != nil {
		return err
	}
	for i, row := range rows {
		row.ID = ids[i]
		im.counts.Rows++
		if err := im.importRow(ctx, row, latest[row.ID]); errors.As(err, new(InputError)) {
			im.counts.Faulty++
			im.Note(row.Line, err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) importRow(ctx context.Context, row source.Row, now report.LatestOutcome) error {
	if now.ID == "" && strings.Trim(row.ID, "0123456789") == "" {
		return Invalidf("the batch has no document with the id %q; if a spreadsheet has dropped its zeros, edit an xlsx export", row.ID)
	} else if now.ID == "" {
		return Invalidf("the batch has no document with the id %q", row.ID)
	}
	cells := export.NewCells(row.Fields)
	if cells.IsReplaced() {
		return Invalidf("%s: the row is of a revision that has been replaced; edit an export that was made without --replaced", row.ID)
	}
	apply, err := im.editOf(row, cells, now.Held)
	if err != nil {
		return Invalid(err)
	}
	edit, err := export.Reconcile(now, cells, apply)
	for _, r := range edit.Retyped {
		im.counts.Retyped++
		im.Note(row.Line, fmt.Sprintf("%s: %s: kept %q, since %q looks like %s", row.ID, r.Column, r.Stored, r.Found, r.Cause))
	}
	switch first, repeated := im.lineOf[row.ID]; {
	case err != nil:
		return Invalidf("%s: %w", row.ID, err)
	case !edit.Changed:
		return nil
	case repeated:
		return Invalidf("line %d has corrected %s already; keep one of the two", first, row.ID)
	}
	correction := Correction{ID: row.ID, Record: string(edit.Record), By: im.By, Whole: isWholeRecord(row, cells), DryRun: im.DryRun}
	correction.Seen, _ = cells.Get("stamp")
	if changed, err := im.corrector.Correct(ctx, correction); err != nil || !changed {
		return err
	}
	im.counts.Corrected++
	im.lineOf[row.ID] = row.Line
	return im.Corrected(row.ID, edit.Record)
}

// isWholeRecord tells a line that a person has written, and so vouches for, from an export in which she has edited some values.
func isWholeRecord(row source.Row, cells export.Cells) bool {
	record, _ := recordOf(row)
	return record != nil && !cells.IsExported()
}

// editOf returns what a row does to a record with some held values: a JSON line replaces it, and a table's row changes its fields.
func (im *importer) editOf(row source.Row, cells export.Cells, held []string) (export.Change, error) {
	if im.AsTyped {
		held = nil // an empty value is then meant, unless the row says that it was left out
	}
	record, err := recordOf(row)
	if isLine := err == nil && record != nil; isLine || !im.layout.HasFields(cells) {
		if _, hasStatus := cells.Get("status"); err == nil && !isLine && !hasStatus {
			err = errors.New(`the row has no "record", and no column of a field`)
		}
		return export.LineChange(record, cells, held), err
	}
	if unknown := im.layout.Unknown(cells); unknown != nil && im.counts.Rows == 1 {
		im.UnknownColumns(unknown)
	}
	return im.layout.RowChange(cells, held, im.AsTyped), nil
}
