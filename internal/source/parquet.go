package source

import (
	"errors"
	"io"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/lists"
	"winnow/internal/source/parquet"
)

const parquetKind = "Parquet"

// openParquet reads content in place if it is an io.ReaderAt of f.size bytes, and otherwise from a copy.
func openParquet(f *file, content io.Reader, s *settings) (items, error) {
	if s.WholeFiles {
		return nil, errors.New("a Parquet file holds rows, and cannot be read as one document")
	}
	stored, size, err := f.randomAccess(content)
	if errors.As(err, new(*problem)) {
		return nil, errors.New(err.Error()) // as for any other damage, one reject would hide many lost rows
	} else if err != nil {
		return failing(err), nil
	}
	if size == 0 && f.stream {
		return func(func(item, error) bool) {}, nil
	}
	tracked := &trackedReaderAt{source: stored}
	table, err := parquet.Open(tracked, size)
	if tracked.err != nil {
		return failing(tracked.err), nil //nolint:nilerr // a failure to read ends the input, and is no reject
	} else if err != nil {
		return nil, err
	}
	addPartitions(table, f.name)
	if err := checkColumns(lists.Map(table.Columns, func(c parquet.Column) string { return c.Name }), s); err != nil {
		return nil, err
	}
	typed := typedRows{settings: s}
	needed := slices.DeleteFunc(table.Columns, func(c parquet.Column) bool {
		return !s.needsField(c.Name) || c.IsRowNumber && !s.namesField(c.Name)
	})
	for _, c := range needed {
		if c.IsBinary {
			typed.binary = append(typed.binary, c.Name)
		}
	}
	rows, err := table.Rows(needed, s.maxTypedRowBytes())
	if err != nil {
		return nil, flagError{err}
	}
	return func(yield func(item, error) bool) {
		defer rows.Close()
		for number := 1; ; number++ {
			switch row, err := rows.Next(); {
			case tracked.err != nil:
				yield(item{}, tracked.err)
			case errors.Is(err, io.EOF):
			case err != nil:
				yield(item{}, unreadable("only %d of %d rows could be read: %v", number-1, table.NumRows(), err))
			case yield(typed.item(number, row), nil):
				continue
			}
			return
		}
	}, nil
}

// addPartitions adds the columns that Spark, DuckDB and others move out of a file, into folders named as in year=2024.
func addPartitions(table *parquet.File, path string) {
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		name, text, ok := strings.Cut(folder, "=")
		if !ok || name == "" {
			continue
		}
		value := []byte("null")
		if text != "__HIVE_DEFAULT_PARTITION__" && text != "NULL" {
			value, _ = jsontext.AppendQuote(nil, unescapeFolder(text))
		}
		table.AddConstant(unescapeFolder(name), value)
	}
}

func unescapeFolder(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return printable(name)
}

// tableLog matches the files in which Delta Lake and Iceberg say which of a folder's Parquet files count.
var tableLog = regexp.MustCompile(`(^|/)(_delta_log/[^/]+|metadata/(v\d+|\d+-[\da-f-]+)\.metadata\.json)$`)

func refuseTableLog(*file, io.Reader, *settings) (items, error) {
	return nil, flagErrorf("this is the log of a Delta Lake or Iceberg table, whose files also hold deleted rows: export the table to Parquet first")
}

// startsAsParquet returns a reader of all of the content too.
func startsAsParquet(content io.Reader) (is bool, _ io.Reader) {
	content = peek(content, func(r io.Reader) {
		start, _ := readUpTo(r, int64(parquet.StartBytes), 0) // an error is met again
		is = parquet.Starts(start)
	})
	return is, content
}

// gzippedParquet also reads a file that has only its pages compressed, since people give that the same name.
func gzippedParquet(plain format) format {
	either := plain
	either.open = func(f *file, content io.Reader, s *settings) (items, error) {
		isPlain, content := startsAsParquet(content)
		if isPlain {
			return plain.open(f, content, s)
		}
		return gzipped(plain).open(f, content, s)
	}
	return either
}

// randomAccess copies what can be read only from the start to a temporary file.
func (f *file) randomAccess(content io.Reader) (_ io.ReaderAt, size int64, _ error) {
	if stored, ok := content.(io.ReaderAt); ok && !f.stream {
		return stored, f.size, nil
	}
	temp, err := f.tempFile()
	if err != nil {
		return nil, 0, err
	}
	tracked := &trackedReader{source: content}
	if size, err = io.Copy(temp, tracked); !errors.Is(err, tracked.err) {
		err = tempFileError(err)
	}
	return temp, size, err
}

// A trackedReaderAt keeps the first failure of I/O, which a library would report as damage.
type trackedReaderAt struct {
	source io.ReaderAt
	err    error
}

func (t *trackedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, io.EOF // only a damaged file points there
	}
	n, err := t.source.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) && t.err == nil {
		t.err = err
	}
	return n, err
}
