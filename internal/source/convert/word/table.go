package word

import (
	"cmp"
	"slices"
	"strconv"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/ooxml"
)

func (s story) table(n *ooxml.Node) {
	properties := n.Child("tblPr")
	style := newTableStyle(s.styles.chain("table", properties.Val("tblStyle")), properties.Child("tblLook"))
	rows := slices.DeleteFunc(slices.Collect(n.All("tr")), func(row *ooxml.Node) bool {
		return isDeleted(row.Child("trPr"))
	})
	s.Separate(draft.ParagraphGap)
	for y, row := range rows {
		cells := slices.DeleteFunc(slices.Collect(row.All("tc")), func(cell *ooxml.Node) bool { return isDeleted(cell.Child("tcPr")) })
		s.StartRow()
		s.emptyCells(row.Child("trPr", "gridBefore").Int("val", 0))
		for x, cell := range cells {
			inner := s
			inner.cell = style.of(position{y, len(rows)}, position{x, len(cells)})
			inner.ground = s.ground.under(cmp.Or(row.Child("tblPrEx", "shd"), properties.Child("shd")))
			if style.isShaded {
				inner.ground = unknown
			}
			inner.writeCell(cell, y == 0)
		}
		s.emptyCells(row.Child("trPr", "gridAfter").Int("val", 0))
		s.EndRow()
	}
	s.Separate(draft.ParagraphGap)
}

func (s story) writeCell(cell *ooxml.Node, isInFirstRow bool) {
	properties := cell.Child("tcPr")
	s.StartCell()
	// Word does not show what is stored in a place that a cell from above covers.
	if merge := properties.Child("vMerge"); merge == nil || merge.Val() == "restart" || isInFirstRow {
		s.ground = s.ground.under(properties.Child("shd"))
		s.blocks(blocksIn(cell))
	}
	s.emptyCells(draft.Span(properties.Val("gridSpan")) - 1)
}

func (s story) emptyCells(count int) {
	const most = 63 // Word's limit on columns
	for range min(count, most) {
		s.StartCell()
	}
}

// A tableStyle gives formatting to all of a table, and more to its first row, its bands and so on.
type tableStyle struct {
	whole    chain
	regions  map[string]chain
	look     *ooxml.Node
	isShaded bool
}

func newTableStyle(whole chain, look *ooxml.Node) tableStyle {
	t := tableStyle{whole: whole, regions: map[string]chain{}, look: look}
	for _, style := range whole {
		t.isShaded = t.isShaded || style.Find("shd") != nil
		for region := range style.All("tblStylePr") {
			if kind := region.Attr("type"); len(t.regions[kind]) < len(whole) {
				t.regions[kind] = append(t.regions[kind], region)
			}
		}
	}
	return t
}

// The options of a table, which older files give only as bits.
var lookBits = map[string]uint64{"firstRow": 0x20, "lastRow": 0x40, "firstColumn": 0x80, "lastColumn": 0x100, "noHBand": 0x200, "noVBand": 0x400}

func (t tableStyle) has(option string) bool {
	if t.look.Attr(option) != "" {
		return t.look.Is(option)
	}
	bits, _ := strconv.ParseUint(t.look.Val(), 16, 16)
	return bits&lookBits[option] != 0
}

// A position is that of a row or a column, among so many.
type position struct{ index, count int }

// of returns the formatting of a cell, the nearest first.
func (t tableStyle) of(row, column position) chain {
	if len(t.regions) == 0 {
		return t.whole
	}
	rowEdge, rowBand := t.regionsAt(row, "Row", "Row", "noHBand", "Horz")
	columnEdge, columnBand := t.regionsAt(column, "Column", "Col", "noVBand", "Vert")
	return slices.Concat(rowEdge, columnEdge, rowBand, columnBand, t.whole)
}

// regionsAt takes the words by which the options and the regions name one direction.
func (t tableStyle) regionsAt(p position, option, region, noBands, band string) (edge, bands chain) {
	switch {
	case p.index == 0 && t.has("first"+option):
		return t.regions["first"+region], nil
	case p.index == p.count-1 && t.has("last"+option):
		return t.regions["last"+region], nil
	case t.has(noBands):
		return nil, nil
	case t.has("first" + option):
		p.index--
	}
	return nil, t.regions["band"+strconv.Itoa(p.index%2+1)+band]
}
