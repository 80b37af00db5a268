// Package align lines up the items of two lists by their content, so that one missing item does not
// shift all that follow. Scoring against gold and voting among readings both use it.
package align

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// Options say which items may be paired. With the zero value, any two that have something in common may.
type Options struct {
	// Fold gives the form in which strings are compared. If it is nil, they are compared as they are.
	Fold func(string) string
	// MinSimilarity is the least [Pair.Similarity] that a pair may have.
	MinSimilarity float64
	// Worth, if it is set, rates the pair of two items, by their indexes. The pairs
	// are then chosen for the highest sum of it, and similarity only decides between equals.
	Worth func(a, b int) int
}

// Pair says that item A of one list is item B of the other.
type Pair struct {
	A, B int
	// Similarity is 1 for items with the same values, and near 0 for items that share very little.
	Similarity float64
	worth      int
}

// Lists pairs equal items, first with first, and then the rest so that the pairs are as similar as they
// can be, taken together. Position only decides between equally good pairs. No item is in two pairs.
// shape is that of the lists, and may be nil. If it is a tuple's, the items are paired by position.
func (o Options) Lists(a, b []json.RawMessage, shape *schema.Shape) []Pair {
	if shape.IsTuple() {
		return ByPosition(a, b)
	}
	pairs, restA, restB := o.pairEqual(a, b, shape.Item(0))
	if len(restA) == 0 || len(restB) == 0 {
		return pairs
	}
	profilesA, profilesB := o.profiles(a, b)
	return append(pairs, assign(o.candidates(profilesA, profilesB, restA, restB))...)
}

// ByPosition pairs the items of lists whose order has a meaning.
func ByPosition(a, b []json.RawMessage) []Pair {
	pairs := make([]Pair, min(len(a), len(b)))
	for i := range pairs {
		pairs[i] = Pair{A: i, B: i}
	}
	return pairs
}

// pairEqual also returns the indexes that are left in each list.
func (o Options) pairEqual(a, b []json.RawMessage, itemShape *schema.Shape) (pairs []Pair, restA, restB []int) {
	unpaired := map[string][]int{}
	for j, item := range b {
		key := o.Key(item, itemShape)
		unpaired[key] = append(unpaired[key], j)
	}
	for i, item := range a {
		key := o.Key(item, itemShape)
		if equal := unpaired[key]; len(equal) > 0 {
			pairs, unpaired[key] = append(pairs, Pair{A: i, B: equal[0], Similarity: 1}), equal[1:]
		} else {
			restA = append(restA, i)
		}
	}
	for _, indexes := range unpaired {
		restB = append(restB, indexes...)
	}
	slices.Sort(restB)
	return pairs, restA, restB
}

// Key is a text that two JSON values share exactly when they hold the same values, whatever the spelling
// of their numbers, and the order of anything but a tuple. It is empty if there is no value.
func (o Options) Key(value json.RawMessage, shape *schema.Shape) string {
	var parts []string
	kind := jsonvalue.KindOf(value)
	switch kind {
	case jsonvalue.Object:
		for _, m := range jsonvalue.Members(value) {
			if key := o.Key(m.Value, shape.Member(m.Name)); key != "" {
				parts = append(parts, string(jsonvalue.Quote(m.Name))+key)
			}
		}
	case jsonvalue.Array:
		for i, item := range jsonvalue.Items(value) {
			if key := o.Key(item, shape.Item(i)); key != "" && shape.IsTuple() {
				parts = append(parts, strconv.Itoa(i)+":"+key)
			} else if key != "" {
				parts = append(parts, key)
			}
		}
	default:
		return o.scalarKey(value)
	}
	if parts == nil {
		return ""
	}
	slices.Sort(parts)
	return string(kind) + strings.Join(parts, ",") + ";"
}

func (o Options) scalarKey(value json.RawMessage) string {
	text := jsonvalue.Text(value)
	if text == "" {
		return ""
	}
	if jsonvalue.KindOf(value) == jsonvalue.String {
		if o.Fold != nil {
			text = o.Fold(text)
		}
		return string(jsonvalue.Quote(text))
	}
	if number, ok := jsonvalue.ParseDecimal(text); ok {
		return fmt.Sprint(number)
	}
	return text
}
