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
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/ooxml"
)

// A Workbook is an xlsx file. Large sheets wait in temporary files until it is closed.
type Workbook struct {
	Sheets []*Sheet

	ctx      context.Context //nolint:containedctx // it ends the reading of rows, which are an iterator
	file     *excelize.File
	parts    map[string]*zip.File
	maxBytes int64

	styles          []style
	richStrings     map[int][]run
	from1904        bool
	asksToCalculate bool // when it is opened
}

// OpenWorkbook checks a whole file before any row is read. maxBytes bounds
// one cell, and what is unpacked into memory. Errors are as those of convert.Read.
func OpenWorkbook(ctx context.Context, data []byte, maxBytes int64) (_ *Workbook, err error) {
	w := &Workbook{ctx: ctx, maxBytes: maxBytes, parts: map[string]*zip.File{}, richStrings: map[int][]run{}}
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
	for _, part := range archive.File {
		w.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	w.file, err = excelize.OpenReader(bytes.NewReader(data), excelize.Options{ShortDatePattern: "yyyy-mm-dd", UnzipXMLSizeLimit: 4 << 20})
	if err == nil && len(w.file.GetSheetList()) == 0 {
		err = errors.New("it has no sheets")
	}
	if err != nil {
		return nil, fmt.Errorf("the file is damaged, or is not .xlsx: %w", err)
	}
	w.readStyles()
	if part := w.parts["xl/sharedstrings.xml"]; part != nil {
		if err := w.readRichStrings(part); err != nil {
			return nil, err
		}
	}
	return w, w.readSheets()
}

func checkSize(archive *zip.Reader, packed, maxBytes int64) error {
	const maxRatio = 100 // real sheets pack to a tenth or a twentieth
	streamed := ooxml.PartsNamed(archive, "xl/worksheets/sheet*", "xl/sharedStrings.xml")
	held := slices.DeleteFunc(slices.Clone(archive.File), func(part *zip.File) bool { return slices.Contains(streamed, part) })
	return cmp.Or(ooxml.CheckUnpacked(archive.File, max(maxBytes, maxRatio*packed)), ooxml.CheckUnpacked(held, max(maxBytes, 2*packed)))
}

func (w *Workbook) readSheets() error {
	book := w.file.WorkBook
	w.from1904 = book.WorkbookPr != nil && book.WorkbookPr.Date1904
	w.asksToCalculate = book.CalcPr != nil && book.CalcPr.FullCalcOnLoad != nil && *book.CalcPr.FullCalcOnLoad
	parts := map[string]*zip.File{}
	for _, main := range w.related("") {
		if path.Base(main.Name) != "app.xml" {
			for id, p := range w.related(main.Name) {
				parts[id] = p
			}
		}
	}
	for _, entry := range book.Sheets.Sheet {
		s := &Sheet{Name: entry.Name, Hidden: entry.State != "" && entry.State != "visible", book: w, part: parts[entry.ID]}
		if s.part == nil {
			return fmt.Errorf("the file is damaged: the sheet %q is missing", s.Name)
		}
		if err := s.scan(); err != nil {
			return err
		}
		w.Sheets = append(w.Sheets, s)
	}
	return nil
}

func (w *Workbook) related(name string) map[string]*zip.File {
	folder, own := path.Split(name)
	found := map[string]*zip.File{}
	if part := w.parts[strings.ToLower(folder+"_rels/"+own+".rels")]; part != nil {
		_ = w.walk(part, func(token xml.Token, _ int) error {
			if e, ok := token.(xml.StartElement); ok {
				target := ooxml.Attribute(e, "Target")
				if !path.IsAbs(target) {
					target = path.Join("/", folder, target)
				}
				if p := w.parts[strings.ToLower(target[1:])]; p != nil {
					found[ooxml.Attribute(e, "Id")] = p
				}
			}
			return nil
		})
	}
	return found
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
