package align

import (
	"cmp"
	"slices"
)

// These bound the work for each item, so that long lists are not compared item by item. Short lists never reach them.
const (
	// maxCandidates is how many of the most promising partners an item may choose from.
	maxCandidates = 16
	// maxLookups is how many index entries are read for an item before its more common features are skipped.
	maxLookups = 1000
	// maxTried is how many pairs there may be for each one's worth to be asked, so that the best pairing is certain.
	maxTried = 10_000
)

// candidates lists, for each item in restA, the pairs that it could form with items in restB.
func (o Options) candidates(a, b []profile, restA, restB []int) [][]Pair {
	idx := newIndex(b, restB)
	pairs := make([][]Pair, len(restA))
	for row, i := range restA {
		partners := restB
		if o.Worth == nil || len(restA)*len(restB) > maxTried {
			partners = idx.search(a[i], i)
		}
		for _, j := range partners {
			p := Pair{A: i, B: j, Similarity: a[i].similarity(b[j])}
			if p.Similarity == 0 || p.Similarity < o.MinSimilarity {
				continue
			}
			if o.Worth != nil {
				p.worth = o.Worth(i, j)
			}
			pairs[row] = append(pairs[row], p)
		}
	}
	return pairs
}

// index finds the items that share features with a profile.
type index struct {
	entries map[int][]entry // by feature id
	// shared is each item's score in the search under way.
	shared []float64
	// reserved marks the items that an earlier search has offered as its best unreserved one.
	reserved []bool
}

type entry struct {
	item   int
	weight float64
}

func newIndex(profiles []profile, items []int) index {
	idx := index{map[int][]entry{}, make([]float64, len(profiles)), make([]bool, len(profiles))}
	for _, item := range items {
		for _, f := range profiles[item].features {
			idx.entries[f.id] = append(idx.entries[f.id], entry{item, f.weight})
		}
	}
	return idx
}

// search returns the items that share most with p, and of equals the nearest to a position. It also
// returns the best unreserved one, or else hundreds of similar rows would all be offered the same few.
func (idx index) search(p profile, position int) (best []int) {
	found := idx.score(p)
	better := func(a, b int) int {
		return cmp.Or(cmp.Compare(idx.shared[b], idx.shared[a]), distance(a, position)-distance(b, position), a-b)
	}
	unreserved := -1
	for _, item := range found {
		if len(best) < maxCandidates || better(item, best[maxCandidates-1]) < 0 {
			at, _ := slices.BinarySearchFunc(best, item, better)
			best = slices.Insert(best, at, item)[:min(len(best)+1, maxCandidates)]
		}
		if !idx.reserved[item] && (unreserved < 0 || better(item, unreserved) < 0) {
			unreserved = item
		}
	}
	if unreserved >= 0 {
		if idx.reserved[unreserved] = true; !slices.Contains(best, unreserved) {
			best = append(best, unreserved)
		}
	}
	for _, item := range found {
		idx.shared[item] = 0
	}
	return best
}

// score fills idx.shared from p's features, rarest first, and returns the items that have a score.
func (idx index) score(p profile) (found []int) {
	features := slices.Clone(p.features)
	slices.SortStableFunc(features, func(a, b feature) int { return len(idx.entries[a.id]) - len(idx.entries[b.id]) })
	for lookups := 0; len(features) > 0 && lookups < maxLookups; features = features[1:] {
		entries := idx.entries[features[0].id]
		for _, e := range entries {
			if idx.shared[e.item] == 0 {
				found = append(found, e.item)
			}
			idx.shared[e.item] += min(e.weight, features[0].weight)
		}
		lookups += len(entries)
	}
	return found
}

func distance(a, b int) int { return max(a-b, b-a) }
