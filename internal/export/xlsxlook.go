package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

// A numberFormat is one of those that are built into every spreadsheet.
type numberFormat int

const (
	generalFormat numberFormat = 0
	wholeFormat   numberFormat = 1
	textFormat    numberFormat = 49
)

const (
	// Widths are in characters.
	usualWidth    = 18
	documentWidth = 80
	// heldColor is the pale yellow that spreadsheets have for "neutral".
	heldColor = "FFEB9C"
	// choicesSheet is hidden. A list that is written into its validation could hold no comma, and only 255 characters.
	choicesSheet = "choices"
)

// A look is all that a cell's style depends on.
type look struct {
	format           numberFormat
	isHeld, isHeader bool
}

func addStyles(book *excelize.File, wrapped bool) (_ map[look]int, err error) {
	looks := []look{{format: textFormat, isHeader: true}}
	for _, format := range []numberFormat{generalFormat, wholeFormat, textFormat} {
		looks = append(looks, look{format: format}, look{format: format, isHeld: true})
	}
	styles := map[look]int{}
	for _, l := range looks {
		style := excelize.Style{NumFmt: int(l.format)}
		if l.isHeader || l.isHeld {
			style.Font = &excelize.Font{Bold: true}
		}
		if wrapped && !l.isHeader {
			style.Alignment = &excelize.Alignment{Vertical: "top", WrapText: true}
		}
		if l.isHeld { // the weight and the box show in print, and to somebody who does not see the colour
			const mediumLine = 2
			style.Fill = excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{heldColor}}
			for _, side := range []string{"left", "right", "top", "bottom"} {
				style.Border = append(style.Border, excelize.Border{Type: side, Style: mediumLine, Color: "000000"})
			}
		}
		if l == (look{}) && !wrapped {
			continue // the default style
		} else if styles[l], err = book.NewStyle(&style); err != nil {
			return nil, err
		}
	}
	return styles, nil
}

// setColumns goes from the right, since the library puts the latest columns first, and a file must list them in order.
func (t *xlsxTable) setColumns(textStyle int) (err error) {
	// People add rows to a list's sheet, where 007 must not become 7.
	isText := func(c Column) bool { return c.Text && t.list != nil }
	last := len(t.Columns)
	for i, c := range slices.Backward(t.Columns) {
		if i > 0 && t.Columns[i-1].Width == c.Width && isText(t.Columns[i-1]) == isText(c) {
			continue
		}
		if isText(c) {
			err = cmp.Or(err, t.stream.SetColStyle(i+1, last, textStyle))
		}
		err, last = cmp.Or(err, t.stream.SetColWidth(i+1, last, float64(cmp.Or(c.Width, usualWidth)))), i
	}
	return err
}

// heightOf estimates the points that a wrapped text needs. It keeps a row within one screen.
func heightOf(text string, c Column) float64 {
	const pointsPerLine, mostLines = 15, 24
	if c.hasSheet { // which is where a person reads it
		return pointsPerLine
	}
	lines := 0
	for line := range strings.Lines(text) {
		if lines += 1 + utf8.RuneCountInString(line)/cmp.Or(c.Width, usualWidth); lines >= mostLines {
			break
		}
	}
	return float64(pointsPerLine * min(lines, mostLines))
}

// addChoices lists the columns' choices in a sheet of their own, and tells each table where they stand.
func (w *xlsxWriter) addChoices() (err error) {
	var choices []string
	for _, t := range w.tables {
		t.choices = map[int]string{}
		for i, c := range t.Columns {
			if c.Choices != nil {
				t.choices[i] = fmt.Sprintf("%s!$A$%d:$A$%d", choicesSheet, len(choices)+1, len(choices)+len(c.Choices))
				choices = append(choices, c.Choices...)
			}
		}
	}
	if choices == nil {
		return nil
	}
	_, err = w.book.NewSheet(choicesSheet)
	for i, choice := range choices {
		err = cmp.Or(err, w.book.SetCellStr(choicesSheet, cellName(0, i+1), fitCell(choice)))
	}
	return cmp.Or(err, w.book.SetSheetVisible(choicesSheet, false))
}

// addHelp gives a sheet's header its descriptions as notes, and its columns their choices. A choice
// is only offered: the import checks what is typed, against the schema as it is by then.
func (w *xlsxWriter) addHelp(t *xlsxTable, sheet string) (err error) {
	for i, c := range t.Columns {
		if c.Description != "" {
			const longestNote = 2000
			note := excelize.Comment{Cell: cellName(i, 1), Author: "Winnow", Text: cutAt(printable(c.Description), longestNote), Width: 320, Height: 120}
			err = cmp.Or(err, w.book.AddComment(sheet, note))
		}
		if cells, ok := t.choices[i]; ok {
			list := excelize.NewDataValidation(true)
			list.Sqref = cellName(i, 2) + ":" + cellName(i, excelize.TotalRows)
			list.SetSqrefDropList(cells)
			err = cmp.Or(err, w.book.AddDataValidation(sheet, list))
		}
	}
	if w.forReview {
		err = cmp.Or(err, w.book.AutoFilter(sheet, "A1:"+cellName(len(t.Columns)-1, 1), nil))
	}
	return err
}

// cellName takes a column's index, and a row's number.
func cellName(column, row int) string {
	name, _ := excelize.CoordinatesToCellName(column+1, row) // a survey keeps the columns within the limit
	return name
}
