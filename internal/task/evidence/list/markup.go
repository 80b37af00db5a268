package list

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// markup is a notation in which an item is an element, however its lines are broken.
type markup struct {
	// step says how the mark that a text begins with changes the depth.
	step func(text string) int
	// fewestLevels is how far the depth must fall between two keys for each to be in an element of its own.
	fewestLevels int
}

var (
	jsonMarkup = &markup{fewestLevels: 1, step: func(text string) int {
		switch text[0] {
		case '{', '[':
			return +1
		case '}', ']':
			return -1
		}
		return 0
	}}
	// A key in XML has an element of its own, inside its item's.
	xmlMarkup = &markup{fewestLevels: 2, step: func(text string) int {
		switch {
		case strings.HasPrefix(text, "</"), strings.HasPrefix(text, "/>"):
			return -1
		case text[0] == '<' && fold.IsLetter(fold.FirstRune(text[1:])):
			return +1
		}
		return 0
	}}
)

// markupOf returns nil for a text that is neither XML nor JSON.
func markupOf(text string) *markup {
	switch text = strings.TrimSpace(text); {
	case strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">"):
		return xmlMarkup
	case (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && (strings.HasSuffix(text, "}") || strings.HasSuffix(text, "]")):
		return jsonMarkup
	}
	return nil
}

// outside returns the part of a stretch between two keys that is in the element of neither.
func (m *markup) outside(text string, between fold.Range) (r fold.Range, ok bool) {
	depth, lowest := 0, 0
	for i := between.Start; i < between.End; i++ {
		if depth == lowest {
			r.End = i
		}
		if depth += m.step(text[i:]); depth < lowest {
			lowest, r = depth, fold.Range{Start: i, End: i}
		}
	}
	return r, min(-lowest, depth-lowest) >= m.fewestLevels
}

// enclose ends each row's bounds where its element ends, and reports whether all have one.
func (l *list) enclose() (areEnclosed bool) {
	m := markupOf(l.text)
	if m == nil || len(l.rows) < 2 {
		return false
	}
	areEnclosed = true
	for i, r := range l.rows[1:] {
		previous := l.rows[i]
		outside, ok := m.outside(l.text, fold.Range{Start: previous.anchor.End, End: r.anchor.Start})
		if areEnclosed = areEnclosed && ok; ok {
			previous.bounds.End, previous.own.End = outside.Start, min(previous.own.End, outside.Start)
			r.bounds.Start, r.own.Start = outside.End, max(r.own.Start, outside.End)
		}
	}
	return areEnclosed
}

// isInOtherElement reports whether an occurrence is a neighbour's own number, in an item that has such a member itself.
func (c *column) isInOtherElement(e *entry, o fold.Occurrence) bool {
	name := c.nameBefore(o.Start)
	const longestElement = 4096
	own := fold.Range{Start: max(e.bounds.Start, e.anchor.Start-longestElement), End: min(e.bounds.End, e.anchor.End+longestElement)}
	isInner := e.row != c.rows[0] && e.row != c.rows[len(c.rows)-1]
	if !isInner {
		own = fold.Range{Start: max(own.Start, e.own.Start), End: min(own.End, e.own.End)}
	}
	return name != "" && strings.Contains(c.of(own), name)
}

// nameBefore returns the tag or the member's name that stands before an offset, with its marks: <qty> or "qty":.
func (c *column) nameBefore(offset int) string {
	const longestName = 80
	before := strings.TrimRight(c.text[max(0, offset-longestName):offset], ` "`)
	if strings.HasSuffix(before, ">") {
		return before[max(0, strings.LastIndexByte(before, '<')):]
	}
	if name, ok := strings.CutSuffix(before, `":`); ok {
		return before[max(0, strings.LastIndexByte(name, '"')):]
	}
	return ""
}
