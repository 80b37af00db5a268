package schema

import (
	"encoding/json"
	"math/big"
	"slices"
	"unicode/utf8"

	"winnow/internal/jsonvalue"
)

// loosening is one constraint of a branch that the new schema has dropped or widened.
type loosening struct {
	// keyword is the constraint as in [violates].
	keyword string
	// mayHaveAffected reports whether a value of the branch's kind may have been altered by the model to meet it.
	mayHaveAffected func(value any) bool
}

func always(any) bool { return true }

// limit is a pair of keywords that bound a measure of a value from one side.
type limit struct {
	kind                 Type
	inclusive, exclusive string
	side                 int // 1 for an upper limit, -1 for a lower one
}

var limits = []limit{
	{numeric, "maximum", "exclusiveMaximum", 1}, {numeric, "minimum", "exclusiveMinimum", -1},
	{String, "maxLength", "", 1}, {String, "minLength", "", -1},
	{Array, "maxItems", "", 1}, {Array, "minItems", "", -1},
	{Object, "maxProperties", "", 1}, {Object, "minProperties", "", -1},
}

// comparedVerbatim lists the keywords of which any change counts as a loosening. The first
// of a group is the constraint, and the rest are read with it.
var comparedVerbatim = []struct {
	kinds Type
	group []string
}{
	{anyType, []string{"not"}},
	{anyType, []string{"if", "then", "else"}},
	{Object, []string{"patternProperties", "additionalProperties"}},
	{Object, []string{"propertyNames"}},
	{Object, []string{"dependentRequired"}},
	{Object, []string{"dependentSchemas"}},
	{Object, []string{"dependencies"}},
	{Object, []string{"unevaluatedProperties"}},
	{Array, []string{"contains", "minContains", "maxContains"}},
	{Array, []string{"unevaluatedItems"}},
}

// loosenings compares two branches of one kind, without looking into members or items.
func (c *Change) loosenings(old, b *branch) []loosening {
	var found []loosening
	note := func(keyword string, loosened bool) {
		if loosened {
			found = append(found, loosening{keyword, always})
		}
	}
	// dropped reports whether a value of a keyword is implied by none of its new values.
	dropped := func(keyword string, implies func(now, was *node) bool) bool {
		return slices.ContainsFunc(keywords(old.parts, keyword), func(was *node) bool {
			return !was.Is(jsonvalue.False) && !slices.ContainsFunc(keywords(b.parts, keyword), func(now *node) bool { return implies(now, was) })
		})
	}

	note("enum", widensEnum(old, b))
	switch b.kind {
	case String:
		note("format", dropped("format", sameText))
		note("pattern", dropped("pattern", sameText) || dropped(backtrackingKeyword, sameText))
	case numeric:
		note("type", old.integerOnly && !b.integerOnly)
		note("multipleOf", dropped("multipleOf", func(now, was *node) bool {
			return new(big.Rat).Quo(toRat(now.Text), toRat(was.Text)).IsInt()
		}))
	case Array:
		note("uniqueItems", dropped("uniqueItems", sameText))
		note("", slices.ContainsFunc(placesInside(old, b), c.newlyAllows))
	case Object:
		note("additionalProperties", slices.ContainsFunc(placesInside(old, b), c.newlyAllows))
		found = append(found, c.noLongerRequired(old, b)...)
	}
	for _, verbatim := range comparedVerbatim {
		note("", verbatim.kinds&b.kind != 0 && !keepsGroup(old.parts, b.parts, verbatim.group))
	}
	for _, l := range limits {
		if was := l.tightest(old); was != nil && !l.implies(l.tightest(b), was) {
			found = append(found, loosening{was.Key, func(value any) bool { return l.isReached(was, old, value) }})
		}
	}
	return found
}

func sameText(a, b *node) bool { return a.Text == b.Text }

func widensEnum(old, b *branch) bool { return old.choices != nil && !isSubset(b.choices, old.choices) }

// isSubset takes nil to mean the set of all values.
func isSubset(part, whole map[string]bool) bool {
	for key := range part {
		if !whole[key] {
			return false
		}
	}
	return part != nil
}

