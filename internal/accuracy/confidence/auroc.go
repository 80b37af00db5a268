package confidence

import (
	"maps"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"winnow/internal/lists"
	"winnow/internal/stats"
)

// aurocOf gives the area under the ROC curve. Its interval is DeLong's, with
// each document's values taken together, since their errors go together.
func aurocOf(values []label, predicted []float64) stats.Range {
	var right, wrong []float64
	for i, v := range values {
		if v.right {
			right = append(right, predicted[i])
		} else {
			wrong = append(wrong, predicted[i])
		}
	}
	slices.Sort(right)
	slices.Sort(wrong)
	area := mean(lists.Map(right, func(p float64) float64 { return shareBelow(wrong, p) }))

	influence := sumByDocument(values, func(i int) float64 {
		if values[i].right {
			return (shareBelow(wrong, predicted[i]) - area) / float64(len(right))
		}
		return (1 - shareBelow(right, predicted[i]) - area) / float64(len(wrong))
	})
	const z = 1.96
	margin := z * floats.Norm(influence, 2)
	// The margin vanishes where no label is out of order, but a few labels cannot show that none ever will be.
	fewer := min(len(right), len(wrong))
	return stats.Range{Low: min(max(area-margin, 0), stats.Share(fewer, fewer).Low), Likely: area, High: min(area+margin, 1)}
}

// shareBelow counts a tie as half.
func shareBelow(sorted []float64, x float64) float64 {
	below := sort.SearchFloat64s(sorted, x)
	notAbove := sort.Search(len(sorted), func(i int) bool { return sorted[i] > x })
	return float64(below+notAbove) / 2 / float64(len(sorted))
}

// sumByDocument adds up a number for each label. The sums are always in the same order.
func sumByDocument(values []label, of func(i int) float64) []float64 {
	sums := map[documentKey]float64{}
	for i, v := range values {
		sums[v.document] += of(i)
	}
	return lists.Map(slices.Sorted(maps.Keys(sums)), func(d documentKey) float64 { return sums[d] })
}
