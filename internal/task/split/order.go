package split

import (
	"slices"

	"winnow/internal/lists"
)

// applyOrder narrows the places of a list's items by their order, if most of them follow that of the text.
// Each item then lies within the text between its neighbours.
func applyOrder(items []*item, list span) {
	kept := anchorsInOrder(items)
	from := max(list.from, everywhere.from+1) // an item is never within everywhere
	for i, it := range items {
		it.within = span{from, list.to}
		if kept[i] != nil {
			from = kept[i][0].to
		}
	}
	to := list.to
	for i, it := range slices.Backward(items) {
		it.within.to = to
		if kept[i] == nil {
			continue
		}
		to = kept[i][len(kept[i])-1].from
		for _, s := range it.anchors {
			if len(s.words) != len(kept[i][0].words) {
				it.mentions = append(it.mentions, s)
			}
		}
		it.anchors = kept[i]
	}
}

// anchorsInOrder finds the longest chains of items whose anchors ascend. For each item that is
// in all of them, it returns the anchors that they use. It returns none if few items are.
func anchorsInOrder(items []*item) [][]segment {
	before, longest := chainLengths(items, false)
	after, _ := chainLengths(items, true)

	kept := make([][]segment, len(items))
	// The items that can be each link of a longest chain.
	links := make([][]int, longest+1)
	for i, it := range items {
		for k, s := range it.anchors {
			if link := before[i][k]; link+after[i][k]-1 == longest {
				kept[i] = append(kept[i], s)
				links[link] = slices.Compact(append(links[link], i))
			}
		}
	}
	inAll := make([][]segment, len(items))
	for _, link := range links {
		if len(link) == 1 {
			inAll[link[0]] = kept[link[0]]
		}
	}
	anchored := lists.Count(items, func(it *item) bool { return it.anchors != nil })
	if inOrder := lists.Count(inAll, func(s []segment) bool { return s != nil }); 2*inOrder <= anchored {
		clear(inAll)
	}
	return inAll
}

// chainLengths returns, for each anchor of each item, the length of the longest chain that ends there, or else that starts there.
func chainLengths(items []*item, starting bool) (lengths [][]int, longest int) {
	order, sign := slices.All(items), 1
	if starting {
		order, sign = slices.Backward(items), -1
	}
	lengths = make([][]int, len(items))
	var ends []int // the least position at which a chain of each length can end
	for i, it := range order {
		for _, s := range it.anchors {
			n, _ := slices.BinarySearch(ends, sign*s.from)
			lengths[i] = append(lengths[i], n+1)
		}
		for k, s := range it.anchors {
			if n := lengths[i][k]; n > len(ends) {
				ends = append(ends, sign*s.from)
			} else {
				ends[n-1] = min(ends[n-1], sign*s.from)
			}
		}
	}
	return lengths, len(ends)
}
