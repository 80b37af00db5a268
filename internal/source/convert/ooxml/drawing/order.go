package drawing

import (
	"cmp"
	"slices"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/ooxml"
)

// A Shape is something with a place of its own, and the way to write it.
type Shape struct {
	Rect
	Bulk  Bulk
	Write func()
}

// Bulk says how well a shape would fit into a cell of a row.
type Bulk int

// The bulks, from the least.
const (
	Label Bulk = iota // a short paragraph
	Prose             // more text than that
	Block             // a table, a chart or a picture
)

// BulkOf measures the content of a text box, in Word's markup or in DrawingML.
func BulkOf(text *ooxml.Node) Bulk {
	const longestLabel = 80
	paragraphs, length := 0, 0
	for p := range text.All("p") {
		if HasText(p) {
			paragraphs++
		}
		for t := range p.All("t") {
			length += len(t.Text())
		}
	}
	switch {
	case text.Find("tbl") != nil:
		return Block
	case paragraphs > 1 || length > longestLabel:
		return Prose
	}
	return Label
}

// Shapes writes shapes in reading order: from the top, columns in turn, and a grid of text boxes as a table.
func (w *Writer) Shapes(shapes []Shape) { w.arrange(shapes, 0) }

func (w *Writer) arrange(shapes []Shape, depth int) {
	const deepest = 30 // bounds the work on a heap of shapes that all overlap
	if len(shapes) <= 1 || depth > deepest {
		w.inTurn(shapes)
		return
	}
	for bands := split(shapes, vertically); len(bands) > 0; {
		block := bands[:sharedColumns(bands)]
		bands = bands[len(block):]
		all := slices.Concat(block...)
		switch columns := split(all, horizontally); {
		case isGrid(block):
			w.grid(block, columns)
		case len(columns) > 1:
			for _, column := range columns {
				w.arrange(column, depth+1)
			}
		default: // the largest is usually what the others are placed on
			largest := 0
			for i, s := range all {
				if s.Width*s.Height > all[largest].Width*all[largest].Height {
					largest = i
				}
			}
			w.inTurn(all[largest : largest+1])
			w.arrange(slices.Delete(all, largest, largest+1), depth+1)
		}
	}
}

func (w *Writer) inTurn(shapes []Shape) {
	for _, s := range shapes {
		if w.Err() == nil {
			w.Separate(draft.LineGap)
			s.Write()
			w.Separate(draft.LineGap)
		}
	}
}

// An axis gives the middle of a shape's extent along it, since neighbouring boxes often overlap a little.
type axis func(Shape) (start, end float64)

func vertically(s Shape) (float64, float64)   { return s.Y + s.Height*0.2, s.Y + s.Height*0.8 }
func horizontally(s Shape) (float64, float64) { return s.X + s.Width*0.1, s.X + s.Width*0.9 }

func (a axis) start(s Shape) float64 {
	start, _ := a(s)
	return start
}

// split cuts shapes into groups at each gap along an axis.
func split(shapes []Shape, along axis) (groups [][]Shape) {
	sorted := slices.SortedStableFunc(slices.Values(shapes), func(a, b Shape) int { return cmp.Compare(along.start(a), along.start(b)) })
	var reach float64
	for i, s := range sorted {
		start, end := along(s)
		if i == 0 || start >= reach {
			groups, reach = append(groups, nil), end
		}
		groups[len(groups)-1], reach = append(groups[len(groups)-1], s), max(reach, end)
	}
	return groups
}

// sharedColumns returns how many bands, from the first, stand in the same columns.
func sharedColumns(bands [][]Shape) int {
	const most = 200 // bounds the work
	all := slices.Clone(bands[0])
	columns := len(split(all, horizontally))
	count := 1
	for ; columns > 1 && count < min(len(bands), most); count++ {
		own := len(split(bands[count], horizontally))
		all = append(all, bands[count]...)
		together := len(split(all, horizontally))
		if own < 2 || together != max(columns, own) {
			break
		}
		columns = together
	}
	return count
}

// isGrid tells rows of boxes from columns that each have a heading and a text.
func isGrid(bands [][]Shape) bool {
	bulk := Label
	for _, s := range slices.Concat(bands...) {
		bulk = max(bulk, s.Bulk)
	}
	return len(bands) > 1 && bulk == Label || len(bands) > 2 && bulk == Prose
}

func (w *Writer) grid(bands, columns [][]Shape) {
	left := func(column int) float64 { return axis(horizontally).start(columns[column][0]) }
	for _, band := range bands {
		w.StartRow()
		rest := slices.Concat(split(band, horizontally)...)
		for column := range columns {
			count := 0
			for count < len(rest) && (column == len(columns)-1 || axis(horizontally).start(rest[count]) < left(column+1)) {
				count++
			}
			w.StartCell()
			w.inTurn(slices.Concat(split(rest[:count], vertically)...))
			rest = rest[count:]
		}
		w.EndRow()
	}
}
