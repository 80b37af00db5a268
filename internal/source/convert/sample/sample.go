// Package sample makes small files of each kind, for tests. A file is a string of its bytes.
package sample

import (
	"archive/zip"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err) // everything here is written to memory
	}
}

// Gzip compresses a file.
func Gzip(content string) string {
	var file strings.Builder
	packer := gzip.NewWriter(&file)
	must(io.WriteString(packer, content))
	check(packer.Close())
	return file.String()
}

// Zip packs files by name.
func Zip(parts map[string]string) string {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		must(io.WriteString(must(archive.Create(name)), parts[name]))
	}
	check(archive.Close())
	return file.String()
}

// PNG is a black picture.
func PNG(width, height int) string {
	var file strings.Builder
	check(png.Encode(&file, image.NewGray(image.Rect(0, 0, width, height))))
	return file.String()
}

// WordPart wraps markup in the root element of a part of a Word file.
func WordPart(markup string) string {
	return `<?xml version="1.0" encoding="UTF-8"?><w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">` + markup + `</w:document>`
}

// Paragraph is the markup of one paragraph of a Word file.
func Paragraph(text string) string { return "<w:p><w:r><w:t>" + text + "</w:t></w:r></w:p>" }

// Word is a docx file with the given markup as its body.
func Word(markup string) string { return Zip(map[string]string{"word/document.xml": WordPart(markup)}) }

// A Sheet is the rows of one sheet of a workbook.
type Sheet struct {
	Name   string
	Hidden bool
	Rows   [][]any
}

// Formatted is a cell with a number format, such as 0.00.
type Formatted struct {
	Value  any
	Format string
}

// Workbook is an xlsx file.
func Workbook(sheets ...Sheet) string {
	book := newWorkbook(sheets...)
	defer book.Close()
	return must(book.WriteToBuffer()).String()
}

func newWorkbook(sheets ...Sheet) *excelize.File {
	book := excelize.NewFile()
	check(book.SetSheetName("Sheet1", sheets[0].Name))
	for _, sheet := range sheets {
		must(book.NewSheet(sheet.Name))
		check(book.SetSheetVisible(sheet.Name, !sheet.Hidden))
		for y, row := range sheet.Rows {
			for x, value := range row {
				cell := must(excelize.CoordinatesToCellName(x+1, y+1))
				if formatted, ok := value.(Formatted); ok {
					value = formatted.Value
					check(book.SetCellStyle(sheet.Name, cell, cell, must(book.NewStyle(&excelize.Style{CustomNumFmt: &formatted.Format}))))
				}
				check(book.SetCellValue(sheet.Name, cell, value))
			}
		}
	}
	return book
}

// Email is a message with the subject "Offer" and the given parts.
func Email(parts ...string) string {
	return "From: shop@example.com\r\nSubject: Offer\r\n" + Multipart("mixed", parts...)
}

// Multipart is a part of an e-mail that holds others.
func Multipart(subtype string, parts ...string) string {
	boundary := "--" + subtype + "\r\n"
	return fmt.Sprintf("Content-Type: multipart/%s; boundary=%[1]s\r\n\r\n%s%s\r\n--%[1]s--\r\n", subtype, boundary, strings.Join(parts, "\r\n"+boundary))
}

// Part is a part of an e-mail, in base64.
func Part(headers, content string) string {
	return headers + "\r\nContent-Transfer-Encoding: base64\r\n\r\n" + base64.StdEncoding.EncodeToString([]byte(content))
}

// Attachment is a part of an e-mail whose kind only its name tells.
func Attachment(name, content string) string {
	return Part("Content-Type: application/octet-stream\r\nContent-Disposition: attachment; filename=\""+name+`"`, content)
}
