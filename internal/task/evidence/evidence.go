// Package evidence looks for a record's values in the document that they were taken from. It allows
// for the ways in which people write one value, and for nothing that changes a meaning. It is pure.
package evidence

import (
	"slices"
	"strings"

	"winnow/internal/content"
	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence/fold"
	"winnow/internal/task/evidence/list"
	"winnow/internal/task/evidence/number"
	"winnow/internal/task/schema"
)

// Span says where the document has the value at Path.
type Span struct {
	// Path is the value's place in the record, such as lines[2].sku.
	Path string `json:"path"`
	// Start and End count characters (code points) of the document. End is exclusive.
	Start int `json:"start"`
	End   int `json:"end"`
	// Page counts from 1, in a document that has pages. Otherwise it is 0.
	Page int `json:"page,omitempty"`
	// Box is where the value is printed on that page, if that is known.
	Box *content.Box `json:"box,omitempty"`
}

// Fields says which of a record's values to look for.
type Fields struct {
	// A path is dotted, and steps through arrays with or without "[]". One that
	// ends at an object or an array selects everything in it.
	Paths []string
	// All selects every value that a document can have in writing: the numbers and
	// strings, unless they are blank or the schema gives a list to choose from.
	All bool
	// Shape is that of the record's schema, or nil.
	Shape *schema.Shape
	// HasImages says that the document shows more than its text, so a list may have items that the text lacks.
	HasImages bool

	// everyPlace is set by [Locate].
	everyPlace bool
}

// Find is [Check] for a record that has no schema.
func Find(document string, record any, paths []string) (found []Span, missing []Missing) {
	return Check(document, record, Fields{Paths: paths})
}

// Check looks up some of a record's values, in the order of the paths that select them.
// The record is decoded JSON with json.Number. Null and absent values are skipped.
func Check(document string, record any, fields Fields) (found []Span, missing []Missing) {
	s := selectTargets(record, fields)
	if len(s.targets) == 0 {
		return nil, nil
	}
	f := newFinder(fold.Text(document))
	s.locate(f)

	var ranges []fold.Range
	var lacking []*target
	for _, t := range s.targets {
		if t.isFound() {
			found, ranges = append(found, Span{Path: t.path}), append(ranges, t.At)
		} else {
			lacking = append(lacking, t)
		}
	}
	fold.Undo(document, ranges)
	for i, r := range ranges {
		found[i].Start, found[i].End = r.Start, r.End
	}
	numberPages(document, found)
	return found, s.explainAll(document, f, lacking)
}

// locate finds the targets. The looser spellings cost a pass over the text each, so they are
// tried only for the values that are missing, and then for the items that have a misplaced one.
func (s *selection) locate(f *finder) {
	place := list.Place
	if s.fields.HasImages {
		place = list.PlaceSome
	}
	f.find(s.values)
	var lines *list.Text
	for _, items := range s.lists {
		if lines == nil {
			lines = list.NewText(f.text)
		}
		place(lines, items)
		if doubted := s.doubtedValues(items); len(doubted) > 0 {
			f.findThoroughly(doubted)
			place(lines, items)
		}
	}
	for _, t := range s.targets {
		// A search that was cut short shows nothing about where a value is not.
		t.IsMisplaced = t.IsMisplaced && !f.isCutShort()
		if t.item == nil && len(t.Occurrences) > 0 {
			t.At = t.value.best()
		}
	}
	s.leaveCodes(f.text)
}

func (s *selection) doubtedValues(items []*list.Item) (values []*value) {
	for _, item := range items {
		if slices.ContainsFunc(item.Values, func(v *list.Value) bool { return v.IsMisplaced }) {
			for _, v := range item.Values {
				values = append(values, s.targetOf[v].value)
			}
		}
	}
	return values
}

func numberPages(document string, spans []Span) {
	if !strings.ContainsRune(document, fold.PageBreak) {
		return
	}
	var breaks []int
	position := 0
	for _, r := range document {
		if r == fold.PageBreak {
			breaks = append(breaks, position)
		}
		position++
	}
	for i, span := range spans {
		before, _ := slices.BinarySearch(breaks, span.Start)
		spans[i].Page = before + 1
	}
}

// SameNumbers reports whether two texts hold the same numbers, with the same signs, in the same order.
func SameNumbers(a, b string) bool { return slices.Equal(numbersIn(a), numbersIn(b)) }

func numbersIn(document string) (numbers []jsonvalue.Decimal) {
	r := number.NewReader(fold.Text(document))
	add := func(a number.Amount) {
		a.Value.Negative = r.SignOf(a.Range).Negative
		numbers = append(numbers, a.Value)
	}
	r.EachInDigits(add)
	r.EachInWords(add)
	return numbers
}
