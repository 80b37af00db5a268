package accuracy

import (
	"encoding/json"

	"winnow/internal/accuracy/align"
	"winnow/internal/jsonvalue"
)

// Kept finds the values that an edit has left exactly as they were. It maps each one's path before the
// edit to its path after it, which differs if items of a list were added, removed or moved.
func Kept(before, after json.RawMessage) map[string]string {
	kept := map[string]string{}
	var compare func(from, to jsonvalue.Place, before, after json.RawMessage)
	compare = func(from, to jsonvalue.Place, before, after json.RawMessage) {
		switch jsonvalue.KindOf(before) {
		case jsonvalue.Object:
			members := jsonvalue.Members(after)
			for _, m := range jsonvalue.Members(before) {
				compare(from.Member(m.Name), to.Member(m.Name), m.Value, jsonvalue.Find(members, m.Name))
			}
		case jsonvalue.Array:
			a, b := jsonvalue.Items(before), jsonvalue.Items(after)
			for _, p := range pairEdited(a, b) {
				compare(from.Item(p.A), to.Item(p.B), a[p.A], b[p.B])
			}
		default:
			if jsonvalue.Values(before) != nil && jsonvalue.Equal(before, after) {
				kept[from.Path] = to.Path
			}
		}
	}
	compare(jsonvalue.Place{}, jsonvalue.Place{}, before, after)
	return kept
}

// pairEdited pairs the items that are where they were, and lines up the rest. Lining
// up them all would pair equal items first with first, and so mistake which one was changed.
func pairEdited(before, after []json.RawMessage) (pairs []align.Pair) {
	if len(before) != len(after) {
		return align.Options{}.Lists(before, after, nil)
	}
	var (
		changed []int
		a, b    []json.RawMessage
	)
	for i := range before {
		if jsonvalue.Equal(before[i], after[i]) {
			pairs = append(pairs, align.Pair{A: i, B: i})
		} else {
			changed, a, b = append(changed, i), append(a, before[i]), append(b, after[i])
		}
	}
	for _, p := range (align.Options{}).Lists(a, b, nil) {
		pairs = append(pairs, align.Pair{A: changed[p.A], B: changed[p.B]})
	}
	return pairs
}
