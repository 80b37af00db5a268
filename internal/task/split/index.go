package split

import (
	"cmp"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
)

// everywhere is a whole document, and the headers that are repeated for its parts.
var everywhere = span{math.MinInt, math.MaxInt}

// A segment is the smallest place that an item is tied to: a table's row, or a clause or a line of other text.
// Its span is in the whole document, so two parts' segments meet only in their overlap. That of a repeated header is negative.
type segment struct {
	span
	words []string
}

func (s segment) isHeader() bool { return s.from < 0 }

// An index holds the segments of each part.
type index struct {
	segments [][]segment
	// starts are where the parts start in the document.
	starts []int
	// counts has the number of segments with each word, out of total.
	counts map[string]int
	total  int
}

func newIndex(parts []Part) *index {
	x := &index{segments: make([][]segment, len(parts)), counts: map[string]int{}}
	start := 0
	for i, part := range parts {
		start -= part.Shared
		x.starts = append(x.starts, start)
		cuts := []int{0, part.Shared, len(part.Text)}
		if i+1 < len(parts) {
			cuts = append(cuts, len(part.Text)-parts[i+1].Shared)
		}
		slices.Sort(cuts)
		x.segments[i] = segmentsOf(part.Header, -len(part.Header))
		for n := 1; n < len(cuts); n++ {
			x.segments[i] = append(x.segments[i], segmentsOf(part.Text[cuts[n-1]:cuts[n]], start+cuts[n-1])...)
		}
		for _, s := range x.segments[i] {
			if s.from >= start+part.Shared {
				x.count(s)
			}
		}
		start += len(part.Text)
	}
	return x
}

func (x *index) count(s segment) {
	x.total++
	for _, word := range distinct(s.words) {
		x.counts[word]++
	}
}

// weight is how much a word says about an item's place: the rarer, the more.
// It is a whole number, so that sums are the same on every machine.
func (x *index) weight(word string) int {
	const steps = 16
	return int(steps * math.Log2(2+float64(x.total)/float64(max(1, x.counts[word]))))
}

// within returns the segments of a part that lie in a span.
func (x *index) within(part int, s span) []segment {
	all := x.segments[part]
	first, _ := slices.BinarySearchFunc(all, s.from, startsAt)
	last, _ := slices.BinarySearchFunc(all, s.to, startsAt)
	return all[first:max(first, last)]
}

// touching returns the segments of a part that lie in a span, and those that end or start at its edges.
func (x *index) touching(part int, s span) []segment {
	all := x.segments[part]
	first, _ := slices.BinarySearchFunc(all, s.from, func(s segment, at int) int { return cmp.Compare(s.to, at) })
	last, found := slices.BinarySearchFunc(all, s.to, startsAt)
	if found {
		last++
	}
	return all[first:max(first, last)]
}

func startsAt(s segment, at int) int { return cmp.Compare(s.from, at) }

var clauseEnd = regexp.MustCompile(`[.?!;,] |[。？！；，、]`)

// segmentsOf cuts text that begins at start into the segments that have any word.
func segmentsOf(text string, start int) (segments []segment) {
	add := func(from, to int) {
		if found := words(text[from:to]); found != nil {
			segments = append(segments, segment{span{start + from, start + to}, found})
		}
	}
	for line := range lines(text) {
		from := line.from
		if written := text[line.from:line.to]; !strings.ContainsAny(written, "|\t") {
			for _, end := range clauseEnd.FindAllStringIndex(written, -1) {
				add(from, line.from+end[1])
				from = line.from + end[1]
			}
		}
		add(from, line.to)
	}
	return segments
}

// lines yields the lines of a text, each with the line feed or the form feed that ends it.
func lines(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for from := 0; from < len(text); {
			to := len(text)
			if n := strings.IndexAny(text[from:], "\n\f"); n >= 0 {
				to = from + n + 1
			}
			if !yield(span{from, to}) {
				return
			}
			from = to
		}
	}
}
