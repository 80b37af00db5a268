package list

import (
	"cmp"
	"math"
	"slices"

	"winnow/internal/task/evidence/fold"
)

// side says where an item's other lines are expected, seen from its key.
type side bool

const (
	after  side = true
	before side = false
)

// The search for items whose keys repeat is bounded, so that the work stays linear.
const (
	fewestTries = 16     // for each item
	spareTries  = 50_000 // for all of a list's items together
)

// isShared reports whether more items have a value than the text has places for it, as with a heading over a group.
func (l *list) isShared(v *Value) bool {
	return l.claims[claim{v.Field, v.Sought}] > len(v.Occurrences)
}

// distinctness says how well a value singles out its item. A name is better
// than a number that is as rare, since it is the numbers that get mixed up.
func (l *list) distinctness(v *Value) float64 {
	if l.isShared(v) {
		return 0
	}
	rarity := 1 / math.Sqrt(float64(len(v.Occurrences)))
	if v.isText() {
		return 3 * rarity
	}
	return rarity
}

func (l *list) chooseKey() {
	var best float64
	var key *field
	for _, f := range l.fields {
		var sum float64
		for _, v := range f.values {
			sum += l.distinctness(v)
		}
		if sum > best {
			best, key = sum, f
		}
	}
	if key == nil {
		return
	}
	l.key = key.name
	seen := map[*Sought]bool{}
	for _, v := range key.values {
		if !seen[v.Sought] {
			seen[v.Sought], l.stops = true, append(l.stops, v.Occurrences...)
		}
	}
	slices.SortFunc(l.stops, func(a, b fold.Occurrence) int { return cmp.Compare(a.Start, b.Start) })
}

// keyOf returns an item's value in the key field, or else its most distinct one, or nil.
func (l *list) keyOf(item *Item) (key *Value) {
	var best float64
	for _, v := range item.Values {
		if len(v.Occurrences) == 0 || l.isShared(v) {
			continue
		}
		if v.Field == l.key {
			return v
		}
		if d := l.distinctness(v); d > best {
			best, key = d, v
		}
	}
	return key
}

// anchor gives each item one occurrence of its key. The keys that occur
// once go first, so that "Widget" cannot take the place of "Widget XL".
func (l *list) anchor(s side) {
	a := anchoring{list: l, side: s, taken: map[int]bool{}, spare: spareTries}
	l.rows = nil
	for _, item := range l.items {
		if item.row, item.Key = nil, l.keyOf(item); item.Key != nil && len(item.Key.Occurrences) == 1 {
			a.take(item, item.Key.Occurrences[0].Range, true)
		}
	}
	from := 0
	for i, item := range l.items {
		if p := item.Parent; p != nil && p.row != nil && (i == 0 || l.items[i-1].Parent != p) {
			from = p.row.own.Start
		}
		if item.row == nil && item.Key != nil {
			l.hadChoice = true
			a.choose(item, from)
		}
		if item.row != nil {
			from = item.row.anchor.Start + 1
		}
	}
}

type anchoring struct {
	*list
	side side
	// taken holds the starts and the ends of the anchors.
	taken map[int]bool
	spare int
}

func (a *anchoring) take(item *Item, at fold.Range, isSure bool) {
	a.taken[at.Start], a.taken[-at.End] = true, true
	item.row = &row{Item: item, anchor: at, isSure: isSure && item.Key.Field == a.key}
	a.rows = append(a.rows, item.row)
}

// choose takes the free occurrence of an item's key that has the most of its
// values beside it. Of equals, it takes the first from the previous item on.
func (a *anchoring) choose(item *Item, from int) {
	candidates := item.Key.Occurrences
	first := firstFrom(candidates, from)
	var best support
	var chosen fold.Range
	isSure := true
	for tries := range candidates {
		if tries >= fewestTries {
			if isSure = best.lacking == 0 && chosen.End > 0; isSure || a.spare == 0 {
				break
			}
			a.spare, isSure = a.spare-1, true
		}
		candidate := candidates[(first+tries)%len(candidates)]
		if a.taken[candidate.Start] || a.taken[-candidate.End] {
			continue
		}
		if s := a.supportFor(item, candidate); chosen.End == 0 || s.points > best.points {
			if best, chosen = s, candidate.Range; s.isFull {
				break
			}
		}
	}
	if chosen.End > 0 {
		a.take(item, chosen, isSure)
	}
}
