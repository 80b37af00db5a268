package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"winnow/internal/display"
	"winnow/internal/export"
	"winnow/internal/source"
	"winnow/internal/store/report"
)

const (
	rowsAtOnce = 500
	// mostRowNotes keeps a file that is wrong throughout from filling the terminal.
	mostRowNotes = 50
)

// importer takes the changed rows of an edited export. Each row stands or falls alone, so the file can be mended and given again.
type importer struct {
	*corrector
	layout *export.Layout

	rows, corrected, faulty, retyped, notes int
	// given holds the line of each document's correction.
	given map[string]int
}

func (c *corrector) correctFromFile() error {
	im := &importer{corrector: c, given: map[string]int{}}
	err := c.ledger.Reports.Snapshot(c.stop, c.summary.ID, report.Filter{}, func(s report.Snapshot) (err error) {
		im.layout, err = c.layoutOf(s, c.shape, export.Options{Candidates: true})
		return err
	})
	if err == nil {
		err = im.readFile()
	}
	if im.rows > 0 {
		im.report()
	}
	if err == nil && im.faulty > 0 {
		return usagef("%s could not be taken; mend them, and run the same command again", display.Count(im.faulty, "row"))
	}
	return err
}

func (im *importer) readFile() error {
	options := im.Options
	options.Stdin = im.stdin
	var rows []source.Row
	for row, err := range source.Rows(im.from, options) {
		if err != nil {
			return errors.Join(im.take(rows), usage(err))
		}
		if rows = append(rows, row); len(rows) == rowsAtOnce {
			if err := im.take(rows); err != nil {
				return err
			}
			rows = nil
		}
	}
	if im.rows+len(rows) == 0 {
		return usagef("%s has no rows", im.from)
	}
	return im.take(rows)
}

func (im *importer) take(rows []source.Row) error {
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = export.Unescape(row.ID)
	}
	standings, err := im.ledger.Reports.Standings(im.stop, im.summary.ID, ids)
	if err != nil {
		return err
	}
	for i, row := range rows {
		row.ID = ids[i]
		im.rows++
		if err := im.takeRow(row, standings[row.ID]); errors.As(err, new(exitError)) {
			im.faulty++
			im.note(row, "%v", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) takeRow(row source.Row, now report.Standing) error {
	if now.ID == "" && strings.Trim(row.ID, "0123456789") == "" {
		return usagef("the batch has no document with the id %q; if a spreadsheet has dropped its zeros, edit an xlsx export", row.ID)
	} else if now.ID == "" {
		return usagef("the batch has no document with the id %q", row.ID)
	}
	cells := export.NewCells(row.Fields)
	if cells.IsReplaced() {
		return usagef("%s: the row is of a revision that has been replaced; edit an export that was made without --replaced", row.ID)
	}
	apply, err := im.editOf(row, cells)
	if err != nil {
		return usage(err)
	}
	edit, err := export.Reconcile(now, cells, apply)
	for _, r := range edit.Retyped {
		im.retyped++
		im.note(row, "%s: %s: kept %q, since %q looks like %s", row.ID, r.Column, r.Stored, r.Found, r.Cause)
	}
	switch first, repeated := im.given[row.ID]; {
	case err != nil:
		return usagef("%s: %w", row.ID, err)
	case !edit.Changed:
		return nil
	case repeated:
		return usagef("line %d has corrected %s already; keep one of the two", first, row.ID)
	}
	if changed, err := im.store(row.ID, string(edit.Record)); err != nil || !changed {
		return err
	}
	im.corrected++
	im.given[row.ID] = row.Line
	return newEncoder(im.stdout).Encode(struct {
		ID     string          `json:"id"`
		Record json.RawMessage `json:"record"`
	}{row.ID, edit.Record})
}

// editOf returns what a row does to a record: a JSON line replaces it, and a table's row changes its fields.
func (im *importer) editOf(row source.Row, cells export.Cells) (func(json.RawMessage) (export.Edit, error), error) {
	record, err := recordOf(row)
	if isLine := err == nil && record != nil; isLine || !im.layout.HasFields(cells) {
		if _, hasStatus := cells.Get("status"); err == nil && !isLine && !hasStatus {
			err = errors.New(`the row has no "record", and no column of a field`)
		}
		return export.Replacing(record), err
	}
	if unknown := im.layout.Unknown(cells); unknown != nil && im.rows == 1 {
		im.sayf("note: these columns are not read: %s", display.Line(strings.Join(unknown, ", ")))
	}
	return func(record json.RawMessage) (export.Edit, error) { return im.layout.Edit(record, cells, im.asTyped) }, nil
}

func (im *importer) note(row source.Row, format string, args ...any) {
	if im.notes++; im.notes <= mostRowNotes || im.verbose {
		im.sayf("%s, line %d: %s", im.from, row.Line, display.Line(fmt.Sprintf(format, args...)))
	} else if im.notes == mostRowNotes+1 {
		im.sayf("There are more, which --verbose shows.")
	}
}

func (im *importer) report() {
	verb := "corrected"
	if im.checkOnly {
		verb = "to be corrected"
	}
	im.sayf("%s/%s, %s: %s %s, %s unchanged.", im.summary.Task, im.summary.Batch, display.Count(im.rows, "row"),
		display.Number(im.corrected), verb, display.Number(im.rows-im.corrected-im.faulty))
	if im.retyped > 0 {
		im.sayf("Left out %s that a spreadsheet may have changed by itself. --as-typed takes them; export a row again if it has been corrected.", display.Count(im.retyped, "cell"))
	}
	if im.checkOnly {
		im.sayf("This is a dry run: nothing has changed.")
	}
}
