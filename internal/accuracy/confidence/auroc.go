package confidence

import (
	"maps"
	"math"
	"slices"
	"sort"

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
	area := mean(each(right, func(p float64) float64 { return shareBelow(wrong, p) }))

	influence := map[documentKey]float64{}
	for i, v := range values {
		if v.right {
			influence[v.document] += (shareBelow(wrong, predicted[i]) - area) / float64(len(right))
		} else {
			influence[v.document] += (1 - shareBelow(right, predicted[i]) - area) / float64(len(wrong))
		}
	}
	variance := 0.0
	for _, document := range slices.Sorted(maps.Keys(influence)) {
		variance += influence[document] * influence[document]
	}
	const z = 1.96
	margin := z * math.Sqrt(variance)
	return stats.Range{Low: max(area-margin, 0), Likely: area, High: min(area+margin, 1)}
}

// shareBelow counts a tie as half.
func shareBelow(sorted []float64, x float64) float64 {
	below := sort.SearchFloat64s(sorted, x)
	notAbove := sort.Search(len(sorted), func(i int) bool { return sorted[i] > x })
	return float64(below+notAbove) / 2 / float64(len(sorted))
}
