package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/lists"
	"winnow/internal/source/postgres"
)

// ErrUnavailable is wrapped by an error from [OpenQuery] that is not the user's to fix.
var ErrUnavailable = postgres.ErrUnavailable

// A Query selects rows from the user's own Postgres.
type Query struct {
	URL, SQL string
	// Progress, if set, is called with the number of rows that have arrived.
	Progress func(rows int64)
}

// OpenQuery is [Open] for a query. It copies the rows to a temporary file and disconnects,
// since documents may be taken over hours, and an open transaction keeps a database from cleaning up.
func OpenQuery(ctx context.Context, query Query, opts Options) (*Reader, error) {
	if opts.ID != "" || opts.WholeFiles || opts.Format != "" || opts.Encoding != "" || opts.Delimiter != "" || opts.Sheet != "" || opts.HeaderRow != 0 {
		return nil, errors.New("--query reads no file, so it cannot go with --id, --whole-files, --format, --encoding, --delimiter, --header-row or --sheet")
	}
	s, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	f := &file{name: "the query", format: format{kind: "Postgres", rows: true}, stream: true}
	if f.opened, err = query.open(ctx, f, s); err != nil {
		f.close()
		return nil, fmt.Errorf("--query: %w", err)
	}
	return &Reader{settings: s, inputs: []*input{{stream: f}}}, nil
}

func (query Query) open(ctx context.Context, f *file, s *settings) (items, error) {
	prepared, err := postgres.Prepare(ctx, query.URL, query.SQL)
	if err != nil {
		return nil, err
	}
	defer prepared.Close()
	header := tableRow{cells: lists.Map(prepared.Columns, func(c postgres.Column) string { return c.Name })}
	if err := checkColumns(header.cells, s); err != nil {
		return nil, err
	}
	typed, table := &typedRows{settings: s}, newTable(header)
	var needed []int
	var keys [][]byte
	for i, c := range prepared.Columns {
		if name := cmp.Or(table.names[i], table.positionalName("column", i)); s.needsField(name) {
			key, _ := jsontext.AppendQuote(nil, name) // the server sends UTF-8
			needed, keys = append(needed, i), append(keys, append(key, ':'))
			if c.IsBinary {
				typed.binary = append(typed.binary, name)
			}
		}
	}

	temp, err := f.tempFile()
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(temp, 64<<10)
	var count int64
	var line []byte
	for values, err := range prepared.Rows(ctx, needed) {
		if err != nil {
			return nil, err
		}
		line = appendLine(line[:0], keys, values, s.maxTypedRowBytes())
		if _, err := out.Write(line); err != nil {
			return nil, tempFileError(err)
		}
		if count++; query.Progress != nil {
			query.Progress(count)
		}
	}
	if count == 0 {
		s.note("the query selects no rows.")
	}
	return typed.readLines(io.NewSectionReader(temp, 0, math.MaxInt64)), tempFileError(out.Flush())
}

// appendLine appends a row as a line of JSON, which is cut just after maxBytes.
func appendLine(line []byte, keys, values [][]byte, maxBytes int) []byte {
	line = append(line, '{')
	for i, value := range values {
		line = append(append(append(line, keys[i]...), value[:min(len(value), maxBytes)]...), ',')
	}
	line[len(line)-1] = '}'
	line = line[:min(len(line), maxBytes+1)]
	for i, b := range line {
		if b == '\n' { // a value of the type json keeps the white space between its parts
			line[i] = ' '
		}
	}
	return append(line, '\n')
}

func (t *typedRows) readLines(content io.Reader) items {
	return func(yield func(item, error) bool) {
		lines := bufio.NewReaderSize(content, 64<<10)
		for number := 1; ; number++ {
			line, err := lines.ReadBytes('\n')
			if errors.Is(err, io.EOF) || !yield(t.item(number, bytes.TrimSuffix(line, []byte("\n"))), err) || err != nil {
				return
			}
		}
	}
}
