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
	"slices"

	"github.com/xuri/excelize/v2"

	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/ooxml"
)

// A Workbook is an xlsx file. Large sheets wait in temporary files until it is closed.
type Workbook struct {
	Sheets []*Sheet

	ctx      context.Context //nolint:containedctx // it ends the reading of rows, which are an iterator
	file     *excelize.File
	maxBytes int64

	styles          []style
	richStrings     map[int][]run
	from1904        bool
	asksToCalculate bool // when it is opened
}

// OpenWorkbook checks a whole file before any row is read. maxBytes bounds
// one cell, and what is unpacked into memory. Errors are as those of convert.Read.
func OpenWorkbook(ctx context.Context, data []byte, maxBytes int64) (_ *Workbook, err error) {
	w := &Workbook{ctx: ctx, maxBytes: maxBytes, richStrings: map[int][]run{}}
	defer func() {
		if err != nil && w.file != nil {
			_ = w.Close()
		}
	}()
	defer limit.Recover(&err)
	archive, err := ooxml.Open(data, ".xlsx")
	if err != nil {
		return nil, err
	}
	if err := checkSize(archive, int64(len(data)), maxBytes); err != nil {
		return nil, err
	}
	w.file, err = excelize.OpenReader(bytes.NewReader(data), excelize.Options{ShortDatePattern: "yyyy-mm-dd", UnzipXMLSizeLimit: 4 << 20})
	if err == nil && len(w.file.GetSheetList()) == 0 {
		err = errors.New("it has no sheets")
	}
	if err != nil {
		return nil, fmt.Errorf("the file is damaged, or is not .xlsx: %w", err)
	}
	w.readStyles()
	for _, part := range ooxml.PartsNamed(archive, "xl/[sS]hared[sS]trings.xml") {
		if err := w.readRichStrings(part); err != nil {
			return nil, err
		}
	}
	return w, w.readSheets(data)
}

func checkSize(archive *zip.Reader, packed, maxBytes int64) error {
	const maxRatio = 100 // real sheets pack to a tenth or a twentieth
	streamed := ooxml.PartsNamed(archive, "xl/worksheets/sheet*", "xl/sharedStrings.xml")
	held := slices.DeleteFunc(slices.Clone(archive.File), func(part *zip.File) bool { return slices.Contains(streamed, part) })
	return cmp.Or(ooxml.CheckUnpacked(archive.File, max(maxBytes, maxRatio*packed)), ooxml.CheckUnpacked(held, max(maxBytes, 2*packed)))
}

func (w *Workbook) readSheets(data []byte) error {
	pkg, err := ooxml.OpenPackage(w.ctx, data, ".xlsx", int(w.maxBytes))
	if err != nil {
		return err
	}
	main, err := pkg.Main("xl/workbook.xml")
	if err != nil {
		return err
	}
	w.from1904, w.asksToCalculate = main.Root().Child("workbookPr").Is("date1904"), main.Root().Child("calcPr").Is("fullCalcOnLoad")
	for _, entry := range main.Root().Child("sheets").Children() {
		s := &Sheet{Name: entry.Attr("name"), Hidden: cmp.Or(entry.Attr("state"), "visible") != "visible", book: w}
		if s.part, s.markup, err = main.Stream(entry.Attr("r:id")); err != nil && s.Hidden {
			continue // as is a module of macros
		} else if err != nil {
			return fmt.Errorf("the sheet %q is damaged: %w", s.Name, err)
		}
		if err := s.scan(); err != nil {
			return err
		}
		w.Sheets = append(w.Sheets, s)
	}
	return nil
}

func (w *Workbook) walk(part *zip.File, visit func(token xml.Token, depth int) error) error {
	return ooxml.Walk(part, w.maxBytes, func(token xml.Token, depth int) error {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		return visit(token, depth)
	})
}

// Close removes the temporary files.
func (w *Workbook) Close() error { return w.file.Close() }
