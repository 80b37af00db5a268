package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
)

// A Row is a row that is about a document and is no input itself, such as a gold record.
type Row struct {
	Line int
	// Number is the one that a spreadsheet shows for a row of [Rows]. It differs from Line after a cell of several lines.
	Number int
	// Sheet is set for a row of [Rows] in a workbook.
	Sheet string
	ID    string
	// Fields is the rest of the row, as a JSON object.
	Fields json.RawMessage
	// Problem says why a row of [WholeRows] cannot be read.
	Problem error
}

// Rows reads a file of rows that each have an id. An error comes last, and names the line.
func Rows(path string, opts Options) iter.Seq2[Row, error] {
	opts.TextField = defaultIDField
	return func(yield func(Row, error) bool) {
		for it, err := range rowItems(path, opts) {
			if err == nil {
				err = it.rowError(path)
			}
			if !yield(Row{Line: it.line, Number: cmp.Or(it.row, it.line), Sheet: it.sheet, ID: it.id, Fields: meta(it.others)}, err) || err != nil {
				return
			}
		}
	}
}

// WholeRows is Rows for rows that need no id, and whose Fields are all that they have. A bad row does not stop the rest.
func WholeRows(path string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for it, err := range rowItems(path, Options{TextField: WholeRow}) {
			row := Row{Line: it.line, ID: it.id}
			switch {
			case err != nil:
			case it.line == 0:
				err = it.rowError(path)
			case it.problem != nil:
				row.Problem = it.problem
			default:
				row.Fields = it.text
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}

func rowItems(path string, opts Options) items {
	return func(yield func(item, error) bool) {
		opts.IDField, opts.aboutDocuments = defaultIDField, true
		r, err := Open([]string{path}, opts)
		if missing, ok := errors.AsType[*missingFieldError](err); ok {
			err = fmt.Errorf("%s: the rows have no field %q; they have %s", path, missing.field, listNames(missing.present))
		}
		if err != nil {
			yield(item{}, err)
			return
		}
		defer r.Close()
		for f := range r.inputs[0].files(r.settings, func() {}) {
			for it, err := range f.items(r.settings) {
				if !yield(it, err) {
					return
				}
			}
		}
	}
}

func (it item) rowError(path string) error {
	switch {
	case it.line == 0 && it.problem != nil:
		return fmt.Errorf("%s: %s", path, it.problem.cause)
	case it.line == 0:
		return fmt.Errorf("%s: expected rows, such as one JSON object on each line", path)
	case it.problem != nil:
		return fmt.Errorf("%s: %s", origin{path, it.unit}.place(it.line), it.problem.cause)
	default:
		return nil
	}
}
