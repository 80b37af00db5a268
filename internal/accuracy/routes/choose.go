package routes

import (
	"cmp"
	"slices"
)

// choose sorts the routes, and picks those to recommend.
func (r *Report) choose() {
	slices.SortStableFunc(r.Routes, func(a, b *Route) int { return cmp.Or(compareCost(a, b), b.Kept-a.Kept) })
	r.Cheapest, r.KeepsMost = r.pick(func(route *Route) bool { return route.Verdict == Reaches })
	if r.KeepsMost == r.Cheapest {
		r.KeepsMost = nil
	}
	if r.Cheapest != nil && r.Cheapest.Keep == Confident {
		r.WithoutConfidence, _ = r.pick(func(route *Route) bool { return route.Verdict == Reaches && route.Keep != Confident })
	}
	likeliest, _ := r.pick(func(route *Route) bool { return route.Verdict != Misses })
	if likeliest != nil && likeliest.Verdict == Unproven && (r.Cheapest == nil || compareCost(likeliest, r.Cheapest) < 0) {
		r.Unproven = likeliest
	}
}

// pick returns the cheapest of some routes, and the one that keeps most. Any precision can be had by leaving nearly
// everything for people, so a route does not count as the cheapest if another keeps more than twice as many values.
func (r *Report) pick(counts func(*Route) bool) (cheapest, keepsMost *Route) {
	routes := slices.DeleteFunc(slices.Clone(r.Routes), func(route *Route) bool { return !counts(route) })
	if len(routes) == 0 {
		return nil, nil
	}
	keepsMost = slices.MaxFunc(routes, func(a, b *Route) int { return a.Kept - b.Kept })
	return routes[slices.IndexFunc(routes, func(route *Route) bool { return 2*route.Kept >= keepsMost.Kept })], keepsMost
}

// compareCost puts unknown costs last, and compares those by their calls.
func compareCost(a, b *Route) int {
	switch {
	case a.Cost.Valid && b.Cost.Valid:
		return a.Cost.Decimal.Cmp(b.Cost.Decimal)
	case a.Cost.Valid:
		return -1
	case b.Cost.Valid:
		return 1
	default:
		return cmp.Compare(a.Calls, b.Calls)
	}
}
