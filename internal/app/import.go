package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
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
	Note      func(RowNote)
	// UnknownColumns is told of the columns that belong to no field.
	UnknownColumns func(columns []string)
	// Progress, if set, is told the counts after each row.
	Progress func(Imported)
}

// NoteKind says what became of the row that a [RowNote] is about.
type NoteKind string

const (
	// StaleRow is one whose document has changed since the export.
	StaleRow NoteKind = "stale"
	// RefusedRow is one that was not taken for another reason.
	RefusedRow NoteKind = "refused"
	// RetypedCell is a cell that was left out of its row.
	RetypedCell NoteKind = "retyped"
	// OtherBatch is the first row of a batch that is not being imported.
	OtherBatch NoteKind = "other batch"
)

// RowNote is a problem with one row.
type RowNote struct {
	// Line is the file's, and Row the number that a spreadsheet shows.
	Line, Row int
	// Sheet is set if the row is on a list's sheet.
	Sheet string
	ID    string
	Kind  NoteKind
	Err   error
}

// Plain is the problem for somebody who sees the id beside it, and has no command line.
func (n RowNote) Plain() string { return strings.TrimPrefix(export.WithoutAdvice(n.Err), n.ID+": ") }

// Imported counts a file's rows by what became of them.
type Imported struct {
	Corrected, Approved, Unchanged, Stale, Refused int64
	// Answered counts the approved rows that were waiting for review. A worker must still end their jobs.
	Answered int64
	// Released counts the held values that approvals have released.
	Released int64
	// Retyped counts the cells that were left out, because a spreadsheet may have changed them.
	Retyped int64
	// Elsewhere counts the rows of other batches, which are not read.
	Elsewhere int64
}

// Rows counts all that are of the batch.
func (i Imported) Rows() int64 { return i.Changes() + i.Unchanged + i.Stale + i.Refused }

// Changes counts the rows that are stored.
func (i Imported) Changes() int64 { return i.Corrected + i.Approved }

// ErrRowsLeft says that an import has read all of its file, and that some rows were stale or refused.
var ErrRowsLeft = errors.New("could not be taken")

type importer struct {
	ImportOptions
	corrector *Corrector
	layout    *export.Layout
	items     *export.ItemSheets
	counts    Imported
	// rowOf holds the row that has corrected or approved each document.
	rowOf map[string]int
	// otherBatches holds those that have been noted.
	otherBatches map[string]bool
}

// Import stores the corrections and approvals in an edited export. A faulty row
// does not stop the others, so the file can be fixed and given again.
func (c *Corrector) Import(ctx context.Context, options ImportOptions) (_ Imported, err error) {
	version := c.configured
	if version == nil { // before the snapshot, which holds a connection
		if version, err = c.ledger.Reports.BatchVersion(ctx, c.batch.ID); err != nil {
			return Imported{}, err
		}
	}
	im := &importer{ImportOptions: options, corrector: c, rowOf: map[string]int{}, otherBatches: map[string]bool{}}
	err = c.ledger.Reports.Snapshot(ctx, report.Extent{Batch: c.batch.ID}, report.Filter{ForReview: true}, func(s report.Snapshot) (err error) {
		shape := version.Schema().Shape()
		im.layout, err = layoutOf(ctx, s, shape, export.Options{Candidates: true}, export.Lists(shape))
		return err
	})
	if err == nil {
		err = im.readFile(ctx)
	}
	if left := im.counts.Stale + im.counts.Refused; err == nil && left > 0 {
		err = Invalidf("%s %w; mend them, and run the same command again", display.Count(left, "row"), ErrRowsLeft)
	} else if err == nil && im.counts.Rows() == 0 {
		err = Invalidf("the file has no row of the batch %s", c.batch.Batch)
	}
	return im.counts, err
}

// rowsAtOnce is how many documents are looked up together.
const rowsAtOnce = 500

// readFile reads the lists' sheets first, so that each document is changed once, by its row and its items together.
func (im *importer) readFile(ctx context.Context) error {
	im.items = export.NewItemSheets(im.layout, im.corrector.batch.Batch)
	im.Source.ReadFirst = im.items.Claim
	var rows []source.Row
	for row, err := range source.Rows(im.Path, im.Source) {
		row.ID = export.Unescape(row.ID)
		switch {
		case err != nil:
		case im.items.Has(row.Sheet):
			err = im.items.Add(row.Sheet, row.Number, row.ID, row.Fields)
		case im.counts.Rows()+im.counts.Elsewhere == 0 && rows == nil:
			if err = im.checkColumns(export.NewCells(row.Fields)); err == nil {
				rows = append(rows, row)
			}
		default:
			rows = append(rows, row)
		}
		if err != nil {
			return errors.Join(im.importRows(ctx, rows, im.importRow), Invalid(err))
		}
		if len(rows) == rowsAtOnce {
			if err := im.importRows(ctx, rows, im.importRow); err != nil {
				return err
			}
			rows = nil
		}
	}
	if err := im.importRows(ctx, rows, im.importRow); err != nil {
		return err
	}
	if err := im.checkStrays(ctx); err != nil || im.counts.Rows()+im.counts.Elsewhere > 0 {
		return err
	}
	return Invalidf("%s has no rows of documents", im.Path)
}

// checkColumns refuses the exports whose rows do not give a record back as it was.
func (im *importer) checkColumns(cells export.Cells) error {
	switch {
	case im.layout.IsItem(cells):
		return fmt.Errorf("%s has a row for each item of a list, which cannot be taken back alone; edit the list's sheet in an xlsx export", im.Path)
	case im.layout.IsParquet(cells):
		return fmt.Errorf("%s has the columns of a Parquet export, which cannot be taken back; edit an export in xlsx, CSV or JSON Lines", im.Path)
	default:
		return nil
	}
}

// checkStrays refuses the edited items of documents whose own rows have been deleted.
func (im *importer) checkStrays(ctx context.Context) error {
	for strays := range slices.Chunk(im.items.Strays(), rowsAtOnce) {
		var rows []source.Row
		for _, s := range strays {
			rows = append(rows, source.Row{Line: s.Row, Number: s.Row, Sheet: s.Sheet, ID: s.ID})
		}
		err := im.importRows(ctx, rows, func(_ context.Context, row source.Row, now report.LatestOutcome) error {
			if now.ID == "" {
				return unknownID(row.ID)
			} else if err := im.items.CheckStray(now); err != nil {
				return Invalidf("%s: %w", row.ID, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) importRows(ctx context.Context, rows []source.Row, take func(context.Context, source.Row, report.LatestOutcome) error) error {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	latest, err := im.corrector.ledger.Reports.LatestOutcomes(ctx, im.corrector.batch.ID, ids)
	if err != nil {
		return err
	}
	for _, row := range rows {
		switch err := take(ctx, row, latest[row.ID]); {
		case errors.Is(err, export.ErrStale), errors.Is(err, ErrChanged):
			im.counts.Stale++
			im.note(row, StaleRow, err)
		case errors.As(err, new(InputError)):
			im.counts.Refused++
			im.note(row, RefusedRow, err)
		case err != nil:
			return err
		}
		if im.Progress != nil {
			im.Progress(im.counts)
		}
	}
	return nil
}

func (im *importer) note(row source.Row, kind NoteKind, err error) {
	note := RowNote{Line: row.Line, Row: row.Number, ID: row.ID, Kind: kind, Err: err}
	if im.items.Has(row.Sheet) {
		note.Sheet = row.Sheet
	}
	im.Note(note)
}
