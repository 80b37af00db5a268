package convert

import (
	"strings"
	"unicode"
)

// A layout sets marked-up text as lines, paragraphs and rows of cells. A gap is
// written only once text follows it, so empty markup leaves no trace.
type layout struct {
	draft *draft
	err   error

	started    bool
	gap        gap
	prefix     string // a bullet, or the mark of a heading
	rows       int    // how many rows of tables are open, one inside the other
	bars       int    // the borders of cells that are still to be written
	rowHasText bool   // whether the row has any text so far
}

// A gap separates two pieces of text. Of several, the widest counts.
type gap int

const (
	noGap gap = iota
	wordGap
	lineGap
	paragraphGap
)

func (g gap) String() string { return [...]string{"", " ", "\n", "\n\n"}[g] }

func (l *layout) separate(g gap) {
	if l.rows > 0 {
		g = min(g, wordGap) // a row stays on one line
	}
	l.gap = max(l.gap, g)
}

// words writes text in which any run of white space is one space.
func (l *layout) words(text string) {
	if strings.TrimLeftFunc(text, unicode.IsSpace) != text {
		l.separate(wordGap)
	}
	l.verbatim(strings.Join(strings.Fields(text), " "))
	if strings.TrimRightFunc(text, unicode.IsSpace) != text {
		l.separate(wordGap)
	}
}

var cellSpelling = strings.NewReplacer("\n", " ", "|", `\|`)

func (l *layout) verbatim(text string) {
	if text == "" {
		return
	}
	if l.rows > 0 {
		text = cellSpelling.Replace(text)
	}
	if l.started {
		l.write(l.gap.String())
	}
	l.write(strings.Repeat("| ", l.bars) + l.prefix + text)
	l.started, l.rowHasText, l.gap, l.prefix, l.bars = true, true, noGap, "", 0
}

func (l *layout) startRow() {
	l.rows++
	l.gap, l.bars, l.rowHasText = max(l.gap, lineGap), 0, false
}

// startCell starts a cell, or passes over a place that a merged cell covers.
func (l *layout) startCell() {
	l.separate(wordGap)
	l.bars++
}

func (l *layout) endRow() {
	if l.rowHasText {
		l.write(strings.Repeat(" |", l.bars+1))
	}
	l.rows--
	l.gap, l.prefix, l.bars, l.rowHasText = max(l.gap, lineGap), "", 0, false
}

func (l *layout) write(text string) {
	if l.err == nil {
		l.err = l.draft.write(text)
	}
}

// maxSpan bounds how many columns or rows one merged cell is taken to cover.
const maxSpan = 100
