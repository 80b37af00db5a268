package sample

import "github.com/xuri/excelize/v2"

// An Edit changes the sheet "Sheet1" of a workbook.
type Edit func(book *excelize.File) error

// EditedSheet is an xlsx file with one sheet, which has some rows and is then edited.
func EditedSheet(rows [][]any, edits ...Edit) string {
	book := newWorkbook(Sheet{Name: "Sheet1", Rows: rows})
	defer book.Close()
	for _, edit := range edits {
		check(edit(book))
	}
	return must(book.WriteToBuffer()).String()
}

// Merge merges a range of cells.
func Merge(from, to string) Edit {
	return func(book *excelize.File) error { return book.MergeCell("Sheet1", from, to) }
}

// HideRow hides a row, from 1.
func HideRow(row int) Edit {
	return func(book *excelize.File) error { return book.SetRowVisible("Sheet1", row, false) }
}

// HideColumn hides a column, such as B.
func HideColumn(column string) Edit {
	return func(book *excelize.File) error { return book.SetColVisible("Sheet1", column, false) }
}

// Formula sets a formula, and saves no result.
func Formula(cell, formula string) Edit {
	return func(book *excelize.File) error { return book.SetCellFormula("Sheet1", cell, formula) }
}
