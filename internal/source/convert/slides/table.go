package slides

import (
	"math"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/ooxml/drawing"
)

// A table has the shapes that lie on its cells. A cell cannot hold a picture, so that is how ticks are put into one.
type table struct {
	*ooxml.Node
	place           drawing.Rect
	widths, heights []float64
	onCells         map[[2]int][]drawing.Shape // by row and column
}

func newTable(n *ooxml.Node, place drawing.Rect) *table {
	t := &table{Node: n, place: place, onCells: map[[2]int][]drawing.Shape{}}
	for column := range n.Child("tblGrid").All("gridCol") {
		t.widths = append(t.widths, drawing.Points(column.Attr("w")))
	}
	for row := range n.All("tr") {
		t.heights = append(t.heights, drawing.Points(row.Attr("h")))
	}
	return t
}

// takes adds a shape to the cell that it lies on, and reports whether there is one.
func (t *table) takes(shape drawing.Shape) bool {
	row, inRow := trackOf(t.heights, t.place.Height, shape.Y-t.place.Y, shape.Height)
	column, inColumn := trackOf(t.widths, t.place.Width, shape.X-t.place.X, shape.Width)
	if inRow && inColumn {
		t.onCells[[2]int{row, column}] = append(t.onCells[[2]int{row, column}], shape)
	}
	return inRow && inColumn
}

// trackOf returns the row or column that a stretch lies in. It finds none if
// their sizes do not add up to the whole, as when text has made rows grow.
func trackOf(sizes []float64, whole, start, length float64) (index int, found bool) {
	const overhang, tolerance = 1.25, 2 // times the size; points
	middle, edge := start+length/2, 0.0
	for i, size := range sizes {
		if middle >= edge && middle < edge+size && length <= overhang*size {
			index, found = i, true
		}
		edge += size
	}
	return index, found && math.Abs(edge-whole) < tolerance
}

func (s *slide) writeTable(t *table) {
	s.Separate(draft.ParagraphGap)
	y := 0
	for row := range t.All("tr") {
		s.StartRow()
		x := 0
		for cell := range row.All("tc") {
			s.StartCell()
			if !cell.Is("hMerge") && !cell.Is("vMerge") { // what a merged cell covers is not shown
				s.TextBody(drawing.TextBody{Node: cell.Child("txBody"), SlideNumber: s.number})
			}
			for _, shape := range t.onCells[[2]int{y, x}] {
				shape.Write()
			}
			x++
		}
		s.EndRow()
		y++
	}
	s.Separate(draft.ParagraphGap)
}
