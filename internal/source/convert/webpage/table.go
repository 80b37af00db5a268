package webpage

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"winnow/internal/source/convert/draft"
)

func (p *htmlPage) table(table *html.Node) {
	if isLayoutTable(table) {
		p.block(table, draft.LineGap, "")
		return
	}
	p.Separate(draft.ParagraphGap)
	for group := range table.ChildNodes() {
		if group.DataAtom == atom.Caption {
			p.element(group)
			continue
		}
		var covered []int // for each column, how many more rows a cell above covers
		for row := range group.ChildNodes() {
			if row.DataAtom == atom.Tr && !isHidden(group) && !isHidden(row) {
				covered = p.row(row, covered)
			}
		}
	}
	p.Separate(draft.ParagraphGap)
}

// row leaves the places that merged cells cover empty, so that values stay under their headings.
func (p *htmlPage) row(row *html.Node, covered []int) []int {
	const maxColumns = 1000 // beyond it, merged cells are not followed
	p.StartRow()
	column := 0
	for cell := range row.ChildNodes() {
		if !isCell(cell) || isHidden(cell) {
			continue
		}
		for ; column < len(covered) && covered[column] > 0; column++ {
			p.StartCell()
		}
		p.StartCell()
		p.children(cell)
		for i, width := 0, draft.Span(attribute(cell, "colspan")); i < width && column < maxColumns; i, column = i+1, column+1 {
			if i > 0 {
				p.StartCell()
			}
			if column == len(covered) {
				covered = append(covered, 0)
			}
			covered[column] = draft.Span(attribute(cell, "rowspan"))
		}
	}
	p.EndRow()
	for i := range covered {
		covered[i]--
	}
	return covered
}

// isLayoutTable reports whether a table only arranges a page, as in most e-mail: it holds another, or has one column.
func isLayoutTable(table *html.Node) bool {
	hasColumns := false
	var lastRow *html.Node
	for n := range table.Descendants() {
		if n.DataAtom == atom.Table {
			return true
		}
		if isCell(n) {
			hasColumns, lastRow = hasColumns || n.Parent == lastRow, n.Parent
		}
	}
	return !hasColumns
}

func isCell(n *html.Node) bool { return n.DataAtom == atom.Td || n.DataAtom == atom.Th }
