package nearest

import (
	"cmp"
	"slices"

	"winnow/internal/task"
)

// spareCandidates are ranked beyond the number that is wanted, to stand in for those that are too long or repeat another.
const spareCandidates = 100

type candidate struct {
	*entry
	score float64
}

// nearerFirst is a total order, so that ties never depend on how the pool was filled.
func nearerFirst(a, b candidate) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Or(cmp.Compare(b.Recency, a.Recency), cmp.Compare(b.Job, a.Job))
}

// candidates ranks the nearest of the examples that a document may be shown: those of its scope that are not itself.
func (p *Pool) candidates(v *task.Version, doc task.Document) []candidate {
	scope, _ := doc.Scope(p.scopeField)
	own, wanted := fingerprint(doc.Text), v.Nearest+spareCandidates
	best := make([]candidate, 0, wanted+1)
	for at, score := range p.index.scores(termsOf(comparedText(v, doc))) {
		c := candidate{p.entries[at], score}
		if c.entry == nil || len(best) == wanted && nearerFirst(c, best[wanted-1]) > 0 {
			continue
		}
		if isItself := c.fingerprint == own || c.ID != "" && c.ID == doc.ID; isItself || c.scope != "" && c.scope != scope {
			continue
		}
		place, _ := slices.BinarySearchFunc(best, c, nearerFirst)
		best = slices.Insert(best, place, c)
		best = best[:min(len(best), wanted)]
	}
	return latestOfEachText(best)
}

// latestOfEachText keeps one candidate for each text: the latest, in the place of the nearest. So a correction replaces an earlier record.
func latestOfEachText(ranked []candidate) (kept []candidate) {
	placeOf := map[uint64]int{}
	for _, c := range ranked {
		if place, seen := placeOf[c.fingerprint]; !seen {
			placeOf[c.fingerprint], kept = len(kept), append(kept, c)
		} else if c.Recency > kept[place].Recency {
			kept[place] = c
		}
	}
	return kept
}
