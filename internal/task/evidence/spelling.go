package evidence

import (
	"strings"
	"unicode"
)

// spelling is a way to write folded text without its blanks, for comparison.
type spelling uint8

const (
	// literal keeps one blank between digits, so that 16 is not in "1 6".
	literal spelling = iota
	// plainNumbers is literal, with 1,600 as 1600 and 1.60 as 1.6.
	plainNumbers
	// spacedNumbers is plainNumbers, with 1 600 as 1600 too.
	spacedNumbers
	// joinedDigits drops every blank, for telephone and account numbers.
	joinedDigits
)

// fewestDigits is how many digits a value needs for the spelling to be tried.
func (s spelling) fewestDigits() int {
	return [...]int{literal: 0, plainNumbers: 1, spacedNumbers: 4, joinedDigits: 5}[s]
}

// spell emits the text of r in this spelling, each byte with the place that it
// comes from, until emit returns false.
func (s spelling) spell(r *numberReader, emit func(c byte, from place) bool) {
	w := speller{text: r.text, keepsGaps: s != joinedDigits, emit: emit}
	if s == plainNumbers || s == spacedNumbers {
		var best figure // the longest that starts where it does
		r.figures(func(f figure) {
			isSpaced := s == spacedNumbers && strings.Contains(r.text[f.start:f.end], " ")
			switch {
			case f.alternative && !isSpaced:
			case f.start >= best.end:
				w.replace(best)
				best = f
			case f.start == best.start && f.end > best.end:
				best = f
			}
		})
		w.replace(best)
	}
	w.copyTo(len(r.text))
}

// speller emits a text from left to right.
type speller struct {
	text      string
	next      int
	keepsGaps bool
	stopped   bool
	emit      func(c byte, from place) bool
}

func (w *speller) copyTo(end int) {
	for ; w.next < end && !w.stopped; w.next++ {
		if c := w.text[w.next]; !isBlank(c) {
			w.stopped = !w.emit(c, place{w.next, w.next + 1})
		} else if w.keepsGaps && w.partsDigits() {
			w.stopped = !w.emit(space, place{w.next, w.next + 1})
		}
	}
}

// partsDigits reports whether the blanks that start at next lie as in "1 6" or "1. 6".
func (w *speller) partsDigits() bool {
	before := strings.TrimSuffix(w.text[:w.next], ".")
	return before != "" && isDigit(before[len(before)-1]) &&
		digitsAt(strings.TrimLeftFunc(w.text[w.next:], unicode.IsSpace), 0) > 0
}

// replace emits the text up to f, and then f in its plain spelling.
func (w *speller) replace(f figure) {
	if f.end == 0 || w.stopped {
		return
	}
	w.copyTo(f.start)
	plain := f.String()
	for i := 0; i < len(plain) && !w.stopped; i++ {
		from := place{inside, inside}
		if i == 0 {
			from.start = f.start
		}
		if i == len(plain)-1 {
			from.end = f.end
		}
		w.stopped = !w.emit(plain[i], from)
	}
	w.next = f.end
}

// inside stands for an offset in the middle of a respelt number.
const inside = -1
