package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"winnow/internal/export"
	"winnow/internal/extract"
	"winnow/internal/source"
	"winnow/internal/store"
	"winnow/internal/store/report"
)

func unknownID(id string) error {
	if strings.Trim(id, "0123456789") == "" {
		return Invalidf("the batch has no document with the id %q; if a spreadsheet has dropped its zeros, edit an xlsx export", id)
	}
	return Invalidf("the batch has no document with the id %q", id)
}

// importRow counts a row, unless it returns an error.
func (im *importer) importRow(ctx context.Context, row source.Row, now report.LatestOutcome) error {
	if isElsewhere, err := im.isOfOtherBatch(row, now); isElsewhere || err != nil {
		return err
	} else if now.ID == "" {
		return unknownID(row.ID)
	}
	decision, err := im.decide(row, now)
	switch first, repeated := im.rowOf[row.ID]; {
	case err != nil:
		return Invalidf("%s: %w", row.ID, err)
	case decision.Action == export.Keep:
		im.counts.Unchanged++
		return nil
	case repeated:
		return Invalidf("row %d has corrected or approved %s already; keep one of the two", first, row.ID)
	}

	var changed bool
	if decision.Action == export.Approve {
		changed, err = im.approve(ctx, now, decision)
	} else {
		changed, err = im.correct(ctx, now, decision)
	}
	if changed {
		im.rowOf[row.ID] = row.Number
	} else if err == nil {
		im.counts.Unchanged++
	}
	return err
}

// isOfOtherBatch counts a row that names another batch. A stamp, which covers the batch, outweighs a name that a spreadsheet may have changed.
func (im *importer) isOfOtherBatch(row source.Row, now report.LatestOutcome) (bool, error) {
	cells := export.NewCells(row.Fields)
	record, _ := recordOf(row)
	name, isNamed := im.layout.BatchOf(cells, record != nil || !im.layout.HasFields(cells) && !im.items.Any())
	switch {
	case !isNamed, name == im.corrector.batch.Batch, now.Stamp != "" && cells.Stamp() == now.Stamp:
		return false, nil
	case name == "":
		return false, Invalidf("%s: the row does not say which batch it is of", row.ID)
	case !im.otherBatches[name]:
		im.otherBatches[name] = true
		im.note(row, OtherBatch, export.Advise("give --batch to take them", "the rows of the batch %.70q are not read", name))
	}
	im.counts.Elsewhere++
	return true, nil
}

func (im *importer) decide(row source.Row, now report.LatestOutcome) (export.Decision, error) {
	returned, err := im.read(row, now.Held)
	if err != nil {
		return export.Decision{}, err
	}
	decision, err := export.Reconcile(now, returned, im.By)
	for _, r := range decision.Retyped {
		im.counts.Retyped++
		im.note(row, RetypedCell, fmt.Errorf("%s: %s: kept %q, since %q looks like %s", row.ID, r.Column, r.Stored, r.Found, r.Cause))
	}
	return decision, err
}

// read tells a JSON line, which replaces a record, from a table's row, which changes its fields.
func (im *importer) read(row source.Row, held []string) (export.Returned, error) {
	cells, layout := export.NewCells(row.Fields), im.items.LayoutFor(row.ID)
	if cells.IsReplaced() {
		return export.Returned{}, export.Advise("edit an export that was made without --replaced", "the row is of a revision that has been replaced")
	}
	if im.AsTyped {
		held = nil // an empty value is then meant, unless the row says that it was left out
	}
	record, err := recordOf(row)
	if isLine := err == nil && record != nil; isLine || !layout.HasFields(cells) && !im.items.Any() {
		if _, hasStatus := cells.Get("status"); err == nil && !isLine && !hasStatus {
			err = errors.New(`the row has no "record", and no column of a field`)
		}
		if err != nil {
			return export.Returned{}, err
		}
		return export.ReturnedLine(record, cells, held)
	}
	if unknown := append(layout.Unknown(cells), im.items.Unknown()...); unknown != nil && im.counts.Rows() == 0 {
		im.UnknownColumns(unknown)
	}
	return layout.ReturnedRow(cells, held, im.AsTyped)
}

func (im *importer) correct(ctx context.Context, now report.LatestOutcome, d export.Decision) (changed bool, err error) {
	if now.Status == extract.Waiting && d.Seen != "" {
		d.Seen = now.WholeStamp // the short one would hold again once somebody had refused the record
	}
	changed, err = im.corrector.Correct(ctx, Correction{
		ID: now.ID, Record: string(d.Record), By: im.By, Whole: d.Whole, Approves: d.Approves, Seen: d.Seen, DryRun: im.DryRun,
	})
	switch {
	case d.Action == export.Adopt && errors.As(err, new(InputError)) && !errors.Is(err, ErrChanged):
		return false, Invalidf("%s: it cannot be approved until it passes: %s", now.ID, strings.TrimPrefix(err.Error(), now.ID+": "))
	case err != nil || !changed:
		return changed, err
	case d.Action == export.Adopt:
		im.counts.Approved++
	default:
		im.counts.Corrected++
	}
	return true, im.Corrected(now.ID, d.Record)
}

func (im *importer) approve(ctx context.Context, now report.LatestOutcome, d export.Decision) (changed bool, err error) {
	done, err := im.corrector.ledger.Approve(ctx, store.Approval{Job: now.Job, By: im.By, Seen: cmp.Or(d.Seen, now.Stamp), DryRun: im.DryRun})
	if !done.Stored {
		return false, aboutDocument(now.ID, err)
	}
	im.counts.Approved++
	im.counts.Released += int64(done.Released)
	if done.Answered {
		im.counts.Answered++
	}
	return true, nil
}
