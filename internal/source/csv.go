package source

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
)

// delimited is the format of CSV and its kin. usual is the delimiter that the extension suggests.
func delimited(kind, usual string) format {
	return format{kind: kind, rows: true, open: func(f *file, content io.Reader, s *settings) (items, error) {
		return openCSV(f, content, usual, s)
	}}
}

func openCSV(f *file, content io.Reader, usual string, s *settings) (items, error) {
	const sampleBytes = 1 << 20
	var start []byte
	var err error
	content = peek(content, func(r io.Reader) { start, err = readUpTo(s.charset.NewReader(r), sampleBytes, f.size) })
	if err != nil && len(start) == 0 {
		return nil, err // After any text, the error is met again when the rows are read.
	}
	if s.WholeFiles || blank(start) || notText(start, nil) != nil {
		return openText(f, content, s) // What is no text gives one reject that says why.
	}
	layout, err := findLayout(start, usual, s)
	if s.mayBeWhole(layout.err) && s.takesWhole(f, outlineOfCSV(start, layout.delimiter)) {
		return openText(f, content, s)
	} else if err != nil {
		return nil, err
	}
	return func(yield func(item, error) bool) {
		if layout.header > 0 {
			noteTitles(f.name, layout.sample[layout.header], s)
		}
		table := newTable(layout.sample[layout.header])
		reader := newCSVReader(s.charset.NewReader(buffered(content)), layout.delimiter, s.MaxFileBytes)
		spaced := isSpaced(table.header)
		for row, ok := reader.next(); ok; row, ok = reader.next() {
			for i := 1; spaced && i < len(row.cells); i++ {
				row.cells[i] = strings.TrimPrefix(row.cells[i], " ")
			}
			wanted := table.isData(row.tableRow) || row.problem != nil && row.line > table.header.line
			if !wanted {
				continue
			}
			it := csvItem(row, table, s)
			if it.row = reader.rows; !yield(it, nil) {
				return
			}
		}
		if reader.lines.err != nil {
			yield(item{}, reader.lines.err)
		}
	}, nil
}

// isSpaced reports whether a header is typed with a space after each delimiter, as the rows then are.
func isSpaced(header tableRow) bool {
	return !slices.ContainsFunc(header.cells[1:], func(cell string) bool { return !strings.HasPrefix(cell, " ") })
}

func csvItem(row csvRow, t *table, s *settings) item {
	raw := []byte(row.raw)
	it := item{line: row.line, problem: row.problem}
	switch width := len(t.header.cells); {
	case row.problem != nil:
	case row.maybeInsideCell && (len(row.cells) != width || width == 1):
		it.problem = unreadable("the line may belong to the cell above it whose quote is not closed")
	case row.filledWidth() > width:
		it.problem = unreadable("the row has %d cells, and the header %d: put quotes around a cell that holds the delimiter", row.filledWidth(), width)
	default:
		it = t.item(row.tableRow, s)
		if invalid := s.invalidText(raw); invalid != nil {
			it.problem, it.others = invalid, nil
			if strings.ContainsRune(it.id, '\ufffd') {
				it.id = ""
			}
		}
	}
	it.raw = raw
	return it
}

// A csvLayout is one way to read the start of a file.
type csvLayout struct {
	delimiter string
	sample    []tableRow
	header    int
	err       error // what the header lacks
	fit       int   // how many rows have as many cells as the header, if that is several
}

// findLayout picks the delimiter that gives a header with the right fields and rows that match it.
func findLayout(start []byte, usual string, s *settings) (csvLayout, error) {
	delimiters := []string{s.Delimiter}
	if s.Delimiter == "" {
		delimiters = append([]string{usual}, slices.DeleteFunc([]string{",", ";", "\t", "|"}, func(d string) bool { return d == usual })...)
	}
	var layouts []csvLayout
	for _, delimiter := range delimiters {
		if layout := tryDelimiter(start, delimiter, s); len(layout.sample) > 0 {
			layouts = append(layouts, layout)
		} else if delimiter == usual {
			break
		}
	}
	if len(layouts) == 0 {
		return csvLayout{}, unreadable("the file holds no row that can be read")
	}
	slices.SortStableFunc(layouts, compareLayouts)
	best := layouts[0]
	header := best.sample[best.header]
	if invalid := s.invalidText([]byte(strings.Join(header.cells, ","))); invalid != nil {
		return best, flagErrorf("in the header, %s", invalid.cause)
	}
	switch {
	case best.err != nil:
		return best, best.err
	case len(header.cells) == 1:
		best.delimiter = ""
	case len(layouts) > 1 && compareLayouts(best, layouts[1]) == 0 && best.delimiter != "\t":
		return best, flagErrorf("its cells could be separated by %q or by %q: say which with --delimiter", best.delimiter, layouts[1].delimiter)
	}
	return best, nil
}

// compareLayouts puts the better one first.
func compareLayouts(a, b csvLayout) int {
	lacks := func(l csvLayout) int {
		if errors.As(l.err, new(*missingFieldError)) {
			return 1
		}
		return 0
	}
	return cmp.Or(lacks(a)-lacks(b), b.fit-a.fit, len(b.sample[b.header].cells)-len(a.sample[a.header].cells))
}

func tryDelimiter(start []byte, delimiter string, s *settings) csvLayout {
	layout := csvLayout{delimiter: delimiter}
	reader := newCSVReader(bytes.NewReader(start), delimiter, s.MaxFileBytes)
	for row, ok := reader.next(); ok && !isSampleComplete(layout.sample, s); row, ok = reader.next() {
		if row.filledWidth() > 0 {
			layout.sample = append(layout.sample, row.tableRow)
		}
	}
	if len(layout.sample) == 0 {
		return layout
	}
	layout.header, layout.err = findHeader(layout.sample, s)
	width := len(layout.sample[layout.header].cells)
	for _, row := range layout.sample[layout.header:] {
		if width > 1 && len(row.cells) == width {
			layout.fit++
		}
	}
	return layout
}
