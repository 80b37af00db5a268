package schema

import (
	"fmt"
	"slices"
	"strconv"
)

// Change compares an old schema with a new one, to find where the new one allows more. Where that
// cannot be worked out, it assumes that it does. A Change is not safe for concurrent use.
type Change struct {
	was, now *Schema
	flat     *flattener
	// isLooser caches the answer for each place. assumed lists the places that are taken
	// to be no looser while they are being compared, so that a recursion ends.
	isLooser map[string]bool
	assumed  []string
}

// place is the subschemas that apply to one value, before and after a change.
type place struct{ was, now []*node }

func (p place) key() string { return addresses(p.was) + ">" + addresses(p.now) }

// Compare prepares the comparison of a schema with an earlier one.
func Compare(was, now *Schema) *Change {
	return &Change{was: was, now: now, flat: newFlattener(), isLooser: map[string]bool{}}
}

func (c *Change) root() place { return place{[]*node{c.was.root}, []*node{c.now.root}} }

// Loosens reports whether the new schema may allow a record that the old one refused.
func (c *Change) Loosens() bool {
	return c.was.text != c.now.text && (c.loosens(c.root()) || c.flat.gaveUp)
}

// MayHaveForced reports whether a model that was shown the old schema may have altered a record to
// meet a constraint that has since been loosened. For example, if maxItems goes from 3 to 5, a list
// of 3 items may have been cut short. A constraint that the record violates did not alter it.
func (c *Change) MayHaveForced(record any) bool {
	if !c.Loosens() {
		return false
	}
	violated, _ := c.was.check(record) // if it cannot be checked, it counts as violating nothing
	return c.mayHaveForced(c.root(), record, nil, violated) || c.flat.gaveUp
}

func (c *Change) loosens(p place) bool {
	if len(p.was) == 0 {
		return false
	}
	key := p.key()
	if isLooser, known := c.isLooser[key]; known {
		return isLooser
	}
	start := len(c.assumed)
	c.isLooser[key], c.assumed = false, append(c.assumed, key)
	oldBranches := c.branches(p.was)
	if !slices.ContainsFunc(c.branches(p.now), func(b *branch) bool { return !c.covered(oldBranches, b) }) {
		return false
	}
	for _, built := range c.assumed[start:] { // These answers rest on an assumption that was wrong.
		delete(c.isLooser, built)
	}
	c.isLooser[key], c.assumed = true, c.assumed[:start]
	return true
}

// covered reports whether one of the old branches allows all that b does.
func (c *Change) covered(oldBranches []*branch, b *branch) bool {
	return slices.ContainsFunc(oldBranches, func(old *branch) bool {
		return old.kind == b.kind && len(c.loosenings(old, b)) == 0 && !slices.ContainsFunc(placesInside(old, b), c.loosens)
	})
}

// mayHaveForced is MayHaveForced for the value at one place. violated is what the whole record violates in the old schema.
func (c *Change) mayHaveForced(p place, value any, at []string, violated []finding) bool {
	if !c.loosens(p) {
		return false
	}
	if isEmpty(value) && c.addsChoices(p, map[string]bool{}) {
		return true
	}
	oldBranches, newBranches, kind := c.branches(p.was), c.branches(p.now), kindOf(value)
	if len(ofKind(oldBranches, kind)) == 0 {
		return false
	}
	for _, b := range newBranches {
		before, after := ofKind(oldBranches, b.kind), ofKind(newBranches, b.kind)
		switch {
		case c.covered(oldBranches, b):
		case len(before) != len(after): // a new type, or a new alternative
			if b.kind != kind || !violates(violated, at, "") {
				return true
			}
		case c.branchMayHaveForced(before[slices.Index(after, b)], b, value, at, violated):
			return true
		}
	}
	return false
}

func (c *Change) branchMayHaveForced(old, b *branch, value any, at []string, violated []finding) bool {
	own := kindOf(value) == b.kind
	for _, l := range c.loosenings(old, b) {
		// A value of another kind may have been given to avoid the constraint. Null only says that there is no value.
		affected := own && l.mayHaveAffected(value) || !own && value != nil
		if affected && !violates(violated, at, l.keyword) {
			return true
		}
	}
	if !own {
		return false
	}
	inside := func(p place, token string, value any) bool {
		return c.mayHaveForced(p, value, append(slices.Clip(at), token), violated)
	}
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			if inside(memberPlace(old, b, name), name, member) {
				return true
			}
		}
		return slices.ContainsFunc(declaredProperties(old, b), func(property *node) bool {
			_, present := value[property.Key]
			return !present && c.addsChoices(memberPlace(old, b, property.Key), map[string]bool{})
		})
	case []any:
		for i, item := range value {
			if inside(itemPlace(old, b, i), strconv.Itoa(i), item) {
				return true
			}
		}
	}
	return false
}

// addsChoices reports whether an enum has been widened at a place, or anywhere inside it. A model that
// finds no fitting choice may give no value, so an absent, null or empty value there may be forced.
// known holds the answers so far, and false for the places that the search is still inside.
func (c *Change) addsChoices(p place, known map[string]bool) bool {
	key := p.key()
	if adds, ok := known[key]; ok || !c.loosens(p) {
		return adds
	}
	known[key] = false
	oldBranches := c.branches(p.was)
	known[key] = slices.ContainsFunc(c.branches(p.now), func(b *branch) bool {
		sameKind := ofKind(oldBranches, b.kind)
		if len(sameKind) == 0 {
			return b.kind != Null && slices.ContainsFunc(oldBranches, func(old *branch) bool { return old.choices != nil })
		}
		hadAllChoices := func(old *branch) bool {
			return !widensEnum(old, b) && !slices.ContainsFunc(placesInside(old, b), func(p place) bool { return c.addsChoices(p, known) })
		}
		return !slices.ContainsFunc(sameKind, hadAllChoices)
	})
	return known[key]
}

func isEmpty(value any) bool {
	return value == nil || kindOf(value)&(Object|Array) != 0 && measure(value).Sign() == 0
}

// violates reports whether a value fails a keyword. The keyword "" stands for any, on the value or inside it.
func violates(violated []finding, at []string, keyword string) bool {
	return slices.ContainsFunc(violated, func(f finding) bool {
		switch f.keyword {
		case "const":
			f.keyword = "enum"
		case backtrackingKeyword:
			f.keyword = "pattern"
		case "additionalProperties": // found at the unknown field
			f.at = f.at[:len(f.at)-1]
		}
		if keyword == "" {
			return len(f.at) >= len(at) && slices.Equal(f.at[:len(at)], at)
		}
		return f.keyword == keyword && slices.Equal(f.at, at)
	})
}

func addresses(nodes []*node) string {
	var key []byte
	for _, n := range nodes {
		key = fmt.Appendf(key, "%p", n)
	}
	return string(key)
}
