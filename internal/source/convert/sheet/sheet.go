package sheet

import (
	"archive/zip"
	"encoding/xml"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"

	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/ooxml"
)

// A Sheet is one sheet of a workbook.
type Sheet struct {
	Name   string
	Hidden bool

	book          *Workbook
	part          *ooxml.Part
	markup        *zip.File
	hiddenColumns []bool
	merges        []merge // from the top
	uncalculated  bool    // no formula in it has a real result
	mayBePainted  bool    // a cell may have other colours than those of its style
	margins       map[string]string
	legacyDrawing string // the id of the part that has its controls and notes
}

// HidesColumn reports whether a column, from 0, is hidden.
func (s *Sheet) HidesColumn(column int) bool {
	return column < len(s.hiddenColumns) && s.hiddenColumns[column]
}

// scan reads what applies to a sheet's rows, much of which comes after them. It also finds
// broken XML, which the library would take for the end of the sheet.
func (s *Sheet) scan() error {
	const mergeBytes = 32
	var cells cellReader
	var inside string
	s.uncalculated, s.margins = s.book.asksToCalculate, map[string]string{}
	s.mayBePainted = len(s.part.IDs("pivotTable")) > 0
	err := s.book.walk(s.markup, func(token xml.Token, _ int) error {
		if s.uncalculated {
			c, isComplete := cells.visit(token)
			s.uncalculated = !isComplete || !c.isFormula || c.isPlaceholder()
		}
		switch t := token.(type) {
		case xml.StartElement:
			inside = t.Name.Local
			s.scanElement(t)
		case xml.CharData:
			if inside == pageHeader || inside == pageFooter {
				s.margins[inside], inside = string(t), ""
			}
		}
		if int64(len(s.merges))*mergeBytes > 4*s.book.maxBytes {
			return limit.Errorf("the sheet %q has more than the limit of %d merged cells", s.Name, len(s.merges)-1)
		}
		return nil
	})
	slices.SortStableFunc(s.merges, func(a, b merge) int { return a.top - b.top })
	return err
}

func (s *Sheet) scanElement(e xml.StartElement) {
	switch e.Name.Local {
	case "col":
		if isHidden(e, "width") {
			last := min(integer(e, "max"), excelize.MaxColumns)
			s.hiddenColumns = extended(s.hiddenColumns, last)
			for column := max(integer(e, "min"), 1); column <= last; column++ {
				s.hiddenColumns[column-1] = true
			}
		}
	case "mergeCell":
		if m, ok := parseMerge(ooxml.Attribute(e, "ref")); ok {
			s.merges = append(s.merges, m)
		}
	case "conditionalFormatting", "tablePart", "picture":
		s.mayBePainted = true
	case "legacyDrawing":
		s.legacyDrawing = ooxml.Attribute(e, "id")
	}
}

// isHidden reports whether a row or a column is hidden, by a filter too, or too small to show anything.
func isHidden(e xml.StartElement, sizeAttribute string) bool {
	const least = 0.1
	if isTrue(ooxml.Attribute(e, "hidden")) {
		return true
	}
	size, err := strconv.ParseFloat(ooxml.Attribute(e, sizeAttribute), 64)
	// Libraries write a size of 0 for the default, and then do not call it custom.
	return err == nil && size < least && (isTrue(ooxml.Attribute(e, "customWidth")) || isTrue(ooxml.Attribute(e, "customHeight")))
}

func integer(e xml.StartElement, attribute string) int { return whole(ooxml.Attribute(e, attribute)) }
