package layout

import (
	"regexp"
	"strings"
	"unicode"
)

// Gaps between words, in ems.
const (
	// cellGap is wider than one space of a typewriter.
	cellGap = 0.75
	// clearGap is wider than the spaces of a justified line, and than two after a full stop.
	clearGap = 1.5
)

// A cell is the words of a line that stand close together.
type cell struct {
	words []word
	span
	// ruled is the stretch between the rules on both sides, if no other cell of the line is between them.
	ruled span
	// isClear says that what stands on its left is surely another cell.
	isClear bool
	// line and column are its place in a table.
	line, column int
	// letters and digits count its glyphs.
	letters, digits int
}

func newCell(words []word) cell {
	c := cell{words: words, span: words[0].span}
	for i := range words {
		c.right = max(c.right, words[i].right)
		for j := range words[i].glyphs {
			if r := firstRune(words[i].glyphs[j].Text); unicode.IsLetter(r) {
				c.letters++
			} else if unicode.IsDigit(r) {
				c.digits++
			}
		}
	}
	return c
}

func (c *cell) size() float32   { return c.words[0].size }
func (c *cell) firstRune() rune { return firstRune(c.words[0].first().Text) }
func (c *cell) last() *glyph    { return c.words[len(c.words)-1].last() }

// cellsOf cuts a line at wide gaps, at rules, and at the bars of a table that is typed.
func (f *frame) cellsOf(l *line) (cells []cell) {
	start, isClear, widestSpace := 0, true, widestSpaceOf(l.words)
	cut := func(end, next int, nextIsClear bool) {
		if end > start {
			cells = append(cells, newCell(l.words[start:end]))
			cells[len(cells)-1].isClear = isClear
		}
		start, isClear = next, nextIsClear
	}
	for i := range l.words {
		w := &l.words[i]
		if w.is("|", "│", "║") && !w.isJoined {
			cut(i, i+1, true)
		}
		if i <= start || w.isJoined {
			continue
		}
		before := l.words[i-1].last()
		if gap := gapBetween(before, w.first()); f.rules.parts(before, w.first()) {
			cut(i, i, true)
		} else if (gap > widestSpace || f.areFiguresApart(&l.words[i-1], w)) && !belongsToNext(l.words[start:i], w, gap) {
			cut(i, i, gap > clearGap)
		}
	}
	cut(len(l.words), 0, true)
	if len(cells) == 2 && isListMark(cells[0].words) && (cells[1].isProse() || cells[1].left-cells[0].right < 4*l.size && !cells[1].isFigure()) {
		return append(cells[:0], newCell(l.words))
	}
	f.findRuled(cells)
	return cells
}

// areFiguresApart reports whether two figures are in narrow cells: the file draws its spaces, and has none between them.
func (f *frame) areFiguresApart(a, b *word) bool {
	const narrowest = 0.25 // ems
	return f.drawsSpaces && !a.last().spaceAfter && a.size == b.size && !a.last().Invisible &&
		gapBetween(a.last(), b.first()) > narrowest && a.isFigure() && b.isFigure()
}

// drawsSpaces reports whether most of the narrow gaps between words have a space drawn in them.
func drawsSpaces(glyphs []glyph) bool {
	with, without := 0, 0
	for i := 1; i < len(glyphs); i++ {
		a, b := &glyphs[i-1], &glyphs[i]
		if gap := gapBetween(a, b); a.base == b.base && gap > wordGap && gap < cellGap {
			with, without = with+oneIf(a.spaceAfter), without+oneIf(!a.spaceAfter && !isDigit(a.Text) && !isDigit(b.Text))
		}
	}
	return with > without
}

// widestSpaceOf allows for a justified line, whose spaces are all wide.
func widestSpaceOf(words []word) float32 {
	const fewest, stretch = 4, 1.4
	narrowest := float32(clearGap)
	for i := 1; i < len(words); i++ {
		if !words[i].isJoined {
			narrowest = min(narrowest, gapBetween(words[i-1].last(), words[i].first()))
		}
	}
	small := 0
	for i := range words {
		if unicode.IsLower(firstRune(words[i].first().Text)) {
			small++
		}
	}
	if len(words) < fewest || 2*small < len(words) || narrowest >= clearGap {
		return cellGap
	}
	return max(cellGap, min(stretch*narrowest, clearGap))
}

// belongsToNext reports whether words go on after a gap: they end a sentence, or accounts set a currency or a bracket apart.
func belongsToNext(words []word, next *word, gap float32) bool {
	const longestSentenceStart = 3
	last, start := &words[len(words)-1], firstRune(next.first().Text)
	if len(words) == 1 && last.is("$", "£", "¥") {
		return unicode.IsDigit(start) || strings.ContainsRune("(-–—−.", start)
	}
	if next.is(")") {
		return isDigit(last.last().Text)
	}
	return gap < clearGap && len(words) > longestSentenceStart && last.last().Text == "." && unicode.IsLetter(start)
}

var bullets = []string{"•", "◦", "▪", "■", "●", "○", "·", "-", "–", "*", "➢", "►", unknown, checked, unchecked}

var listNumber = regexp.MustCompile(`^(\(?(\d{1,3}|\pL|[ivxIVX]{1,5})[.)]|\d{0,2}(\.\d{1,2})+\.?|\[\d{1,3}\])$`)

func isListMark(words []word) bool {
	const longest = 10
	if len(words) > 1 || len(words[0].glyphs) > longest {
		return false
	}
	var text strings.Builder
	for _, g := range words[0].glyphs {
		text.WriteString(g.Text)
	}
	return words[0].is(bullets...) || listNumber.MatchString(text.String())
}

func (f *frame) findRuled(cells []cell) {
	for i := range cells {
		c := &cells[i]
		s := f.rules.around(point{c.middle(), c.words[0].base - midline*c.size()})
		if s.width() <= width(f.bounds) && (i == 0 || cells[i-1].middle() < s.left) && (i == len(cells)-1 || cells[i+1].middle() > s.right) {
			c.ruled = s
		}
	}
}

// isFigure reports whether a cell is an amount, a date or a code.
func (c *cell) isFigure() bool { return c.digits > 0 && c.digits >= c.letters }

func (c *cell) isLabel() bool { return c.last().Text == ":" || c.last().Text == "：" }
