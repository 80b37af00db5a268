package draft

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
)

// A Flow sets marked-up text as lines, paragraphs and rows of cells. A gap is
// written only once text follows it, so empty markup leaves no trace.
type Flow struct {
	draft *Draft
	err   error

	// Prefix is written before the next text: a bullet, or the mark of a heading.
	Prefix string

	started    bool
	gap        Gap
	rows       int  // how many rows of tables are open, one inside the other
	bars       int  // the borders of cells that are still to be written
	rowHasText bool // whether the row has any text so far
}

// A Gap separates two pieces of text. Of several, the widest counts.
type Gap int

// The gaps, from the narrowest.
const (
	noGap Gap = iota
	WordGap
	LineGap
	ParagraphGap
)

func (g Gap) String() string { return [...]string{"", " ", "\n", "\n\n"}[g] }

// NewFlow returns a flow that writes to a draft.
func NewFlow(d *Draft) Flow { return Flow{draft: d} }

// Err is the first error, after which nothing more is written.
func (f *Flow) Err() error { return f.err }

// Fail ends the flow with an error.
func (f *Flow) Fail(err error) { f.err = cmp.Or(f.err, err) }

// Separate asks for a gap before the next text.
func (f *Flow) Separate(g Gap) {
	if f.rows > 0 {
		g = min(g, WordGap) // a row stays on one line
	}
	f.gap = max(f.gap, g)
}

// Words writes text in which any run of white space is one space.
func (f *Flow) Words(text string) {
	if strings.TrimLeftFunc(text, unicode.IsSpace) != text {
		f.Separate(WordGap)
	}
	f.Verbatim(strings.Join(strings.Fields(text), " "))
	if strings.TrimRightFunc(text, unicode.IsSpace) != text {
		f.Separate(WordGap)
	}
}

var cellSpelling = strings.NewReplacer("\n", " ", "|", `\|`)

// Verbatim writes text with its white space.
func (f *Flow) Verbatim(text string) {
	if text == "" {
		return
	}
	if f.rows > 0 {
		text = cellSpelling.Replace(text)
	}
	if f.started {
		f.Write(f.gap.String())
	}
	f.Write(strings.Repeat("| ", f.bars) + f.Prefix + text)
	f.started, f.rowHasText, f.gap, f.Prefix, f.bars = true, true, noGap, "", 0
}

// StartRow starts a row of a table.
func (f *Flow) StartRow() {
	f.rows++
	f.gap, f.bars, f.rowHasText = max(f.gap, LineGap), 0, false
}

// StartCell starts a cell, or passes over a place that a merged cell covers.
func (f *Flow) StartCell() {
	f.Separate(WordGap)
	f.bars++
}

// EndRow ends a row. One with no text leaves no trace.
func (f *Flow) EndRow() {
	if f.rowHasText {
		f.Write(strings.Repeat(" |", f.bars+1))
	}
	f.rows--
	f.gap, f.Prefix, f.bars, f.rowHasText = max(f.gap, LineGap), "", 0, false
}

// Write adds text directly after the last, before any gap.
func (f *Flow) Write(text string) {
	if f.err == nil {
		f.err = f.draft.Write(text)
	}
}

// Span reads how many columns or rows a merged cell covers.
func Span(value string) int {
	const most = 100
	n, _ := strconv.Atoi(strings.TrimSpace(value))
	return min(max(n, 1), most)
}
