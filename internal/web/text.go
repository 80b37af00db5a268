package web

import (
	"strings"
	"unicode/utf8"
)

const (
	// pieceBytes is about the size of the pieces of a text, each of which a browser lays out and marks on its own.
	pieceBytes = 4000
	// mostCells bounds the cells that are set as tables, which cost a browser far more than lines do.
	mostCells = 20_000
)

// block is a part of a document's text view. One of its fields is set.
type block struct {
	// Page is the number of the page that starts here.
	Page    int
	Text    *piece
	Table   [][]piece
	Picture *pictureView
}

// piece is a stretch of a document. Start counts code points, as evidence does, and Text has one for each of the document's.
type piece struct {
	Start int
	Text  string
}

// textCutter cuts a document into blocks, from its start on.
type textCutter struct {
	blocks []block
	// rest is what is left of the document, and start is where that begins.
	rest  string
	start int
	// spareCells is how many more cells may be set as tables.
	spareCells int
}

// textBlocks starts a block at each page, so that no two pages run together, and puts each
// picture after the line that it stands in. hasTables says that a converter wrote the rows with bars.
func textBlocks(document string, pictures []pictureView, hasTables bool) []block {
	c := textCutter{rest: document}
	if hasTables {
		c.spareCells = mostCells
	}
	page := 1
	if strings.Contains(document, "\f") {
		c.blocks = append(c.blocks, block{Page: page})
	}
	for c.rest != "" || len(pictures) > 0 {
		done := len(document) - len(c.rest)
		switch {
		case len(pictures) > 0 && (pictures[0].at <= done || c.rest == ""):
			c.blocks, pictures = append(c.blocks, block{Picture: &pictures[0]}), pictures[1:]
		case c.rest[0] == '\f':
			c.take(1)
			page++
			c.blocks = append(c.blocks, block{Page: page})
		case c.isRow(firstLine(c.rest)):
			c.addRow()
		case len(pictures) > 0:
			c.addLines(min(pieceBytes, pictures[0].at-done))
		default:
			c.addLines(pieceBytes)
		}
	}
	return c.blocks
}

func (c *textCutter) take(bytes int) piece {
	p := piece{c.start, displayed(c.rest[:bytes])}
	c.rest, c.start = c.rest[bytes:], c.start+utf8.RuneCountInString(p.Text)
	return p
}

// displayed replaces, one for one, what a browser would drop or merge, and so keeps the offsets of evidence true.
func displayed(text string) string {
	return strings.Map(func(r rune) rune { // a byte that is not UTF-8 becomes one character too
		if r == '\r' || r == '\v' {
			return '\n'
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", " \n"))
}

// addLines adds whole lines until they have some length, or a page or a table starts.
func (c *textCutter) addLines(bytes int) {
	end := len(firstLine(c.rest))
	for end < min(bytes, len(c.rest)) && c.rest[end] != '\f' {
		line := firstLine(c.rest[end:])
		if c.isRow(line) {
			break
		}
		end += len(line)
	}
	c.blocks = append(c.blocks, block{Text: new(c.take(end))})
}

// firstLine includes the line's break. It cuts a very long line short, after a space if it can.
func firstLine(text string) string {
	head := text[:min(len(text), 4*pieceBytes)]
	switch end := strings.IndexAny(head, "\n\f"); {
	case end >= 0 && head[end] == '\f':
		return head[:end]
	case end >= 0:
		return head[:end+1]
	case len(head) == len(text):
		return text
	}
	if space := strings.LastIndexByte(head, ' '); space >= 0 {
		return head[:space+1]
	}
	for len(head) > 4*pieceBytes-utf8.UTFMax && !utf8.RuneStart(text[len(head)]) {
		head = head[:len(head)-1]
	}
	return head
}

func (c *textCutter) isRow(line string) bool {
	line = strings.TrimSuffix(line, "\n")
	return c.spareCells > 0 && len(line) > len("| |") && strings.HasPrefix(line, "| ") && strings.HasSuffix(line, " |")
}

// addRow adds a line such as "| a | | b |" to the table before it, or to a new one.
func (c *textCutter) addRow() {
	const border = " |"
	line := firstLine(c.rest)
	var row []piece
	c.take(len("|"))
	cells := strings.TrimSuffix(strings.TrimSuffix(line[len("|"):], "\n"), border)
	for cell := range strings.SplitSeq(cells, border) {
		row = append(row, c.take(len(cell)))
		c.take(len(border))
	}
	if strings.HasSuffix(line, "\n") {
		c.take(len("\n"))
	}
	c.spareCells -= len(row)
	if len(c.blocks) == 0 || c.blocks[len(c.blocks)-1].Table == nil {
		c.blocks = append(c.blocks, block{})
	}
	table := &c.blocks[len(c.blocks)-1].Table
	*table = append(*table, row)
}
