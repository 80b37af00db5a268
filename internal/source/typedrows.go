package source

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"winnow/internal/source/convert"
	"winnow/internal/tempfile"
)

// typedRows makes items of the rows of Parquet or of a query. They come as JSON objects, and follow the rules of JSON Lines.
type typedRows struct {
	*settings
	// binary names the columns that hold bytes, which may be spelt as \x and hexadecimal digits.
	binary []string
	parser rowParser
}

// maxTypedRowBytes is the most JSON of one row that is looked at. It leaves room for the largest file, in hexadecimal digits.
func (s *settings) maxTypedRowBytes() int { return int(3 * s.MaxFileBytes) }

// spelledOutFile finds the start of bytes that are too many for a key or a checksum.
var spelledOutFile = regexp.MustCompile(`\\x[0-9a-f]{512}`)

func (t *typedRows) item(number int, row []byte) (it item) {
	defer func() { it.line, it.unit, it.raw = number, "row", row }()
	if len(row) > t.maxTypedRowBytes() {
		return item{problem: tooLong("the row", t.MaxFileBytes)}
	}
	fields, err := t.parser.parse(row)
	if err != nil {
		return item{problem: unreadable("%v", err)}
	}
	invalid := slices.IndexFunc(fields, func(f field) bool { return !utf8.Valid(f.value) })
	if invalid >= 0 {
		name := fields[invalid].name
		return item{id: rowItem(fields, t.settings).id, problem: unreadable("the field %q is not valid UTF-8", name)}
	}
	size := len(row)
	if at := t.binaryText(fields); at >= 0 {
		size -= len(fields[at].value)
		it = t.fileItem(fields, at)
	} else if it = rowItem(fields, t.settings); it.problem == nil && spelledOutFile.Match(it.text) && len(t.textFields) != 1 {
		it.problem = unreadable("a field of the text holds a file: name that field alone with --text-field, or leave it out")
	}
	if int64(size) > t.MaxFileBytes {
		return item{id: it.id, problem: tooLong("the row", t.MaxFileBytes)}
	}
	return it
}

// binaryText returns the index of the one field that is the row's text, if that holds bytes, and otherwise -1.
func (t *typedRows) binaryText(fields []field) int {
	if names := t.textFieldsOf(fields); len(names) == 1 && t.binary != nil && !t.aboutDocuments {
		if at, _ := findField(fields, names[0]); at >= 0 && fields[at].value.Kind() == '"' && slices.Contains(t.binary, fields[at].name) {
			return at
		}
	}
	return -1
}

// fileItem reads a row whose text is bytes as it would a file with no extension.
func (t *typedRows) fileItem(fields []field, at int) item {
	data := unquote(fields[at].value)
	if digits, ok := bytes.CutPrefix(data, []byte(`\x`)); ok {
		data, _ = hex.AppendDecode(nil, digits) // the readers wrote them
	}
	fields[at].value = []byte(`"a file"`) // the limit on text is not one on files
	it := rowItem(fields, t.settings)
	var file item
	if int64(len(data)) > t.MaxFileBytes {
		file.problem = tooLong("the file", t.MaxFileBytes)
	} else if mediaType := convert.TypeOfNameless(data); mediaType != "" {
		file = original(mediaType, data, t.settings)
	} else {
		file.text, file.problem = decodeText(data, t.settings)
	}
	it.text, it.mediaType, it.problem = file.text, file.mediaType, cmp.Or(it.problem, file.problem)
	return it
}

// checkColumns stops the command if the columns lack a field that a flag names, or have it twice.
func checkColumns(names []string, s *settings) error {
	err := checkHeader(tableRow{cells: names}, s)
	if missing, ok := errors.AsType[*missingFieldError](err); ok {
		missing.onlyRows = true
	}
	return err
}

// tempFile makes a file that lasts until f is closed.
func (f *file) tempFile() (*tempfile.File, error) {
	temp, err := tempfile.New()
	if err != nil {
		return nil, tempFileError(err)
	}
	f.closers = append(f.closers, temp)
	return temp, nil
}

func tempFileError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("keep the rows in a temporary file (see TMPDIR): %w", withoutPath(err))
}
