package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	xlsx "winnow/internal/source/convert/sheet"
)

// A workbook is held in memory as it is packed, so unlike other files of rows it has a limit: this many times MaxFileBytes.
const workbookFactor = 4

// A sheet is a workbook's sheet with its header found, or with the reason to skip it.
type sheet struct {
	name   string
	sample []tableRow
	header int
	skip   error
}

func openWorkbook(f *file, content io.Reader, s *settings) (items, error) {
	limit := workbookFactor * s.MaxFileBytes
	if f.size > limit {
		return nil, tooLong("the workbook", limit)
	}
	data, err := readUpTo(content, limit+1, f.size)
	if err != nil {
		return nil, err
	} else if int64(len(data)) > limit {
		return nil, tooLong("the workbook", limit)
	}
	book, err := xlsx.OpenWorkbook(data, s.MaxFileBytes)
	if err != nil {
		return nil, problemOf(err)
	}
	f.closers = append(f.closers, book)
	sheets, err := findSheets(book, s)
	if err != nil {
		return nil, err
	}
	return func(yield func(item, error) bool) {
		for _, sheet := range sheets {
			if sheet.skip != nil {
				s.note("%s: skipped the sheet %q: %v", f.name, sheet.name, sheet.skip)
				continue
			}
			noteTitles(fmt.Sprintf("%s, sheet %q", f.name, sheet.name), sheet.sample, sheet.header, s)
			if !sheet.read(book, s, yield) {
				return
			}
		}
	}, nil
}

// findSheets returns the sheets that are not empty, at least one of which is to be read.
func findSheets(book *xlsx.Workbook, s *settings) (sheets []sheet, err error) {
	names := book.Sheets()
	if s.Sheet != "" {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, s.Sheet) })
		if at < 0 {
			return nil, flagErrorf("there is no sheet %q, which --sheet names; there are %s", s.Sheet, listNames(names))
		}
		names = names[at : at+1]
	}
	var firstErr error
	for _, name := range names {
		sheet := sheet{name: name}
		if sheet.sample, err = sampleSheet(book, name, s); err != nil {
			return nil, problemOf(err)
		}
		switch {
		case len(sheet.sample) == 0:
			continue
		case s.Sheet == "" && book.IsHidden(name):
			sheet.skip = errors.New("it is hidden. To read it, give --sheet")
		default:
			if sheet.header, sheet.skip = findHeader(sheet.sample, s); sheet.skip != nil && firstErr == nil {
				firstErr = fmt.Errorf("sheet %q: %w", name, sheet.skip)
			}
		}
		sheets = append(sheets, sheet)
	}
	if !slices.ContainsFunc(sheets, func(sheet sheet) bool { return sheet.skip == nil }) {
		return nil, cmp.Or[error](firstErr, unreadable("the workbook shows no rows"))
	}
	return sheets, nil
}

func sampleSheet(book *xlsx.Workbook, name string, s *settings) (sample []tableRow, err error) {
	line := 0
	for cells, err := range book.Rows(name) {
		if err != nil || isSampleComplete(sample, s) {
			return sample, err
		}
		line++
		if row := (tableRow{line, cells}); row.filledWidth() > 0 {
			sample = append(sample, row)
		}
	}
	return sample, nil
}

// read yields the sheet's rows, and reports whether to go on.
func (sheet sheet) read(book *xlsx.Workbook, s *settings, yield func(item, error) bool) bool {
	table, unit, line := newTable(sheet.sample[sheet.header]), fmt.Sprintf("sheet %q, row", sheet.name), 0
	for cells, err := range book.Rows(sheet.name) {
		line++
		if err != nil {
			return yield(item{line: line, unit: unit, problem: unreadable("the sheet cannot be read from here on: %v", err)}, nil)
		}
		row := tableRow{line, cells}
		if !table.isData(row) {
			continue
		}
		it := item{line: line, problem: tooLong("the row", s.MaxFileBytes)}
		if sizeOf(cells) <= s.MaxFileBytes {
			it = table.item(row, s)
			it.raw = []byte(strings.Join(cells, "\t"))
		}
		if it.unit = unit; !yield(it, nil) {
			return false
		}
	}
	return true
}

func sizeOf(cells []string) (size int64) {
	for _, cell := range cells {
		size += int64(len(cell))
	}
	return size
}
