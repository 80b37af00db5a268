package source

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// sampleRows is how far down a table its header is looked for.
const sampleRows = 50

// A tableRow is one row of a CSV file or of a sheet.
type tableRow struct {
	line  int
	cells []string
}

// filledWidth is the number of cells up to the last one that is filled.
func (r tableRow) filledWidth() int {
	n := len(r.cells)
	for n > 0 && blankCell(r.cells[n-1]) {
		n--
	}
	return n
}

func blankCell(cell string) bool { return trimName(cell) == "" }

func trimName(cell string) string { return strings.TrimSpace(strings.Trim(cell, padding)) }

// asFields takes the cells for names.
func (r tableRow) asFields() []field {
	var fields []field
	for _, cell := range r.cells {
		if !blankCell(cell) {
			fields = append(fields, field{name: trimName(cell)})
		}
	}
	return fields
}

// findHeader picks the header from the first rows that are not empty, of which
// there is at least one. With an error it still returns the likeliest.
func findHeader(sample []tableRow, s *settings) (int, error) {
	if s.HeaderRow > 0 {
		at := slices.IndexFunc(sample, func(r tableRow) bool { return r.line == s.HeaderRow })
		if at < 0 {
			return 0, flagErrorf("row %d, which --header-row names, is empty or missing", s.HeaderRow)
		}
		return at, checkHeader(sample[at], s)
	}
	likely := firstFullRow(sample, s)
	err := checkHeader(sample[likely], s)
	if err == nil {
		return likely, nil
	}
	found, widest := likely, 0
	for at, row := range sample {
		// Further down, a cell that says "text" may be mere data.
		afterGap := at > 0 && row.line > sample[at-1].line+1
		mayBeHeader := at < likely || afterGap || hasField(row.asFields(), s.IDField) || sample[likely].filledWidth() == 1
		if mayBeHeader && row.filledWidth() > widest && checkHeader(row, s) == nil {
			found, widest, err = at, row.filledWidth(), nil
		}
	}
	return found, err
}

// firstFullRow skips titles, which fill fewer cells than the rows below them do.
func firstFullRow(sample []tableRow, s *settings) int {
	var widths []int
	for _, row := range sample[len(sample)/2:] {
		widths = append(widths, row.filledWidth())
	}
	slices.Sort(widths)
	usual := widths[len(widths)/2]
	return slices.IndexFunc(sample, func(r tableRow) bool {
		return r.filledWidth() >= usual || r.filledWidth() > 1 && hasField(r.asFields(), s.IDField)
	})
}

func checkHeader(row tableRow, s *settings) error {
	fields := row.asFields()
	columns := newColumnCheck(s)
	if columns.add(fields); !columns.satisfied() {
		return columns.err()
	}
	for _, name := range slices.Concat(s.textFieldsOf(fields), []string{s.IDField}) {
		if _, p := findField(fields, name); p != nil {
			return flagErrorf("%s", p.cause)
		}
	}
	return nil
}

// A table turns the rows below a header into items.
type table struct {
	header tableRow
	names  []string        // distinct, or "" for a column with no name
	taken  map[string]bool // the names that the header gives
	fields []field
	values []byte
}

func newTable(header tableRow) *table {
	t := &table{header: header, names: make([]string, len(header.cells)), taken: map[string]bool{}}
	var repeats []int
	for i, cell := range header.cells {
		if name := trimName(cell); t.taken[name] {
			repeats = append(repeats, i)
		} else if name != "" {
			t.names[i], t.taken[name] = name, true
		}
	}
	for _, i := range repeats {
		t.names[i] = t.positionalName(trimName(header.cells[i]), i)
	}
	return t
}

// positionalName gives a name that the header does not have, since one of two equal keys would be lost.
func (t *table) positionalName(name string, index int) string {
	suffix := "_" + strconv.Itoa(index+1)
	for name += suffix; t.taken[name]; {
		name += suffix
	}
	return name
}

// isData is false for titles, empty rows, and the header, which recurs where files were joined.
func (t *table) isData(row tableRow) bool {
	return row.line > t.header.line && row.filledWidth() > 0 && (len(row.cells) == 1 || !slices.EqualFunc(row.cells, t.header.cells, similarName))
}

// item makes every cell a string. Cells that are missing at the end of a row are empty.
func (t *table) item(row tableRow, s *settings) item {
	t.fields, t.values = t.fields[:0], t.values[:0]
	for i := range max(len(row.cells), len(t.names)) {
		name, cell := cellAt(t.names, i), cellAt(row.cells, i)
		if name == "" && blankCell(cell) {
			continue
		} else if name == "" {
			name = t.positionalName("column", i)
		}
		start := len(t.values)
		t.values, _ = jsontext.AppendQuote(t.values, cell) // The caller checks for invalid UTF-8.
		t.fields = append(t.fields, field{name: name, value: t.values[start:]})
	}
	it := rowItem(t.fields, s)
	it.id, it.line = strings.TrimSpace(it.id), row.line
	return it
}

func cellAt(cells []string, i int) string {
	if i < len(cells) {
		return cells[i]
	}
	return ""
}

// noteTitles tells the user what was skipped, in case it was data.
func noteTitles(name string, header tableRow, s *settings) {
	if s.HeaderRow == 0 {
		s.note("%s: took row %d for the header, and skipped what is above it. If that is wrong, give --header-row.", name, header.line)
	}
}

// isSampleComplete reports whether a sample is long enough to find the header in.
func isSampleComplete(sample []tableRow, s *settings) bool {
	return len(sample) >= sampleRows && sample[len(sample)-1].line >= s.HeaderRow
}
