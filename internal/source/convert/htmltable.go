package convert

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func (p *htmlPage) table(table *html.Node) {
	if isLayoutTable(table) {
		p.block(table, lineGap, "")
		return
	}
	p.separate(paragraphGap)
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
	p.separate(paragraphGap)
}

// row leaves the places that merged cells cover empty, so that values stay under their headings.
func (p *htmlPage) row(row *html.Node, covered []int) []int {
	const maxColumns = 1000 // beyond it, merged cells are not followed
	p.startRow()
	column := 0
	for cell := range row.ChildNodes() {
		if !isCell(cell) || isHidden(cell) {
			continue
		}
		for ; column < len(covered) && covered[column] > 0; column++ {
			p.startCell()
		}
		p.startCell()
		p.children(cell)
		for i, width := 0, span(attribute(cell, "colspan")); i < width && column < maxColumns; i, column = i+1, column+1 {
			if i > 0 {
				p.startCell()
			}
			if column == len(covered) {
				covered = append(covered, 0)
			}
			covered[column] = span(attribute(cell, "rowspan"))
		}
	}
	p.endRow()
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
