// Package sheet reads xlsx workbooks.
package sheet

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/ooxml"

	"github.com/shopspring/decimal"
	"github.com/xuri/excelize/v2"
)

// A Workbook is an xlsx file. Large sheets wait in temporary files until it is closed.
type Workbook struct{ file *excelize.File }

// OpenWorkbook checks a whole file before any row is read. maxBytes bounds
// one cell, and what is unpacked into memory. Errors are as those of convert.Read.
func OpenWorkbook(data []byte, maxBytes int64) (book *Workbook, err error) {
	defer limit.Recover(&err)
	archive, err := ooxml.Open(data, ".xlsx")
	if err != nil {
		return nil, err
	}
	const maxRatio = 100 // real sheets pack to a tenth or a twentieth
	streamed := ooxml.PartsNamed(archive, "xl/worksheets/sheet*", "xl/sharedStrings.xml")
	held := slices.DeleteFunc(slices.Clone(archive.File), func(part *zip.File) bool { return slices.Contains(streamed, part) })
	packed := int64(len(data))
	if err := cmp.Or(ooxml.CheckUnpacked(archive.File, max(maxBytes, maxRatio*packed)), ooxml.CheckUnpacked(held, max(maxBytes, 2*packed))); err != nil {
		return nil, err
	}
	// The library takes broken XML for the end of a sheet, and would lose the rows after it.
	for _, part := range streamed {
		if err := ooxml.Walk(part, maxBytes, func(xml.Token, int) error { return nil }); err != nil {
			return nil, err
		}
	}
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{ShortDatePattern: "yyyy-mm-dd", UnzipXMLSizeLimit: 4 << 20})
	if err == nil && len(file.GetSheetList()) == 0 {
		err = errors.New("it has no sheets")
	}
	if err != nil {
		if file != nil {
			_ = file.Close()
		}
		return nil, fmt.Errorf("the file is damaged, or is not .xlsx: %w", err)
	}
	return &Workbook{file}, nil
}

// Close removes the temporary files.
func (w *Workbook) Close() error { return w.file.Close() }

// Sheets returns the names of the sheets, in order.
func (w *Workbook) Sheets() []string { return w.file.GetSheetList() }

// IsHidden reports whether a spreadsheet program hides a sheet.
func (w *Workbook) IsHidden(sheet string) bool {
	visible, err := w.file.GetSheetVisible(sheet)
	return err == nil && !visible
}

// Rows yields every row of a sheet from the first, empty ones too. A cell is
// as a spreadsheet program shows it, unless that would drop digits of a number.
func (w *Workbook) Rows(sheet string) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		shown, err := w.file.Rows(sheet)
		if err != nil {
			yield(nil, err)
			return
		}
		defer shown.Close()
		stored, err := w.file.Rows(sheet)
		if err != nil {
			yield(nil, err)
			return
		}
		defer stored.Close()
		for shown.Next() && stored.Next() {
			if cells, err := readCells(shown, stored); !yield(cells, err) || err != nil {
				return
			}
		}
		if err := shown.Error(); err != nil {
			yield(nil, err)
		}
	}
}

// Read is the [draft.Reader] of a workbook that is one document.
func Read(_ context.Context, d *draft.Draft, data []byte, _ string) error {
	book, err := OpenWorkbook(data, max(int64(d.MaxTextBytes), 16<<20))
	if err != nil {
		return err
	}
	defer book.Close()
	l := draft.NewFlow(d)
	for _, sheet := range slices.DeleteFunc(book.Sheets(), book.IsHidden) {
		l.Separate(draft.ParagraphGap)
		l.Words("# " + sheet)
		for cells, err := range book.Rows(sheet) {
			if err := cmp.Or(err, l.Err()); err != nil {
				return err
			}
			l.StartRow()
			for _, cell := range cells {
				l.StartCell()
				l.Words(cell)
			}
			l.EndRow()
		}
	}
	return l.Err()
}

func readCells(shownRow, storedRow *excelize.Rows) (cells []string, err error) {
	defer limit.Recover(&err)
	cells, err = shownRow.Columns()
	stored, storedErr := storedRow.Columns(excelize.Options{RawCellValue: true})
	for i := range min(len(cells), len(stored)) {
		if cells[i] != stored[i] {
			cells[i] = unrounded(cells[i], stored[i])
		}
	}
	return cells, cmp.Or(err, storedErr)
}

// Both bound the exponent, since arithmetic on a huge one would never end.
var (
	shownNumber  = regexp.MustCompile(`^\D*?(\d[\d,]*(?:\.\d+)?(?:E[+-]\d{1,3})?)(%?)\D*$`)
	storedNumber = regexp.MustCompile(`^-?\d{1,40}(\.\d{1,40})?([Ee][+-]?\d{1,3})?$`)
)

// unrounded returns shown, with the stored number in place of one that is a rounding of it.
func unrounded(shown, stored string) string {
	at := shownNumber.FindStringSubmatchIndex(shown)
	if at == nil || !storedNumber.MatchString(stored) {
		return strings.TrimSpace(shown) // formats pad numbers to line them up
	}
	if strings.ContainsAny(stored, ".Ee") {
		// Beyond 15 digits a fraction has only the noise of binary arithmetic.
		binary, _ := strconv.ParseFloat(stored, 64)
		stored = strconv.FormatFloat(binary, 'g', 15, 64)
	}
	exact, err := decimal.NewFromString(strings.TrimPrefix(stored, "-"))
	rounded, shownErr := decimal.NewFromString(strings.ReplaceAll(shown[at[2]:at[3]], ",", ""))
	if isPercentage := at[5] > at[4]; isPercentage {
		exact = exact.Shift(2)
	}
	// The library itself rounds long numbers to 15 digits.
	tolerance := decimal.Max(decimal.New(1, rounded.Exponent()), exact.Shift(-14))
	if off := exact.Sub(rounded).Abs(); err == nil && shownErr == nil && !off.IsZero() && off.LessThan(tolerance) {
		shown = shown[:at[2]] + exact.String() + shown[at[3]:]
	}
	return strings.TrimSpace(shown)
}
