package source

import (
	"io"
	"strings"
)

// A csvReader splits delimited text into rows.
//
// encoding/csv does not serve here. It has no limit on the size of a row, and it
// either refuses the quote in `15" screen` or silently lets a quote that is
// never closed take in all the rows below it.
type csvReader struct {
	lines     *lineReader
	delimiter string // "" in a file of one column

	pending   string // lines to read once more, each with its LF
	number    int    // of the latest line
	rows      int    // read so far
	continued []byte // the current row's lines after its first, each with its LF
	overflow  bool   // the current row has passed the limit
}

// A csvRow has cells, or a problem.
type csvRow struct {
	tableRow
	raw     string
	problem *problem
	// maybeInsideCell says that the row may be a piece of a cell whose quote was not closed.
	maybeInsideCell bool
}

const maxColumns = 1 << 16

func newCSVReader(text io.Reader, delimiter string, limit int64) *csvReader {
	return &csvReader{lines: newLineReader(text, limit), delimiter: delimiter}
}

func (c *csvReader) line() (text string, ok bool) {
	c.number++
	if c.pending != "" {
		text, c.pending, _ = strings.Cut(c.pending, "\n")
		return text, true
	}
	if !c.lines.read() {
		return "", false
	}
	c.overflow = c.overflow || c.lines.tooLong
	return string(c.lines.raw), true
}

func (c *csvReader) next() (row csvRow, ok bool) {
	c.continued, c.overflow = c.continued[:0], false
	reread := c.pending != ""
	if row.raw, ok = c.line(); !ok {
		return row, false
	}
	c.rows++
	row.line, row.maybeInsideCell = c.number, reread
	cells, closed := c.cells(strings.TrimPrefix(row.raw, "\ufeff"), len(row.raw))
	switch {
	case c.lines.err != nil:
		return row, false
	case c.overflow:
		row.problem = tooLong("the row", c.lines.limit)
		if c.number > row.line {
			row.problem.cause += "; its quotes take in the lines below it, so check that they are closed"
		}
	case !closed:
		row.problem = unreadable("a quote is opened and not closed; inside a quoted cell, write a quote twice")
		c.pending, c.number = c.pending+string(c.continued), row.line
	case len(cells) > maxColumns:
		row.problem = unreadable("the row has more than %d cells", maxColumns)
	default:
		row.cells = cells
		if len(c.continued) > 0 {
			row.raw += "\n" + string(c.continued[:len(c.continued)-1])
		}
	}
	return row, true
}

func (c *csvReader) cells(text string, size int) (cells []string, closed bool) {
	for more := true; more && len(cells) <= maxColumns; {
		var cell string
		quoted, isQuoted := strings.CutPrefix(strings.TrimLeft(text, " "), `"`)
		if isQuoted {
			opened := c.number
			var after string
			if cell, after, closed = c.quoted(quoted, size); !closed {
				return nil, false
			}
			var stray string
			stray, after, more = c.cut(after)
			switch {
			case blankCell(stray):
				text = after
			case c.number > opened:
				return nil, false
			default:
				isQuoted = false // its quotes are part of it, as in: "Aero" laptop
			}
		}
		if !isQuoted {
			cell, text, more = c.cut(text)
		}
		cells = append(cells, cell)
	}
	return cells, true
}

func (c *csvReader) cut(text string) (cell, rest string, more bool) {
	if c.delimiter == "" {
		return text, "", false
	}
	return strings.Cut(text, c.delimiter)
}

// quoted reads up to the quote that closes a cell, on this line or a later one.
func (c *csvReader) quoted(text string, size int) (cell, after string, closed bool) {
	var content strings.Builder
	for {
		part, rest, found := strings.Cut(text, `"`)
		if !c.overflow {
			content.WriteString(part)
		}
		if found && !strings.HasPrefix(rest, `"`) {
			return content.String(), rest, true
		}
		mark := byte('"')
		if text = strings.TrimPrefix(rest, `"`); !found {
			// No line is read a third time, which keeps the work linear.
			if c.pending != "" {
				return "", "", false
			}
			if text, found = c.line(); !found {
				return "", "", false
			}
			mark = '\n'
			if c.overflow = c.overflow || int64(size+len(c.continued)+len(text)) > c.lines.limit; !c.overflow {
				c.continued = append(append(c.continued, text...), '\n')
			}
		}
		if !c.overflow {
			content.WriteByte(mark)
		}
	}
}
