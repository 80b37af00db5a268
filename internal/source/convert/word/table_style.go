package word

import (
	"slices"
	"strconv"

	"winnow/internal/source/convert/ooxml"
)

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
