// Package list decides which of a value's occurrences belongs to which item of a list, and finds
// the values that a record has put into the wrong item. It assumes no layout: it learns from the
// record where each field stands, and objects only to what departs from that. It is pure.
package list

import (
	"cmp"
	"slices"

	"winnow/internal/task/evidence/fold"
)

// Sought is a value with its places in the text. Equal values share one.
type Sought struct {
	// Occurrences are in the order of the text.
	Occurrences []fold.Occurrence
	// IsNumber holds for a string without letters too, unless IsDate does.
	IsNumber, IsDate bool
	// IsImplied holds for 0 and 1, which an empty cell may stand for: no discount, one piece.
	IsImplied bool
}

func (s *Sought) isText() bool { return !s.IsNumber && !s.IsDate }

// Value is one value of an item.
type Value struct {
	*Sought
	// Field is its path within the item.
	Field string
	// IsContext says that it only helps to find the item, and is not judged.
	IsContext bool

	// At is its evidence, if it occurs at all. [Place] sets it, and the rest.
	At          fold.Range
	IsMisplaced bool
	// SwappedWith is the item whose value stands in this one's place, and the other way round.
	SwappedWith *Item

	fit fit
}

// Item is an item of a list.
type Item struct {
	Values []*Value
	// Parent is the item that the list is in, if any.
	Parent *Item
	// Key is the value by which the item was found, or nil. [Place] sets it.
	Key *Value
	// IsAbsent says that the text lacks the item, so that its values have no evidence. [PlaceSome] sets it.
	IsAbsent bool

	row *row
}

// Place gives each value of a list its evidence, or marks it as misplaced. The items of nested
// lists at one path make one list, which must be placed after that of their parents.
func Place(text *Text, items []*Item) {
	l := newList(text, items)
	// Where keys repeat, an item's lines may follow its key or precede it.
	faults := l.place(after)
	if faults > 0 && l.hadChoice && l.place(before) >= faults {
		l.place(after)
	}
}

// list is the state of one call of Place.
type list struct {
	*Text
	items []*Item
	// fields are in the order of their first use.
	fields []*field
	// claims counts the items that have a value in a field.
	claims map[claim]int
	// key is the field that tells the items apart best, and stops are all the occurrences of its values.
	key   string
	stops []fold.Occurrence
	// hadChoice says that the key of some item occurs more than once.
	hadChoice bool

	// rows are the items that were found, in the order of the text.
	rows []*row
	layout
}

type claim struct {
	field string
	value *Sought
}

// field holds the values of one field that occur in the text.
type field struct {
	name   string
	values []*Value
	items  []*Item
}

func newList(text *Text, items []*Item) *list {
	l := &list{Text: text, items: items, claims: map[claim]int{}}
	byName := map[string]*field{}
	for _, item := range items {
		for _, v := range item.Values {
			if len(v.Occurrences) == 0 {
				continue
			}
			f := byName[v.Field]
			if f == nil {
				f = &field{name: v.Field}
				byName[v.Field], l.fields = f, append(l.fields, f)
			}
			f.values, f.items = append(f.values, v), append(f.items, item)
			l.claims[claim{v.Field, v.Sought}]++
		}
	}
	l.chooseKey()
	return l
}

// place finds the items and judges their values. It returns how many are misplaced.
func (l *list) place(s side) (faults int) {
	for _, f := range l.fields {
		for _, v := range f.values {
			v.At, v.IsMisplaced, v.SwappedWith, v.fit = v.first().Range, false, nil, elsewhere
		}
	}
	l.anchor(s)
	if len(l.rows) == 0 {
		return 0
	}
	l.arrange()
	for _, f := range l.fields {
		l.newColumn(f).judge()
	}
	l.judgeNesting()
	for _, f := range l.fields {
		for _, v := range f.values {
			if v.IsMisplaced {
				faults++
			}
		}
	}
	return faults
}

// judgeNesting objects to an item that stands with another parent, where the others stand with their own.
func (l *list) judgeNesting() {
	var strays []*row
	parents := map[*Item]bool{}
	for _, r := range l.rows {
		p := r.Parent
		if p == nil || p.row == nil || !p.row.isSure || len(p.Key.Occurrences) > 1 || len(r.Values) < 2 {
			return
		}
		if len(r.Key.around(p.row.anchor, p.row.bounds)) > 0 {
			parents[p] = true
		} else {
			strays = append(strays, r)
		}
	}
	if len(parents) > 1 && 2*len(strays) <= len(l.rows) {
		for _, r := range strays {
			r.Key.IsMisplaced = !r.Key.IsContext
		}
	}
}

// first returns the first occurrence that is a whole token, or else the first.
func (s *Sought) first() fold.Occurrence {
	return s.Occurrences[max(0, slices.IndexFunc(s.Occurrences[:min(len(s.Occurrences), nearby)], func(o fold.Occurrence) bool { return o.Whole }))]
}

// nearby is how many occurrences on each side of an item are looked at. It keeps the work linear.
const nearby = 24

// around returns the occurrences that start within bounds and are nearest to at.
func (s *Sought) around(at, bounds fold.Range) []fold.Occurrence {
	middle := firstFrom(s.Occurrences, at.Start)
	near := s.Occurrences[max(0, middle-nearby):min(len(s.Occurrences), middle+nearby)]
	first := firstFrom(near, bounds.Start)
	return near[first:max(first, firstFrom(near, bounds.End))]
}

// firstFrom returns the index of the first occurrence that starts at or after an offset.
func firstFrom(occurrences []fold.Occurrence, offset int) int {
	i, _ := slices.BinarySearchFunc(occurrences, offset, func(o fold.Occurrence, offset int) int { return cmp.Compare(o.Start, offset) })
	return i
}
