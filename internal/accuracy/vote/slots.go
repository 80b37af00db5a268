package vote

import (
	"cmp"
	"encoding/json"
	"slices"

	"winnow/internal/accuracy/align"
	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// matching takes two items for the same one if they share a key and differ in a few figures,
// but not if they share only a quantity or a currency.
var matching = align.Options{MinSimilarity: 0.4}

// slot is one member of several readings' objects, or one item of their lists.
type slot struct {
	name string
	// given has an entry for each reading, which is nil if it lacks the member or the item.
	given []json.RawMessage
}

func newSlot(name string, readings, reading int, value json.RawMessage) *slot {
	s := &slot{name, make([]json.RawMessage, readings)}
	s.given[reading] = value
	return s
}

// memberSlots lines up the members of some objects by name. Any other value has no members.
func memberSlots(objects []json.RawMessage) []*slot {
	byName, orders := map[string]*slot{}, make([][]*slot, len(objects))
	for reading, object := range objects {
		for _, m := range jsonvalue.Members(object) {
			if byName[m.Name] == nil {
				byName[m.Name] = newSlot(m.Name, len(objects), reading, m.Value)
			}
			byName[m.Name].given[reading] = m.Value
			orders[reading] = append(orders[reading], byName[m.Name])
		}
	}
	return mergeOrders(orders)
}

// link is a pair of items in the lists of two readings.
type link struct {
	align.Pair
	readingA, readingB int
}

// itemSlots lines up the items of some lists by content. The most similar are joined first, so that two
// readings that agree on an item are not parted by a third that has something like it.
func itemSlots(lists []json.RawMessage, shape *schema.Shape) []*slot {
	items, orders := make([][]json.RawMessage, len(lists)), make([][]*slot, len(lists))
	// places finds the entries of orders that hold a slot.
	places := map[*slot][]**slot{}
	var links []link
	for b, list := range lists {
		items[b] = jsonvalue.Items(list)
		orders[b] = make([]*slot, len(items[b]))
		for i, item := range items[b] {
			orders[b][i] = newSlot("", len(lists), b, item)
			places[orders[b][i]] = []**slot{&orders[b][i]}
		}
		for a := range b {
			for _, p := range matching.Lists(items[a], items[b], shape) {
				links = append(links, link{p, a, b})
			}
		}
	}
	slices.SortStableFunc(links, func(x, y link) int { return cmp.Compare(y.Similarity, x.Similarity) })
	for _, l := range links {
		if kept, other := orders[l.readingA][l.A], orders[l.readingB][l.B]; kept.absorb(other) {
			for _, place := range places[other] {
				*place, places[kept] = kept, append(places[kept], place)
			}
		}
	}
	return mergeOrders(orders)
}

// absorb takes in another slot's items, unless some reading has an item in both.
func (s *slot) absorb(other *slot) bool {
	for reading, item := range other.given {
		if item != nil && s.given[reading] != nil {
			return false
		}
	}
	for reading, item := range other.given {
		if item != nil {
			s.given[reading] = item
		}
	}
	return true
}

// mergeOrders keeps the first reading's order. A slot that it lacks comes after the
// one that it follows in the first reading that has it.
func mergeOrders(orders [][]*slot) (merged []*slot) {
	start := &slot{}
	next := map[*slot]*slot{}
	for _, order := range orders {
		previous := start
		for _, s := range order {
			if _, placed := next[s]; !placed {
				next[s], next[previous] = next[previous], s
			}
			previous = s
		}
	}
	for s := next[start]; s != nil; s = next[s] {
		merged = append(merged, s)
	}
	return merged
}
