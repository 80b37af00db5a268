package schema

import (
	"cmp"
	"slices"

	"winnow/internal/jsonvalue"
)

// The validator tries every branch of a union to the end, and builds each error's location
// again from the root. So under a recursive schema its work can double with every level of a
// value, and a reply of a few hundred bytes would keep a worker busy for years. The work is
// therefore counted first, which is cheap, and may grow only in step with the value.
const (
	freeWork     = 2_000_000
	workPerValue = 2_000
)

// isRecursive reports whether a subschema can apply to values at any depth.
func isRecursive(root *node) bool {
	return findCycle([]*node{root}, func(n *node) []*node {
		return slices.DeleteFunc(append(subschemas(n), n.Info.ref), func(sub *node) bool { return !sub.Is(jsonvalue.Object) })
	}) != nil
}

// visits counts how many times the validator would apply each subschema to one value.
type visits map[*node]float64

func isCheapToValidate(root *node, value any) bool {
	return excessWork(visits{root: 1}, value, 0) <= freeWork
}

// excessWork is the work on a value and all inside it, minus workPerValue for each.
func excessWork(inherited visits, value any, depth int) float64 {
	applied := visits{}
	for n, times := range inherited {
		applied.add(n, times)
	}
	work := float64(-workPerValue)
	for _, times := range applied {
		work += times * float64(1+depth*depth/16)
	}
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			work += excessWork(applied.member(name), member, depth+1)
		}
	case []any:
		items := applied.items()
		for _, item := range value {
			work += excessWork(items, item, depth+1)
		}
	}
	return work
}

func (v visits) add(n *node, times float64) {
	v[n] += times
	for _, next := range appliedInPlace(n) {
		v.add(next, times)
	}
}

func (v visits) member(name string) visits {
	next := visits{}
	for n, times := range v {
		next.addObjects(times, cmp.Or(n.Get("properties").Get(name), n.Get("additionalProperties")), n.Get("unevaluatedProperties"))
		next.addObjects(times, n.Get("patternProperties").List()...)
	}
	return next
}

func (v visits) items() visits {
	next := visits{}
	for n, times := range v {
		next.addObjects(times, n.Get("items"), n.Get("contains"), n.Get("unevaluatedItems"))
		next.addObjects(times, n.Get("prefixItems").List()...)
	}
	return next
}

func (v visits) addObjects(times float64, schemas ...*node) {
	for _, n := range schemas {
		if n.Is(jsonvalue.Object) {
			v[n] += times
		}
	}
}
