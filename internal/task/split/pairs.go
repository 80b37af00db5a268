package split

import "winnow/internal/lists"

// A boundary is where two neighbouring parts meet, with the items that each gives for one list.
type boundary struct {
	earlier, later []*item
	parts          []Part
	// partners maps each item that both parts gave to the other part's.
	partners map[*item]*item
}

// pairItems finds the items that two parts have surely both taken from their overlap.
func pairItems(earlier, later []*item, parts []Part) boundary {
	y := boundary{earlier, later, parts, map[*item]*item{}}
	for _, b := range later {
		if found := y.unpaired(earlier, func(a *item) bool { return y.isCopy(a, b) }); found != nil {
			y.pair(found[0], b)
		}
	}
	// A weaker sign counts only if it leaves each item one partner.
	for _, areOne := range []func(a, b *item) bool{y.isVariant, y.isRereading} {
		for _, b := range y.unpaired(later, func(*item) bool { return true }) {
			found := y.unpaired(earlier, func(a *item) bool { return areOne(a, b) })
			if len(found) == 1 && len(y.unpaired(later, func(other *item) bool { return areOne(found[0], other) })) == 1 {
				y.pair(found[0], b)
			}
		}
	}
	return y
}

// reaching returns the last of a part's items, and those that may have been taken from past a place. No other can have a partner.
func reaching(items []*item, at int) (found []*item) {
	passes := func(s []segment) bool { return len(s) > 0 && s[len(s)-1].to > at }
	for i, it := range items {
		if i == len(items)-1 || passes(it.anchors) || passes(it.nearby) || passes(it.mentions) || it.weak && passes(it.between) {
			found = append(found, it)
		}
	}
	return found
}

func (y boundary) pair(a, b *item) { y.partners[a], y.partners[b] = b, a }

func (y boundary) unpaired(items []*item, wanted func(*item) bool) (found []*item) {
	for _, it := range items {
		if y.partners[it] == nil && wanted(it) {
			found = append(found, it)
		}
	}
	return found
}

// isCopy reports whether two items are equal, and from one place.
func (y boundary) isCopy(a, b *item) bool {
	return meet(a.anchors, b.anchors) && y.arePlaced(a, b) && same(a.value, b.value)
}

// isVariant reports whether two items are from one place, and differ only in spelling or in what one of them lacks.
func (y boundary) isVariant(a, b *item) bool {
	touch := meet(a.anchors, b.anchors) || meet(a.anchors, b.nearby) || meet(a.nearby, b.anchors) ||
		a.hasList && meet(a.nearby, b.nearby)
	return touch && y.arePlaced(a, b) && !same(a.value, b.value) && compatible(a.value, b.value) && shareValue(a.value, b.value)
}

// isRereading reports whether two items are the only ones from one segment, and from the same words of it.
func (y boundary) isRereading(a, b *item) bool {
	if len(a.anchors) != 1 || len(b.anchors) != 1 || !meet(a.anchors, b.anchors) || !y.arePlaced(a, b) {
		return false
	}
	isThere := func(it *item) bool { return meet(it.anchors, a.anchors) }
	return lists.Count(y.earlier, isThere) == 1 && lists.Count(y.later, isThere) == 1 &&
		(containsAll(a.spelled, b.spelled) || containsAll(b.spelled, a.spelled))
}

// arePlaced reports whether the anchors of two items can be relied on.
func (y boundary) arePlaced(a, b *item) bool {
	return !a.ambiguous && !b.ambiguous && !y.mayBePictured(a) && !y.mayBePictured(b)
}

// mayBePictured reports whether an item may have been read from an image, whatever words of it the text has.
func (y boundary) mayBePictured(it *item) bool { return it.weak && y.parts[it.part].Pictures != nil }

// suspects returns the earlier items that a later one without a partner may still be.
func (y boundary) suspects(b *item) []*item {
	return y.unpaired(y.earlier, func(a *item) bool { return y.mayShareText(a, b) || y.mayBeHalves(a, b) })
}

func (y boundary) mayShareText(a, b *item) bool {
	switch {
	case meet(a.anchors, b.anchors), a.mayReach(b.anchors), b.mayReach(a.anchors):
		return true
	case len(a.anchors) == 0 || len(b.anchors) == 0:
		// No image is in an overlap, so two parts' images have no item in common.
		return (!y.mayBePictured(a) || !y.mayBePictured(b)) && (a.weak && b.mayReach(a.between) || b.weak && a.mayReach(b.between))
	case meet(a.mentions, b.anchors), meet(a.anchors, b.mentions):
		return same(a.value, b.value)
	default:
		return meet(a.nearby, b.nearby) && !same(a.value, b.value) && compatible(a.value, b.value)
	}
}

// mayBeHalves reports whether two items may be one that runs over the boundary, although they share no text, as on two scanned pages.
func (y boundary) mayBeHalves(a, b *item) bool {
	return a == y.earlier[len(y.earlier)-1] && b == y.later[0] && compatible(a.value, b.value) &&
		(a.hasList && b.hasList && !same(a.value, b.value) || completes(a.value, b.value) && completes(b.value, a.value))
}

// mayReach reports whether an item may have been taken in part from any of some segments.
func (it *item) mayReach(segments []segment) bool {
	return meet(it.nearby, segments) || it.weak && meet(it.between, segments)
}

// meet reports whether two ascending lists of segments have any text of the document in common.
func meet(a, b []segment) bool {
	if len(a) == 0 || len(b) == 0 || a[len(a)-1].to <= b[0].from || b[len(b)-1].to <= a[0].from {
		return false
	}
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].meets(b[0].span) && !a[0].isHeader():
			return true
		case a[0].to <= b[0].to:
			a = a[1:]
		default:
			b = b[1:]
		}
	}
	return false
}
