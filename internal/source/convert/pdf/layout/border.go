package layout

import (
	"slices"
	"sort"
	"unicode"
)

// farthestRow is how many lines a border is followed, up and down. It bounds the time.
const farthestRow = 80

// A gap is the place before a word of a line.
type gap struct{ line, word int }

// A border is the edge that the cells of a column share, and the white space beside it.
type border struct {
	x float32
	// isLeft says that words start at it. Otherwise they end there.
	isLeft bool
	// flush are the gaps of the words at it.
	flush []gap
	// isCrossed says that it ends at a row that has a word across it.
	isCrossed bool
}

// cutAtBorders parts the cells that stand only a space apart, where the rows around them show that a column ends.
func (f *frame) cutAtBorders(lines []line) {
	for i := range lines {
		for _, j := range f.partsOf(&lines[i]) {
			a, b := &lines[i].words[j-1], &lines[i].words[j]
			for side, edge := range [...]border{{x: a.right}, {x: b.left, isLeft: true}} {
				if b.isFollowed[side] {
					continue
				}
				edge.flush = []gap{{i, j}}
				edge.follow(lines, i, -1)
				edge.follow(lines, i, 1)
				for _, g := range edge.flush {
					if words := lines[g.line].words; g.word < len(words) {
						words[g.word].isFollowed[side] = true
					}
				}
				f.cutAlong(lines, &edge, edge.isLeft && (!b.isFigure() || areAmounts(a, b)) || !edge.isLeft && a.isFigure())
			}
		}
	}
}

// partsOf returns the words of a line that may start a cell, if they are enough for a table.
func (f *frame) partsOf(l *line) (starts []int) {
	for j := 1; j < len(l.words); j++ {
		a, b := &l.words[j-1], &l.words[j]
		if (f.isSeam(a, b) || gapBetween(a.last(), b.first()) > cellGap || areAmounts(a, b)) && !isBullet(l.words[:j]) {
			starts = append(starts, j)
		}
	}
	if len(starts) < 2 || len(starts) >= mostColumns {
		return nil
	}
	return starts
}

// isBullet reports whether some words are one sign.
func isBullet(words []word) bool {
	return len(words) == 1 && len(words[0].glyphs) == 1 && !unicode.In(firstRune(words[0].first().Text), unicode.Letter, unicode.Digit)
}

func (b *border) follow(lines []line, from, step int) {
	for i := from + step; 0 <= i && i < len(lines) && (i-from)*step < farthestRow; i += step {
		l := &lines[i]
		slack := exact * l.size / 2
		j := sort.Search(len(l.words), func(j int) bool { return l.words[j].right > b.x+slack })
		switch pitch := abs(l.pitchFrom(&lines[i-step])); {
		case pitch > 2*near:
			return
		case j < len(l.words) && l.words[j].left < b.x-slack:
			b.isCrossed = b.isCrossed || len(l.cells) > 1 && pitch <= near
			return
		case b.isLeft && j < len(l.words) && l.words[j].left < b.x+slack, !b.isLeft && j > 0 && l.words[j-1].right > b.x-slack:
			b.flush = append(b.flush, gap{i, j})
		}
	}
}

// cutAlong cuts at the seams of a border. A drawn space is cut only if the border is the side that such words are set flush with.
func (f *frame) cutAlong(lines []line, b *border, isFlushSide bool) {
	const fewest, fewestForSpaces = 3, 4
	// A column that is empty has only its header.
	cells := lines[b.flush[0].line].cells
	isHeader := len(cells) > 2 && !slices.ContainsFunc(cells, func(c cell) bool { return c.digits > 0 })
	if len(b.flush) < fewest-oneIf(isHeader) {
		return
	}
	cutsSpaces := isFlushSide && !b.isCrossed && len(b.flush) >= fewestForSpaces
	for _, g := range b.flush {
		l := &lines[g.line]
		if g.word == 0 || g.word == len(l.words) {
			continue
		}
		if before, w := &l.words[g.word-1], &l.words[g.word]; f.isSeam(before, w) || cutsSpaces && !w.isJoined && !f.isSpace(before, w) && (len(l.cells) > 1 || areAmounts(before, w)) {
			l.cutBefore(w)
		}
	}
}

// cutBefore starts a cell with a word, unless a bullet or a currency is all that stands before it.
func (l *line) cutBefore(w *word) {
	for i, c := range l.cells {
		if at := slices.IndexFunc(c.words, func(other word) bool { return other.first() == w.first() }); at > 0 &&
			len(l.cells) < mostColumns && !isBullet(c.words[:at]) && !belongsToNext(c.words[:at], w, clearGap) {
			before := newCell(c.words[:at])
			before.isClear = c.isClear
			l.cells = slices.Replace(l.cells, i, i+1, before, newCell(c.words[at:]))
			return
		}
	}
}