// newlyAllows reports whether a value is allowed at a place where none was.
func (c *Change) newlyAllows(p place) bool {
	return len(c.flat.alternatives(p.was)) == 0 && len(c.flat.alternatives(p.now)) > 0
}

func (c *Change) noLongerRequired(old, b *branch) (found []loosening) {
	still := entries(b.parts, "required")
	for _, name := range entries(old.parts, "required") {
		if slices.ContainsFunc(still, func(kept *node) bool { return sameText(kept, name) }) {
			continue
		}
		found = append(found, loosening{"required", func(value any) bool {
			object, _ := value.(map[string]any)
			// A field that could be null always left a way to give no value.
			return object[name.Text] != nil && len(ofKind(c.branches(schemasOfMember(old.parts, name.Text)), Null)) == 0
		}})
	}
	return found
}

// keepsGroup reports whether each use of a group of keywords is still there, unchanged.
func keepsGroup(was, now alternative, group []string) bool {
	for _, before := range keywords(was, group[0]) {
		if !slices.ContainsFunc(now, func(part *node) bool {
			return !slices.ContainsFunc(group, func(name string) bool {
				return !sameSchema(before.Info.parent.Get(name), part.Get(name), map[[2]*node]bool{})
			})
		}) {
			return false
		}
	}
	return true
}

// sameSchema reports whether two nodes say the same, and so does all that they refer to.
func sameSchema(a, b *node, begun map[[2]*node]bool) bool {
	if a == nil || b == nil || begun[[2]*node{a, b}] {
		return (a == nil) == (b == nil)
	}
	begun[[2]*node{a, b}] = true
	return a.Kind == b.Kind && a.Text == b.Text && len(a.Children) == len(b.Children) && sameSchema(a.Info.ref, b.Info.ref, begun) &&
		!slices.ContainsFunc(a.Children, func(child *node) bool { return !sameSchema(child, b.Get(child.Key), begun) })
}

// tightest returns the keyword that sets a branch's limit, or nil.
func (l limit) tightest(b *branch) (tightest *node) {
	if b.kind != l.kind {
		return nil
	}
	for _, bound := range slices.Concat(keywords(b.parts, l.inclusive), keywords(b.parts, l.exclusive)) {
		redundant := l.kind != numeric && l.side < 0 && toRat(bound.Text).Sign() == 0 // no size is below 0
		if !redundant && !l.implies(tightest, bound) {
			tightest = bound
		}
	}
	return tightest
}

// implies reports whether all that is within one bound, which may be nil, is within another.
func (l limit) implies(bound, other *node) bool {
	if bound == nil {
		return false
	}
	beyond := l.side * toRat(bound.Text).Cmp(toRat(other.Text))
	return beyond < 0 || beyond == 0 && (bound.Key == l.exclusive || other.Key == l.inclusive)
}

// isReached reports whether a value is as near to a bound as it could get: one step further would break it.
func (l limit) isReached(bound *node, b *branch, value any) bool {
	measure, step := measure(value), big.NewRat(1, 1)
	if multiples := keywords(b.parts, "multipleOf"); b.kind == numeric && multiples != nil {
		step = toRat(multiples[0].Text)
	} else if b.kind == numeric && !b.integerOnly {
		// The step is the last decimal place, so that 9.99 is at an exclusive 10, and 9.5 is not.
		own, _ := measure.FloatPrec()
		bounds, _ := toRat(bound.Text).FloatPrec()
		step.SetFrac(big.NewInt(1), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(own, bounds))), nil))
	}
	measure.Add(measure, step.Mul(step, big.NewRat(int64(l.side), 1)))
	beyond := l.side * measure.Cmp(toRat(bound.Text))
	return beyond > 0 || beyond == 0 && bound.Key == l.exclusive
}

// measure is what limits apply to: a number itself, or any other value's size.
func measure(value any) *big.Rat {
	var size int
	switch value := value.(type) {
	case json.Number:
		return toRat(value.String())
	case string:
		size = utf8.RuneCountInString(value)
	case []any:
		size = len(value)
	case map[string]any:
		size = len(value)
	}
	return big.NewRat(int64(size), 1)
}
