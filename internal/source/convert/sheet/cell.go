package sheet

import (
	"slices"
	"strconv"
	"strings"

	"winnow/internal/source/convert/ooxml/numfmt"
)

// The texts of cells whose content cannot be read.
const (
	Unsaved       = "[formula with no saved result]"
	pictureInCell = "[picture in a cell]"
)

// A Cell is one cell as a person sees it.
type Cell struct {
	// Text is as it is displayed, except that a number has its sign and all its digits.
	Text     string
	IsNumber bool
	// Concealed says that it has a value which its format or its colour does not show.
	Concealed bool
	// Columns is the width of the merged cell that has its text here, or 0 if there is none.
	Columns int
	// FromAbove says that this merged cell starts in an earlier row, whose text it repeats.
	FromAbove bool
}

// A storedCell is a cell as the file has it.
type storedCell struct {
	column, style         int
	kind, value           string
	runs                  []run
	hasValue              bool
	isFormula, isRichData bool
}

// isPlaceholder reports whether the cell is a formula with the result that libraries save for want of the real one.
func (c storedCell) isPlaceholder() bool { return c.isFormula && (c.value == "0" || c.value == "") }

// A style is what matters of a cell's formatting.
type style struct {
	format         *numfmt.Format
	font           font
	isWhiteOnWhite bool
}

var defaultStyle = style{format: numfmt.Parse("")}

func (w *Workbook) readStyles() {
	styles := w.file.Styles
	if styles == nil || styles.CellXfs == nil {
		return
	}
	formats, mayColour := map[int]*numfmt.Format{}, map[int]bool{6: true, 8: true, 38: true, 40: true} // as [Red] does
	if styles.NumFmts != nil {
		for _, custom := range styles.NumFmts.NumFmt {
			formats[custom.NumFmtID] = numfmt.Parse(custom.FormatCode)
			mayColour[custom.NumFmtID] = strings.Contains(custom.FormatCode, "[")
		}
	}
	for index, xf := range styles.CellXfs.Xf {
		s := defaultStyle
		if id := xf.NumFmtID; id != nil {
			if formats[*id] == nil {
				formats[*id] = numfmt.Parse(numfmt.BuiltIn(*id))
			}
			s.format = formats[*id]
		}
		if id := xf.FontID; id != nil && styles.Fonts != nil && *id >= 0 && *id < len(styles.Fonts.Font) {
			font := styles.Fonts.Font[*id]
			s.isWhiteOnWhite = font.Color != nil && font.Color.Tint == 0 && (xf.NumFmtID == nil || !mayColour[*xf.NumFmtID]) && w.isWhiteOnWhite(index)
			if font.Strike != nil && (font.Strike.Val == nil || *font.Strike.Val) {
				s.font.set("strike", "")
			}
			if font.VertAlign != nil && font.VertAlign.Val != nil {
				s.font.set("vertAlign", *font.VertAlign.Val)
			}
			if font.Name != nil && font.Name.Val != nil {
				s.font.set("rFont", *font.Name.Val)
			}
		}
		w.styles = append(w.styles, s)
	}
}

func (w *Workbook) isWhiteOnWhite(index int) bool {
	const white, solid = "FFFFFF", 1
	s, err := w.file.GetStyle(index)
	if err != nil || s.Font == nil {
		return false
	}
	isBare := s.Fill.Type != "gradient" && s.Fill.Pattern == 0 || s.Fill.Pattern == solid && slices.Equal(s.Fill.Color, []string{white})
	return isBare && strings.EqualFold(w.file.GetBaseColor(s.Font.Color, s.Font.ColorIndexed, s.Font.ColorTheme), white)
}

func (w *Workbook) styleOf(c storedCell) style {
	if c.style < 0 || c.style >= len(w.styles) {
		return defaultStyle
	}
	return w.styles[c.style]
}

// cell works out what a person sees. plain is the cell as in [Row.Plain].
func (s *Sheet) cell(c storedCell, plain string) Cell {
	style := s.book.styleOf(c)
	cell, runs := Cell{Text: plain}, c.runs
	switch {
	case c.isPlaceholder() && (s.uncalculated || c.value == "" && (c.kind != "str" || !c.hasValue)):
		return Cell{Text: Unsaved}
	case c.kind == "e" && c.isRichData && c.value == "#VALUE!":
		return Cell{Text: pictureInCell}
	case c.kind == "e", c.kind == "d" && isNumeral(plain):
		cell.Text = c.value
	case c.kind == "", c.kind == "n":
		if text, ok := style.format.Show(numfmt.Number{Stored: c.value, IsComputed: c.isFormula, From1904: s.book.from1904, Spelled: plain}); ok {
			cell = Cell{Text: text, IsNumber: true, Concealed: text == ""}
		}
	case style.format.HidesText():
		return Cell{Concealed: true}
	case c.kind == "s":
		runs = s.book.richStrings[whole(c.value)]
	}
	if style.isWhiteOnWhite && len(runs) == 0 && !s.mayBePainted { // a run has a colour of its own
		return Cell{Concealed: true}
	}
	if style.font.matters() && len(runs) == 0 {
		runs = []run{{text: []byte(cell.Text)}}
	}
	if style.font.matters() || anyFontMatters(runs) {
		cell.Text = marked(runs, style.font)
	}
	return cell
}

func isNumeral(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}
