package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
)

// A Row is a row that is about a document and holds no text of one, such as a gold record.
type Row struct {
	Line int
	ID   string
	// Fields is the rest of the row, as a JSON object.
	Fields json.RawMessage
}

// Rows reads a file of rows that each have an id. An error comes last, and names the line.
func Rows(path string, opts Options) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		opts.TextField, opts.IDField = defaultIDField, defaultIDField
		opts.aboutDocuments = true
		r, err := Open([]string{path}, opts)
		if missing, ok := errors.AsType[*missingFieldError](err); ok {
			err = fmt.Errorf("%s: the rows have no field %q; they have %s", path, missing.field, listNames(missing.present))
		}
		if err != nil {
			yield(Row{}, err)
			return
		}
		defer r.Close()
		for f := range r.files {
			for it, err := range f.items(r.settings) {
				if err == nil {
					err = it.rowError(path)
				}
				if !yield(Row{it.line, it.id, meta(it.others)}, err) || err != nil {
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
		return fmt.Errorf("%s, line %d: %s", path, it.line, it.problem.cause)
	default:
		return nil
	}
}
