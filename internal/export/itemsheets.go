package export

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/store/report"
)

// ItemSheets holds the lists' sheets of a workbook that has come back, until the rows of their documents are read.
type ItemSheets struct {
	layout *Layout
	batch  string
	// listOf has the sheets by name, and present the lists that have any.
	listOf  map[string]*Layout
	present map[*Layout]bool
	unknown []string

	ids  []string
	rows map[string][]itemRow
	seen map[string]bool
}

// An itemRow is kept as it was read, which takes less memory than its Cells.
type itemRow struct {
	sheet  string
	number int
	fields json.RawMessage
}

func (r itemRow) String() string { return fmt.Sprintf("sheet %q, row %d", r.sheet, r.number) }

// NewItemSheets starts with no sheet. It keeps the rows of one batch.
func NewItemSheets(layout *Layout, batch string) *ItemSheets {
	return &ItemSheets{
		layout: layout, batch: batch,
		listOf: map[string]*Layout{}, present: map[*Layout]bool{}, rows: map[string][]itemRow{}, seen: map[string]bool{},
	}
}

// Claim reports whether a sheet is a list's. It is an error if it seems to be, and its edits could not be read.
func (s *ItemSheets) Claim(sheet string, isFirst bool, columns []string) (bool, error) {
	header := Cells{}
	for _, name := range columns {
		header[fold(Unescape(name))] = ""
	}
	i := slices.IndexFunc(s.layout.Lists, func(l *Layout) bool { return l.sheet.covers(sheet) })
	switch hasItems := s.layout.IsItem(header); {
	case i < 0 && hasItems:
		return false, fmt.Errorf("the sheet %q holds items, but is not named after a list%s; give it its name back, or delete it "+
			"if the schema no longer has that list", sheet, s.names())
	case i < 0, isFirst && !hasItems:
		return false, nil
	}
	list := s.layout.Lists[i]
	for _, needed := range append([]string{"id"}, list.list.positionColumns()...) {
		if _, ok := header.Get(needed); !ok {
			return false, fmt.Errorf("the sheet %q has lost its column %q; put it back, or delete the sheet", sheet, needed)
		}
	}
	if s.listOf[sheet] == nil {
		for _, name := range list.Unknown(header) {
			s.unknown = append(s.unknown, fmt.Sprintf("%s (sheet %s)", name, sheet))
		}
	}
	s.listOf[sheet], s.present[list] = list, true
	return true, nil
}

func (s *ItemSheets) names() string {
	var names []string
	for _, l := range s.layout.Lists {
		names = append(names, string(l.sheet))
	}
	if names == nil {
		return ""
	}
	return " (" + strings.Join(names, ", ") + ")"
}

// IsItem reports whether a row has the columns of a list's table, and not of this one.
func (l *Layout) IsItem(cells Cells) bool { return l.isForeign(cells, itemPathColumn) }

func (l *Layout) isForeign(cells Cells, column string) bool {
	_, has := cells[column]
	return has && !slices.ContainsFunc(l.Columns, func(c Column) bool { return fold(c.Name) == column })
}

// Any reports whether the file has a list's sheet.
func (s *ItemSheets) Any() bool { return len(s.listOf) > 0 }

// Has reports whether a sheet has been claimed.
func (s *ItemSheets) Has(sheet string) bool { return s.listOf[sheet] != nil }

// Unknown lists the sheets' columns that no export of the batch has.
func (s *ItemSheets) Unknown() []string { return s.unknown }

// Add keeps a row of a sheet that has been claimed.
func (s *ItemSheets) Add(sheet string, number int, id string, fields json.RawMessage) error {
	row := itemRow{sheet, number, fields}
	if batch, isNamed := s.listOf[sheet].BatchOf(NewCells(fields), true); isNamed && batch == "" {
		return fmt.Errorf("%s does not say which batch it is of", row)
	} else if isNamed && batch != s.batch {
		return nil
	}
	if s.rows[id] == nil {
		s.ids = append(s.ids, id)
	}
	s.rows[id] = append(s.rows[id], row)
	return nil
}

// LayoutFor returns the layout that reads a document's row together with its items.
func (s *ItemSheets) LayoutFor(id string) *Layout {
	if !s.Any() {
		return s.layout
	}
	s.seen[id] = true
	layout := *s.layout
	layout.items = &returnedItems{sheets: s, rows: s.rows[id]}
	return &layout
}

// A Stray is the first item of a document that has no row of its own.
type Stray struct {
	ID, Sheet string
	Row       int
}

// Strays is for when every document's row has been read.
func (s *ItemSheets) Strays() (strays []Stray) {
	for _, id := range s.ids {
		if !s.seen[id] {
			strays = append(strays, Stray{id, s.rows[id][0].sheet, s.rows[id][0].number})
		}
	}
	return strays
}

// CheckStray makes sure that a stray's rows hold no edit. Who deletes a document's row means to leave the document alone.
func (s *ItemSheets) CheckStray(now report.LatestOutcome) error {
	layout := *s.layout
	layout.items = &returnedItems{sheets: s, rows: s.rows[now.ID], isStray: true}
	row := Returned{apply: func(record json.RawMessage) (Edit, error) { return layout.Edit(record, nil, false) }}
	if slices.ContainsFunc(append(pastRecords(now), now.Record, WithoutHeld(now.Outcome).Record), row.shows) {
		return nil
	}
	return errors.New(`its items differ from the record's, but it has no row in the sheet "` + string(recordsSheet) + `"; put that row back, or delete these too`)
}
