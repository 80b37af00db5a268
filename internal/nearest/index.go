package nearest

import (
	"cmp"
	"math"
	"slices"
)

const (
	// saturation and lengthWeight are BM25's k1 and b, at their usual values.
	saturation   = 1.2
	lengthWeight = 0.75
	// maxPostings bounds the work of one search. The terms that it leaves out are the commonest, which say least.
	maxPostings = 200_000
)

// A slot is a text's place in an index.
type slot int32

// index scores texts against a query with BM25. A term counts once, however often a text has it.
type index struct {
	postings map[term][]slot
	// lengths holds the number of terms in each slot.
	lengths []int32
	free    []slot
	// postingCount is the sum of the lengths.
	postingCount int
}

func (x *index) add(terms []term) slot {
	at := slot(len(x.lengths))
	if last := len(x.free) - 1; last >= 0 {
		at, x.free = x.free[last], x.free[:last]
	} else {
		x.lengths = append(x.lengths, 0)
	}
	for _, t := range terms {
		x.postings[t] = append(x.postings[t], at)
	}
	x.lengths[at] = int32(len(terms))
	x.postingCount += len(terms)
	return at
}

// remove frees some slots.
func (x *index) remove(slots []slot) {
	if len(slots) == 0 {
		return
	}
	for _, at := range slots {
		x.postingCount -= int(x.lengths[at])
		x.lengths[at] = 0
	}
	x.free = append(x.free, slots...)
	for t, postings := range x.postings {
		if kept := slices.DeleteFunc(postings, func(at slot) bool { return x.lengths[at] == 0 }); len(kept) == 0 {
			delete(x.postings, t)
		} else if len(kept) < len(postings) {
			x.postings[t] = kept
		}
	}
}

// scores returns the score of each slot. They do not depend on the order in which texts were added.
func (x *index) scores(query []term) []float64 {
	lists := make([][]slot, len(query))
	for i, t := range query {
		lists[i] = x.postings[t]
	}
	slices.SortFunc(lists, func(a, b []slot) int { return cmp.Compare(len(a), len(b)) })

	scores := make([]float64, len(x.lengths))
	texts, visited := float64(len(x.lengths)-len(x.free)), 0
	for _, postings := range lists {
		if visited >= maxPostings {
			break
		}
		visited += len(postings)
		having := float64(len(postings))
		rarity := math.Log1p((texts - having + 0.5) / (having + 0.5))
		for _, at := range postings {
			scores[at] += rarity
		}
	}
	for at, score := range scores {
		if score > 0 {
			relativeLength := float64(x.lengths[at]) * texts / float64(x.postingCount)
			scores[at] = score / (1 + saturation*(1-lengthWeight+lengthWeight*relativeLength))
		}
	}
	return scores
}
