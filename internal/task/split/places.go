package split

import (
	"math/bits"
	"slices"
	"strings"

	"winnow/internal/lists"
)

// An item is what one part gives for one item of a list, and where in its text that may be from.
type item struct {
	partValue
	// words are those of all its values, and spelled those that its anchors have.
	words, spelled []string
	// anchors are the segments that spell it best. There are several if the text does not say which it is.
	anchors []segment
	// mentions are the differently worded segments that spell it as well, and that only the list's order rules out.
	mentions []segment
	// between are the segments from its one neighbour to the other.
	between []segment
	// nearby are the segments around its anchors that have its other words.
	nearby []segment

	// hasList says that it has a list inside it.
	hasList bool
	// weak says that most of its words are not in the text, as in a translation or an item from an image.
	weak bool
	// ambiguous says that it could be any of several repeats, of which its part has not listed all.
	ambiguous bool
	// inHeader says that it may be from the repeated header.
	inHeader bool
}

// place ties the items of one part's list to that part's text.
func (x *index) place(list partValue) []*item {
	segments := x.within(list.part, list.within)
	postings := map[string][]int{}
	for i, s := range segments {
		for _, word := range distinct(s.words) {
			postings[word] = append(postings[word], i)
		}
	}
	var items []*item
	repeats := map[string][]*item{}
	for _, value := range list.value.([]any) {
		it := &item{partValue: list.inner(value)}
		x.anchor(it, segments, postings)
		key := strings.Join(it.spelled, " ")
		items, repeats[key] = append(items, it), append(repeats[key], it)
	}
	for _, group := range repeats {
		shareAnchors(group, segments)
	}
	applyOrder(items, list.within)
	for _, group := range repeats {
		for _, it := range group {
			it.setAsideHeader(segments)
			it.ambiguous = len(it.anchors) > 1 && (len(group) > 1 || hasRepeat(it.anchors))
			it.lookAround(x.within(it.part, it.within))
			// A neighbour's segment may hold more than one item.
			it.between = x.touching(it.part, it.within)
		}
	}
	return items
}

// anchor finds the segments with the weightiest set of an item's words. postings lists the segments that have each word.
func (x *index) anchor(it *item, segments []segment, postings map[string][]int) {
	own, listed := wordsIn(it.value)
	it.words, it.hasList = distinct(slices.Concat(own, listed)), listed != nil
	isAbsent := func(word string) bool { return postings[word] == nil }
	sought := slices.DeleteFunc(distinct(own), isAbsent)
	if len(sought) == 0 {
		sought = slices.DeleteFunc(distinct(listed), isAbsent)
	}
	// A set of words is the bits of a number, so only the rarest 64 count.
	slices.SortStableFunc(sought, func(a, b string) int { return x.counts[a] - x.counts[b] })
	sought = sought[:min(len(sought), 64)]

	weights, rest := make([]int, len(sought)), 0
	for bit, word := range sought {
		weights[bit] = x.weight(word)
		rest += weights[bit]
	}
	var bestSet uint64
	bestWeight := 0
	// A segment that has none of the rarer words weighs at most as much as the rest of them.
	for first := 0; rest > bestWeight; first, rest = first+1, rest-weights[first] {
		for _, i := range postings[sought[first]] {
			set, weight := uint64(0), 0
			for bit, word := range sought {
				if _, ok := slices.BinarySearch(postings[word], i); ok {
					set, weight = set|1<<bit, weight+weights[bit]
				}
			}
			if weight > bestWeight {
				bestSet, bestWeight, it.anchors = set, weight, nil
			}
			if set == bestSet && bits.TrailingZeros64(set) == first {
				it.anchors = append(it.anchors, segments[i])
			}
		}
	}
	for bit, word := range sought {
		if bestSet&(1<<bit) != 0 {
			it.spelled = append(it.spelled, word)
		}
	}
}

// shareAnchors gives one place each to items that the same words spell, if the text spells them just as often.
func shareAnchors(group []*item, segments []segment) {
	var places []segment
	for _, s := range group[0].anchors {
		for range s.times(group[0].spelled) {
			places = append(places, s)
		}
	}
	if len(places) != len(group) {
		return
	}
	// A model that sorts its list may give them in another order, which shows in their other words.
	const mostReordered = 32
	for i := 0; i < len(group) && len(group) <= mostReordered; i++ {
		for j := i + 1; j < len(group); j++ {
			gainI := group[i].closeness(places[j], segments) - group[i].closeness(places[i], segments)
			gainJ := group[j].closeness(places[i], segments) - group[j].closeness(places[j], segments)
			if min(gainI, gainJ) >= 0 && gainI+gainJ > 0 {
				places[i], places[j] = places[j], places[i]
			}
		}
	}
	for i, it := range group {
		it.anchors = places[i : i+1]
	}
}

// closeness is higher the nearer to a place an item's words are.
func (it *item) closeness(place segment, segments []segment) (sum int) {
	at, _ := slices.BinarySearchFunc(segments, place.from, startsAt)
	has := func(i int, word string) bool {
		return 0 <= i && i < len(segments) && slices.Contains(segments[i].words, word)
	}
	for _, word := range it.words {
		for distance := range itemReach {
			if has(at-distance, word) || has(at+distance, word) {
				sum += itemReach - distance
				break
			}
		}
	}
	return sum
}

// times is how often a segment has all of some words.
func (s segment) times(words []string) int {
	least := len(s.words)
	for _, word := range words {
		least = min(least, lists.Count(s.words, func(w string) bool { return w == word }))
	}
	return least
}

// hasRepeat reports whether any two segments are alike, as a line that is repeated is, and two mentions of one thing are not.
func hasRepeat(segments []segment) bool {
	lengths := map[int]bool{}
	for _, s := range segments {
		lengths[len(s.words)] = true
	}
	return len(lengths) < len(segments)
}

// setAsideHeader takes the repeated header out of an item's anchors. The model was told
// to list nothing from it, so an item that the part's own text spells as well is from there.
func (it *item) setAsideHeader(segments []segment) {
	if len(segments) == 0 || !segments[0].isHeader() {
		return
	}
	hadNone := it.anchors == nil
	it.anchors = slices.DeleteFunc(slices.Clone(it.anchors), segment.isHeader)
	it.inHeader = len(it.anchors) == 0 && (!hadNone || it.within.from < 0)
}

// itemReach is how many segments from its anchors an item is taken to reach, unless it has a list inside it.
const itemReach = 8

// lookAround finds an item's other words among the segments between its neighbours.
func (it *item) lookAround(segments []segment) {
	others := slices.DeleteFunc(slices.Clone(it.words), func(word string) bool { return slices.Contains(it.spelled, word) })
	if len(it.anchors) > 0 && !it.hasList {
		first, _ := slices.BinarySearchFunc(segments, it.anchors[0].from, startsAt)
		last, _ := slices.BinarySearchFunc(segments, it.anchors[len(it.anchors)-1].to, startsAt)
		segments = segments[max(0, first-itemReach):min(len(segments), last+itemReach)]
	}
	found := map[string]bool{}
	for _, s := range segments {
		isNearby := false
		for _, word := range s.words {
			if _, ok := slices.BinarySearch(others, word); ok {
				found[word], isNearby = true, true
			}
		}
		if isNearby && !s.isHeader() {
			it.nearby = append(it.nearby, s)
		}
	}
	it.weak = len(it.anchors) == 0 || 2*(len(it.spelled)+len(found)) <= len(it.words)
}
