package webpage

import (
	"slices"

	"golang.org/x/net/html/atom"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/webpage/style"
)

// The tags count whatever their display is, since pages restyle tables for small screens.
func (b *box) isTable() bool { return b.is(atom.Table) || b.Display == style.Table }
func (b *box) isRow() bool   { return b.is(atom.Tr) || b.Display == style.Row }
func (b *box) isRowGroup() bool {
	return b.is(atom.Thead, atom.Tbody, atom.Tfoot) || b.Display == style.RowGroup
}

func (b *box) rows() (rows []*box) {
	for _, child := range b.children {
		if child.isRow() {
			rows = append(rows, child)
		} else if child.isRowGroup() {
			rows = append(rows, child.rows()...)
		}
	}
	return rows
}

// cells returns those of a row, or the items of a grid.
func (b *box) cells() []*box {
	return slices.DeleteFunc(slices.Clone(b.children), func(child *box) bool {
		return child.length == 0 && (child.node == nil || child.node.Data == "") // white space, or an ornament that a sheet adds
	})
}

func (b *box) filledCells() (count int) {
	for _, cell := range b.children {
		if cell.length > 0 {
			count++
		}
	}
	return count
}

func (w *writer) table(table *box) {
	rows := table.rows()
	full, hasHeading := 0, false
	for _, row := range rows {
		if row.filledCells() > 1 {
			full++
			hasHeading = hasHeading || slices.ContainsFunc(row.children, func(cell *box) bool { return cell.is(atom.Th) })
		}
	}
	if full > 0 {
		w.Separate(draft.ParagraphGap)
		defer w.Separate(draft.ParagraphGap)
	}
	hasColumns := full > 1 || hasHeading && len(rows) > 1
	var groups [3][]*box // a browser shows the head first and the foot last
	for _, child := range table.children {
		switch {
		case child.is(atom.Caption, atom.Thead):
			groups[0] = append(groups[0], child)
		case child.is(atom.Tfoot):
			groups[2] = append(groups[2], child)
		default:
			groups[1] = append(groups[1], child)
		}
	}
	w.rowGroup(slices.Concat(groups[:]...), func(row *box) bool { return full > 0 && !row.arrangesPage(hasColumns) })
}

// arrangesPage reports whether a row only holds parts of the page, as in most e-mail, rather than values.
// hasColumns says that other rows of its table have cells that line up with its own.
func (b *box) arrangesPage(hasColumns bool) bool {
	const longestAside, longestValue = 300, 2000 // bytes of text
	cells := b.cells()
	return slices.ContainsFunc(cells, func(cell *box) bool {
		if hasColumns && len(cells) > 1 {
			return cell.holdsGrid && cell.length > longestValue
		}
		return cell.holdsGrid || cell.holdsBlock && cell.length > longestAside
	})
}

func (w *writer) rowGroup(children []*box, holdsValues func(row *box) bool) {
	var covered []int // for each column, how many more rows a cell above covers
	for _, child := range children {
		switch {
		case child.isRowGroup():
			w.rowGroup(child.children, holdsValues)
		case child.isRow() && holdsValues(child):
			covered = w.row(child.cells(), covered)
		default:
			w.box(child)
		}
	}
}

// row leaves the places that merged cells cover empty, so that values stay under their headings.
func (w *writer) row(cells []*box, covered []int) []int {
	const maxColumns = 1000 // beyond it, merged cells are not followed
	w.StartRow()
	column := 0
	for _, cell := range cells {
		for ; column < len(covered) && covered[column] > 0; column++ {
			w.StartCell()
		}
		w.StartCell()
		w.inBareCell = cell.length == 0
		w.box(cell)
		if w.inBareCell {
			w.icon(cell)
		}
		w.inBareCell = false
		for i, width := 0, draft.Span(cell.attribute("colspan")); i < width && column < maxColumns; i, column = i+1, column+1 {
			if i > 0 {
				w.StartCell()
			}
			if column == len(covered) {
				covered = append(covered, 0)
			}
			covered[column] = draft.Span(cell.attribute("rowspan"))
		}
	}
	w.EndRow()
	for i := range covered {
		covered[i]--
	}
	return covered
}

// isGrid reports whether a sheet sets blocks of one line each side by side, as a table would.
func (b *box) isGrid() bool {
	return b.Columns > 1 && b.filledCells() > 1 && !slices.ContainsFunc(b.cells(), func(cell *box) bool {
		return cell.Display < style.Block || cell.holdsBlock
	})
}

func (w *writer) grid(b *box) {
	for cells := range slices.Chunk(b.cells(), b.Columns) {
		w.row(cells, nil)
	}
}
