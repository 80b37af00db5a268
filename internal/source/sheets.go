package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"winnow/internal/source/convert"
	xlsx "winnow/internal/source/convert/sheet"
)

// A workbook is held in memory as it is packed, so unlike other files of rows it has a limit: this many times MaxFileBytes.
const workbookFactor = 4

// A sheet is a workbook's sheet with its header found, or with the reason to skip it.
type sheet struct {
	*xlsx.Sheet
	header sheetHeader
	skip   error
}

func openWorkbook(f *file, content io.Reader, s *settings) (items, error) {
	whole := converted(convert.Workbook).open
	if s.WholeFiles {
		return whole(f, content, s)
	}
	data, err := readWorkbook(f, content, s)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, unreadable("the file is empty")
	}
	if other := convert.TypeOfContent(data); other != "" && other != convert.Workbook {
		return converted(other).open(f, bytes.NewReader(data), s)
	}
	book, err := xlsx.OpenWorkbook(context.Background(), data, s.MaxFileBytes)
	if err != nil {
		return nil, problemOf(err)
	}
	f.closers = append(f.closers, book)
	sheets, err := findSheets(book, s)
	if s.mayBeWhole(err) && s.takesWhole(f, outlineOfWorkbook(book)) {
		return whole(f, bytes.NewReader(data), s)
	} else if err != nil {
		return nil, err
	}
	return func(yield func(item, error) bool) {
		for _, sheet := range sheets {
			if sheet.skip != nil {
				s.note("%s: skipped the sheet %q: %v", f.name, sheet.Name, sheet.skip)
			} else if !newSheetReader(sheet, s).read(fmt.Sprintf("%s, sheet %q", f.name, sheet.Name), yield) {
				return
			}
		}
	}, nil
}

func readWorkbook(f *file, content io.Reader, s *settings) ([]byte, error) {
	limit := workbookFactor * s.MaxFileBytes
	if f.size > limit {
		return nil, tooLong("the workbook", limit)
	}
	data, err := readUpTo(content, limit+1, f.size)
	if err == nil && int64(len(data)) > limit {
		return nil, tooLong("the workbook", limit)
	}
	return data, err
}

var errNoRows = unreadable("the workbook shows no rows")

// findSheets returns the sheets that are not empty, at least one of which is to be read.
func findSheets(book *xlsx.Workbook, s *settings) (sheets []sheet, _ error) {
	var names []string
	var firstErr error
	early := 0
	for i, candidate := range book.Sheets {
		if s.Sheet != "" && !strings.EqualFold(candidate.Name, s.Sheet) {
			names = append(names, candidate.Name)
			continue
		}
		sheet := sheet{Sheet: candidate}
		sample, err := sampleSheet(candidate, s)
		if err != nil {
			return nil, problemOf(err)
		} else if len(sample) == 0 {
			continue
		}
		sheet.header, sheet.skip = findSheetHeader(sample, s)
		isEarly, columns := false, sheet.header.names.cells
		if s.ReadFirst != nil {
			if isEarly, err = s.ReadFirst(sheet.Name, i == 0, columns); err != nil {
				return nil, flagError{err}
			}
		}
		switch {
		case isEarly:
			sheets, early = slices.Insert(sheets, early, sheet), early+1
			continue
		case s.Sheet == "" && sheet.Hidden:
			sheet.skip = errors.New("it is hidden. To read it, give --sheet")
		case s.Sheet == "" && i > 0 && isOwnItems(columns):
			sheet.skip = errors.New("it holds the items of an export's records. To read it, give --sheet")
		case sheet.skip != nil && firstErr == nil:
			firstErr = fmt.Errorf("sheet %q: %w", sheet.Name, sheet.skip)
		}
		sheets = append(sheets, sheet)
	}
	switch {
	case len(names) == len(book.Sheets):
		return nil, flagErrorf("there is no sheet %q, which --sheet names; there are %s", s.Sheet, listNames(names))
	case !slices.ContainsFunc(sheets, func(sheet sheet) bool { return sheet.skip == nil }):
		return nil, cmp.Or[error](firstErr, errNoRows)
	}
	return sheets, nil
}

func sampleSheet(sheet *xlsx.Sheet, s *settings) (sample []xlsx.Row, _ error) {
	var plain []tableRow
	for row, err := range sheet.Rows() {
		if err != nil || isSampleComplete(plain, s) {
			return sample, err
		}
		if plainRow(row).filledWidth() > 0 {
			sample, plain = append(sample, row), append(plain, plainRow(row))
		}
	}
	return sample, nil
}

func plainRow(row xlsx.Row) tableRow { return tableRow{row.Line, row.Plain} }
