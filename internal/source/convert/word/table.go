package word

import (
	"slices"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/ooxml/drawing"
)

// A table is one that is being written.
type table struct {
	story
	style tableStyle
	// merged has the columns in which a cell from above may go on.
	merged map[int]bool
	// isLayout says that it is written as its content, with no rows.
	isLayout bool
}

func (s story) table(n *ooxml.Node) {
	properties, rows := n.Child("tblPr"), undeleted(n, "tr")
	style := newTableStyle(s.styles.chain("table", properties.Val("tblStyle")), properties.Child("tblLook"))
	s.ground = s.ground.under(properties.Child("shd"))
	if style.isShaded || properties.Child("tblpPr") != nil { // a floating table may lie on another
		s.ground = unknown
	}
	t := table{story: s, style: style, merged: map[int]bool{}, isLayout: !s.InRow() && isLayout(rows)}
	s.Separate(draft.ParagraphGap)
	for y, row := range rows {
		t.row(row, position{y, len(rows)})
	}
	s.Separate(draft.ParagraphGap)
}

// undeleted returns a table's rows, or a row's cells.
func undeleted(parent *ooxml.Node, name string) []*ooxml.Node {
	return slices.DeleteFunc(slices.Collect(parent.All(name)), func(n *ooxml.Node) bool { return isDeleted(n.Child(name + "Pr")) })
}

// isLayout reports whether a table only positions other tables, as in a generated report. No two
// of its cells with text are side by side, so its rows would only put whole tables on one line.
func isLayout(rows []*ooxml.Node) (holdsTable bool) {
	for _, row := range rows {
		filled := 0
		for cell := range row.All("tc") {
			if drawing.HasText(cell) {
				filled, holdsTable = filled+1, holdsTable || cell.Child("tbl") != nil
			}
		}
		if filled > 1 {
			return false
		}
	}
	return holdsTable
}

func (t table) row(row *ooxml.Node, y position) {
	if !t.isLayout {
		t.StartRow()
		defer t.EndRow()
	}
	cells, column := undeleted(row, "tc"), row.Child("trPr", "gridBefore").Int("val", 0)
	t.startCells(column)
	for x, cell := range cells {
		t.startCells(1)
		merge, span := cell.Child("tcPr", "vMerge"), draft.Span(cell.Val("tcPr", "gridSpan"))
		if merge == nil || merge.Val() == "restart" || !t.merged[column] { // what a merged cell covers is not shown
			inner := t.story
			inner.cell = t.style.of(y, position{x, len(cells)})
			inner.ground = t.ground.under(row.Child("tblPrEx", "shd")).under(cell.Child("tcPr", "shd"))
			inner.blocks(blocksIn(cell))
		}
		t.startCells(span - 1)
		t.merged[column], column = merge != nil, column+span
	}
	t.startCells(row.Child("trPr", "gridAfter").Int("val", 0))
}

func (t table) startCells(count int) {
	const most = 63 // Word's limit on columns
	for range min(count, most) {
		t.StartCell()
	}
}
