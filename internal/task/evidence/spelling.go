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

// spell emits the text of r in this spelling, each byte with the range that it
// comes from, until emit returns false.
func (s spelling) spell(r *numberReader, emit func(c byte, from byteRange) bool) {
	w := speller{text: r.text, keepsBlanks: s != joinedDigits, emit: emit}
	if s == plainNumbers || s == spacedNumbers {
		var best numberMatch // the longest of the matches that start at one offset
		r.eachNumber(func(match numberMatch) {
			isSpaced := s == spacedNumbers && strings.Contains(r.text[match.start:match.end], " ")
			switch {
			case match.alternative && !isSpaced:
			case match.start >= best.end:
				w.replace(best)
				best = match
			case match.start == best.start && match.end > best.end:
				best = match
			}
		})
		w.replace(best)
	}
	w.copyTo(len(r.text))
}

// speller emits a text from left to right.
type speller struct {
	text        string
	next        int
	keepsBlanks bool
	stopped     bool
	emit        func(c byte, from byteRange) bool
}

func (w *speller) copyTo(end int) {
	for ; w.next < end && !w.stopped; w.next++ {
		if c := w.text[w.next]; !isBlank(c) {
			w.stopped = !w.emit(c, byteRange{w.next, w.next + 1})
		} else if w.keepsBlanks && w.separatesDigits() {
			w.stopped = !w.emit(space, byteRange{w.next, w.next + 1})
		}
	}
}

// separatesDigits reports whether the blanks that start at next lie as in "1 6" or "1. 6".
func (w *speller) separatesDigits() bool {
	before := strings.TrimSuffix(w.text[:w.next], ".")
	return before != "" && isDigit(before[len(before)-1]) &&
		digitsAt(strings.TrimLeftFunc(w.text[w.next:], unicode.IsSpace), 0) > 0
}

// replace emits the text up to a match, and then the match in its plain spelling.
func (w *speller) replace(match numberMatch) {
	if match.end == 0 || w.stopped {
		return
	}
	w.copyTo(match.start)
	plain := match.String()
	for i := 0; i < len(plain) && !w.stopped; i++ {
		from := byteRange{insideNumber, insideNumber}
		if i == 0 {
			from.start = match.start
		}
		if i == len(plain)-1 {
			from.end = match.end
		}
		w.stopped = !w.emit(plain[i], from)
	}
	w.next = match.end
}

// insideNumber stands for an offset in the middle of a number whose spelling was changed.
const insideNumber = -1
