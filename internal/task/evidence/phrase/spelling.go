package phrase

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// spelling is a way to write folded text without its blanks, for comparison.
// Unless it joins digits, one blank stays between them, so that 16 is not in "1 6".
type spelling struct {
	// fewestDigits is how many a value needs for the spelling to be tried.
	fewestDigits int
	// plainNumbers writes 1,600 as 1600 and 1.60 as 1.6, and spacedNumbers 1 600 as 1600 too.
	plainNumbers, spacedNumbers bool
	// joinsDigits is for telephone and account numbers. It never joins two pages, since the first often ends with its own number.
	joinsDigits bool
	// dropsCommas is for lines and cells that a record joins, with or without a comma or a semicolon, as it does an address's.
	dropsCommas bool
	// joinsWords drops hyphens, for a value with a word that is broken at a line's end. Such a hyphen may or may not belong to the word.
	joinsWords bool
	// byColumn reads down each column, as the text of a cell that wraps is read.
	byColumn bool
	// acrossPages goes on from the foot of a column to the top of the next page.
	acrossPages bool
}

// The spellings, from the strictest to the loosest.
var (
	literal = spelling{}
	byLine  = []spelling{
		{fewestDigits: 1, plainNumbers: true},
		{fewestDigits: 4, plainNumbers: true, spacedNumbers: true},
		{fewestDigits: 5, joinsDigits: true},
		{dropsCommas: true},
		{dropsCommas: true, joinsWords: true},
	}
	byColumn = []spelling{
		{dropsCommas: true, byColumn: true},
		{dropsCommas: true, byColumn: true, joinsWords: true},
		{dropsCommas: true, byColumn: true, acrossPages: true},
		{dropsCommas: true, byColumn: true, acrossPages: true, joinsWords: true},
	}
)

// pattern spells a phrase. It is empty if the spelling is not for that phrase.
func (s spelling) pattern(p Phrase) (pattern []byte) {
	if p.digits < s.fewestDigits {
		return nil
	}
	s.byColumn = false
	pattern = make([]byte, 0, len(p.text.text))
	s.spell(p.text, func(c byte, _ fold.Range) bool { pattern = append(pattern, c); return true })
	return pattern
}

// appliesTo reports whether a pass in this spelling could find what the others do not.
func (s spelling) appliesTo(t *Text) bool {
	has := func(part string) bool { return strings.Contains(t.text, part) }
	switch {
	case s.joinsWords && t.wordBreaks().hyphens == nil:
		return false
	case s.acrossPages:
		return has(string(fold.PageBreak))
	default:
		return !s.byColumn || has("\n") && (has("|") || has("\t") || has("  "))
	}
}

// endOfColumn is a byte that is in no pattern.
const endOfColumn = 0

// insideNumber stands for an offset in the middle of a number whose spelling was changed.
const insideNumber = -1

// spell emits a text in this spelling, each byte with the range that it comes from, until emit returns false.
func (s spelling) spell(t *Text, emit func(c byte, from fold.Range) bool) {
	w := speller{spelling: s, text: t.text, emit: emit}
	switch {
	case s.byColumn:
		columns := t.byColumn
		if s.acrossPages {
			columns = t.acrossPages
		}
		columns().eachColumn(func(cell fold.Range, isLast bool) bool {
			w.next, w.isAfterBlank = cell.Start, true
			if w.copyTo(cell.End); isLast {
				w.put(endOfColumn, fold.Range{})
			}
			return !w.stopped
		})
		return
	case s.plainNumbers:
		t.numbers.EachNumeral(s.spacedNumbers, w.replace)
	}
	w.copyTo(len(t.text))
}

// speller emits a text from left to right.
type speller struct {
	spelling
	text string
	emit func(c byte, from fold.Range) bool

	next int
	// isAfterNumber says that the last byte ends a number, as in "1" or "1.", and isAfterBlank that blanks have followed it.
	isAfterNumber, isAfterBlank bool
	last                        byte
	// isInRow says that the line has a pipe, and isAfterPage that a page has ended since the last byte.
	isInRow, isAfterPage bool
	stopped              bool
}

func (w *speller) copyTo(end int) {
	for ; w.next < end && !w.stopped; w.next++ {
		switch c := w.text[w.next]; {
		case c == '|' && w.dropsCommas:
			w.isAfterBlank, w.isInRow = true, true
		case c == fold.LineBreak && w.isInRow && !w.byColumn: // the next line begins in another column
			w.isInRow = false
			w.put(c, fold.Range{Start: w.next, End: w.next + 1})
		case c == fold.PageBreak:
			w.isAfterBlank, w.isAfterPage = true, true
		case c <= fold.Space,
			w.dropsCommas && (c == ',' || c == ';') && (w.next+1 == len(w.text) || fold.IsBlank(w.text[w.next+1])),
			c == '^' && !w.isAfterNumber: // m^2 is m2, but 10^6 is not 106
			w.isAfterBlank = true
		case c == '-' && w.joinsWords && fold.IsLetter(fold.LastRune(w.text[:w.next])):
			w.isInRow = w.isInRow && !strings.HasPrefix(w.text[w.next:], "-\n")
		default:
			w.isInRow = w.isInRow || c == '|'
			w.put(c, fold.Range{Start: w.next, End: w.next + 1})
		}
	}
}

func (w *speller) put(c byte, from fold.Range) {
	isDigit := fold.IsDigit(c)
	if isDigit && w.isAfterNumber && w.isAfterBlank && (!w.joinsDigits || w.isAfterPage) {
		w.emit(fold.Space, from)
	}
	w.isAfterNumber = isDigit || c == '.' && fold.IsDigit(w.last) && !w.isAfterBlank
	w.last, w.isAfterBlank, w.isAfterPage, w.stopped = c, false, false, !w.emit(c, from)
}

// replace emits the text up to a numeral, and then the numeral in its plain spelling.
func (w *speller) replace(at fold.Range, plain string) {
	w.copyTo(at.Start)
	for i := 0; i < len(plain) && !w.stopped; i++ {
		from := fold.Range{Start: insideNumber, End: insideNumber}
		if i == 0 {
			from.Start = at.Start
		}
		if i == len(plain)-1 {
			from.End = at.End
		}
		w.put(plain[i], from)
	}
	w.next = at.End
}
