package app

import (
	"fmt"
	"slices"
	"testing"

	"winnow/internal/source"
	"winnow/internal/source/convert"
)

func TestALargerTrialContainsASmallerOne(t *testing.T) {
	sample := func(n int) (ids []string) {
		drawn := must(draw(t.Context(), func(yield func(source.Document, error) bool) {
			for i := range 3000 {
				if !yield(source.Document{ID: fmt.Sprintf("%04d", i)}, nil) {
					return
				}
			}
		}, n, convert.Options{}))
		equal(t, drawn.population.Count, 3000)
		for doc, err := range drawn.documents() {
			equal(t, err, nil)
			ids = append(ids, doc.ID)
		}
		return ids
	}
	small, large := sample(10), sample(100)
	equal(t, [2]int{len(small), len(large)}, [2]int{10, 100})
	equal(t, slices.IsSorted(large), true)
	equal(t, slices.DeleteFunc(large, func(id string) bool { return !slices.Contains(small, id) }), small)
}
