package layout

import (
	"cmp"
	"slices"

	"winnow/internal/source/convert/draft"
)

// A line is the words that stand side by side, from the left.
type line struct {
	words []word
	// base and size are those of most of its glyphs.
	base, size float32
	cells      []cell
}

// linesOf sorts words into lines, from the top.
func (f *frame) linesOf(words []word) (lines []line) {
	const mostLevels = 8 // on one line; bounds the time
	slices.SortStableFunc(words, func(a, b word) int { return cmp.Compare(a.base, b.base) })
	for len(words) > 0 {
		l, weight := levelOf(words)
		for range mostLevels {
			next, nextWeight := levelOf(words[len(l.words):])
			if nextWeight == 0 || !l.takes(&next) {
				break
			}
			l.words = words[:len(l.words)+len(next.words)]
			sortFromLeft(l.words)
			if nextWeight > weight {
				l.base, l.size, weight = next.base, next.size, nextWeight
			}
		}
		words = words[len(l.words):]
		l.words = slices.CompactFunc(l.words, isOverprint)
		f.joinWords(l.words)
		l.cells = f.cellsOf(&l)
		lines = append(lines, l)
	}
	return lines
}

// levelOf returns the first words that share a baseline, and the width of their glyphs.
func levelOf(words []word) (l line, weight float32) {
	var longest, count int
	for ; count < len(words) && words[count].base-words[0].base <= sameBaseline*words[0].size; count++ {
		w := &words[count]
		if weight += w.size * float32(len(w.glyphs)); len(w.glyphs) > longest {
			longest, l.base, l.size = len(w.glyphs), w.base, w.size
		}
	}
	l.words = words[:count]
	sortFromLeft(l.words)
	return l, weight
}

func sortFromLeft(words []word) {
	slices.SortStableFunc(words, func(a, b word) int { return cmp.Compare(a.left, b.left) })
}

// takes reports whether the next level belongs to the line: it is as high as half of it, and stands in its gaps.
func (l *line) takes(next *line) bool {
	shared := min(l.base+descent*l.size, next.base+descent*next.size) - max(l.base-ascent*l.size, next.base-ascent*next.size)
	if shared < min(l.size, next.size)/2 {
		return false
	}
	for a, b := l.words, next.words; len(a) > 0 && len(b) > 0; {
		if a[0].overlap(b[0].span) > max(l.size, next.size)*0.55 && !isOverprint(a[0], b[0]) {
			return false
		}
		if a[0].right < b[0].right {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return true
}

// isOverprint reports whether a word is drawn again, as its own shadow or to make it bold.
func isOverprint(a, b word) bool {
	const offset = 0.2 // ems
	return abs(a.left-b.left) < min(offset*a.size, a.width()/2) && abs(a.base-b.base) < offset*a.size &&
		slices.EqualFunc(a.glyphs, b.glyphs, hasSameText)
}

func hasSameText(a, b glyph) bool { return a.Text == b.Text }

// joinWords finds the neighbours with no space between them, and those that are raised or lowered.
func (f *frame) joinWords(words []word) {
	for i := range words {
		words[i].isJoined, words[i].script = false, 0
	}
	for i := 1; i < len(words); i++ {
		a, b := &words[i-1], &words[i]
		b.isJoined = !f.isSpaced(a.last(), b.first(), 0)
		isLevel := abs(a.base-b.base) <= 2*sameBaseline*min(a.size, b.size)
		switch gap := gapBetween(a.last(), b.first()); {
		case gap > 2*wordGap, a.last().Invisible:
		case a.script != 0 && isLevel && b.size <= a.size:
			b.script = a.script
		case a.script != 0 && b.size <= a.size && b.isJoined: // a power's own power, or an index below it
			b.script = scriptOf(b, &words[max(i-2, 0)])
		case a.script == 0 && b.isJoined:
			if b.script = scriptOf(b, a); b.script == 0 {
				a.script = scriptOf(a, b)
			}
		}
		// Two figures in different type are not one.
		if b.isJoined && a.script == 0 && b.script == 0 && isDigit(a.last().Text) && isDigit(b.first().Text) {
			b.isJoined = isLevel && min(a.size, b.size) > smallType*max(a.size, b.size)
		}
	}
}

// smallType is the largest size of a superscript or a subscript, in ems of the text that it belongs to.
const smallType = 0.87

func scriptOf(w, beside *word) draft.Style {
	const raised, lowered, raisedAlone = 0.15, -0.08, 0.28 // ems above the baseline
	rise, isSmall := (beside.base-w.base)/beside.size, w.size <= smallType*beside.size
	switch {
	case w.last().Text == ":": // the small label in the corner of a box
	case isSmall && rise > raised, w.size <= beside.size && rise > raisedAlone && w.left > beside.left:
		return draft.Raised
	case isSmall && rise < lowered && w.left > beside.left:
		return draft.Lowered
	}
	return 0
}

// collisions counts the words that are printed over others, on their own line or on the one above.
func collisions(lines []line) (count int) {
	for i := range lines {
		l := &lines[i]
		for j := 1; j < len(l.words); j++ {
			if l.words[j-1].overlap(l.words[j].span) > l.words[j].size {
				count++
			}
		}
		if i > 0 && l.base-lines[i-1].base < min(l.size, lines[i-1].size)/2 {
			count++
		}
	}
	return count
}

// isApartFrom reports whether there is room for most of another line between a line and the one above.
func (l *line) isApartFrom(above *line) bool {
	const pitch = 1.9 // ems
	return l.pitchFrom(above) > pitch
}

func (l *line) pitchFrom(above *line) float32 { return (l.base - above.base) / max(l.size, above.size) }
