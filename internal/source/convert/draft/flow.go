package draft

import (
	"cmp"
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

	// Style is that of the text that is written next.
	Style Style

	started  bool
	gap      Gap
	endsLine bool  // whether that gap would end a line, were it not in a row
	rows     []row // those that are open, one inside the other
	last     run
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

// NextParagraph returns a flow that goes on after what a draft already holds.
func NextParagraph(d *Draft) Flow { return Flow{draft: d, started: d.Len() > 0, gap: ParagraphGap} }

// Err is the first error, after which nothing more is written.
func (f *Flow) Err() error { return f.err }

// Fail ends the flow with an error.
func (f *Flow) Fail(err error) { f.err = cmp.Or(f.err, err) }

// Separate asks for a gap before the next text.
func (f *Flow) Separate(g Gap) {
	if f.InRow() {
		g, f.endsLine = min(g, WordGap), f.endsLine || g >= LineGap // a row stays on one line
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

// Label writes words that are about the document rather than of it, such as a picture's mark or an e-mail's header.
func (f *Flow) Label(text string) {
	f.draft.labelLetters += countLetters(text)
	f.Words(" " + text + " ")
}

// Verbatim writes text with its white space.
func (f *Flow) Verbatim(text string) {
	if f.InRow() {
		text = cellSpelling.Replace(text)
	}
	if f.Style == 0 {
		f.put(text, 0)
		return
	}
	for line := range strings.Lines(text) { // a mark neither spans lines nor starts or ends with a space
		words := strings.TrimSpace(line)
		before, after, _ := strings.Cut(line, words)
		f.putSpace(before)
		f.put(words, f.Style)
		f.putSpace(after)
	}
}

// putSpace keeps a single space as a gap, across which two runs can join.
func (f *Flow) putSpace(space string) {
	if space == " " {
		f.Separate(WordGap)
	} else {
		f.put(space, 0)
	}
}

// put writes text after the gap, borders and prefix that wait for it.
func (f *Flow) put(text string, style Style) {
	if text == "" || f.err != nil {
		return
	}
	between := f.openCells() + f.Prefix
	if f.endsLine && between == "" && f.InRow() && isDigit(text[0]) && isDigit(f.draft.tail(1)[0]) {
		f.Write(";") // 10 above 200 would read as 10 200
	}
	if f.started && !strings.HasPrefix(between, innerBorder) {
		between = f.gap.String() + between
	}
	f.writeRun(between, text, style)
	f.started, f.gap, f.endsLine, f.Prefix = true, noGap, false, ""
}

// Write adds text directly after the last, before any gap.
func (f *Flow) Write(text string) {
	if f.err == nil {
		f.err = f.draft.Write(text)
	}
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }
