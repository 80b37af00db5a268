package export

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
)

// Change is what a row that has been read back does to a record.
type Change func(record json.RawMessage) (Edit, error)

// Replacing is the edit of a row that holds a whole record. A row with none changes nothing.
func Replacing(given json.RawMessage) Change {
	return func(record json.RawMessage) (Edit, error) {
		return Edit{Record: given, Changed: jsonvalue.KindOf(given) != jsonvalue.Null && !jsonvalue.Equal(given, record)}, nil
	}
}

// Returned is a row that a person has sent back.
type Returned struct {
	cells Cells
	apply Change
	// isMarked says that she has approved it.
	isMarked bool
	// approvedBy is what the row has in that column.
	approvedBy string
	// isHerOwn says that she has written the whole record, and not edited an export.
	isHerOwn bool
	// isUnedited is set only if the row's checksum proves it. That does not cover the lists' sheets.
	isUnedited bool
	// inCells is set if there are such sheets. It returns the record that the row's own cells make up, and whether the sheets agree.
	inCells func() (record json.RawMessage, agree bool)
}

// ReturnedLine reads a JSON line, which has a record or none. held lists the values that are held now.
func ReturnedLine(record json.RawMessage, cells Cells, held []string) (r Returned, err error) {
	r = Returned{cells: cells, apply: LineChange(record, cells, held), isHerOwn: record != nil && cells.Stamp() == "" && cells.says(heldColumn, "")}
	return r, r.readMark(approveColumn)
}

// ReturnedRow reads a row of a table. held lists the values that are held now.
func (l *Layout) ReturnedRow(cells Cells, held []string, asTyped bool) (r Returned, err error) {
	l.renameOlderColumns(cells)
	r = Returned{cells: cells, apply: l.RowChange(cells, held, asTyped), approvedBy: Unescape(cells[l.ownName[approvedByColumn]])}
	if checksum := fold(cells[l.ownName[checksumColumn]]); checksum != "" {
		r.isUnedited = checksum == l.checksum(func(p *place) string { return cells[fold(p.column.Name)] })
	}
	if l.items != nil {
		r.inCells = func() (json.RawMessage, bool) {
			record, _ := (&editor{cells: cells, asTyped: true}).apply(l.record, nil)
			edit, err := l.Edit(record, nil, asTyped)
			return record, err == nil && !edit.Changed
		}
	}
	return r, r.readMark(l.ownName[approveColumn])
}

// renameOlderColumns is for a sheet without Winnow's columns for approval, in which a field may have the name of one.
func (l *Layout) renameOlderColumns(cells Cells) {
	if _, isNew := cells[l.ownName[approvedByColumn]]; isNew {
		return
	}
	for _, p := range l.record.children {
		name, renamed := fold(p.name), fold(p.column.Name)
		_, hasRenamed := cells[renamed]
		if cell, ok := cells[name]; ok && !hasRenamed && p.whole && isReadBack(name) {
			cells[renamed] = cell
			delete(cells, name)
		}
	}
}

func isReadBack(name string) bool {
	return slices.ContainsFunc(ownColumns, func(c ownColumn) bool { return c.isRead && c.Name == name })
}

func (r *Returned) readMark(column string) (err error) {
	if r.isMarked, err = parseApproval(r.cells[column]); err != nil {
		return fmt.Errorf("%s: %w", column, err)
	}
	return nil
}

// shows reports whether the row has a record in its cells, with no edit.
func (r Returned) shows(record json.RawMessage) bool {
	edit, err := r.apply(record)
	return err == nil && !edit.Changed
}

// IsReplaced reports whether a row was exported from a revision that had been replaced. Either mark is enough.
func (c Cells) IsReplaced() bool {
	return !c.says(replacedColumn, "") || strings.HasPrefix(c.Stamp(), report.ReplacedStampPrefix)
}

// BatchOf finds the batch that a row or a line names, if it is of an export of several. Where another
// batch's schema has a field "batch", the export has renamed its own column even if this layout would not.
func (l *Layout) BatchOf(cells Cells, isLine bool) (name string, ok bool) {
	if isLine {
		name, ok = cells[batchColumn]
	} else if name, ok = cells[batchColumn+ours]; !ok || l.ownName[batchColumn] != batchColumn {
		name, ok = cells[l.ownName[batchColumn]]
	}
	return Unescape(strings.TrimSpace(name)), ok
}
