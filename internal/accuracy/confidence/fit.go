package confidence

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"winnow/internal/lists"
)

// folds is how many groups the documents are put in. Each is scored by a model of the others.
const folds = 5

// penalties are tried from the strongest. With the first, little but the plain signals counts, and with the second the fields too.
var penalties = []penalty{{1000, 1000}, {3, 1000}, {3, 100}, {3, 30}, {3, 10}, {3, 3}, {1, 1}, {0.3, 0.3}}

// Fit returns a model, and how well it does on documents that it has not seen. The model is nil if the labels
// are too few. If nothing tells right from wrong, it gives each value about the share of the labels that is right.
func (l *Labels) Fit() (*Model, Report) {
	report := Report{Tally: tallyOf(l.values)}
	if report.Needs = report.lacks(); report.Needs != nil {
		return nil, report
	}
	chosen, predicted := l.crossValidate()
	report.assess(l.values, predicted)
	m := &Model{Counts: newCounts(l.facts), Unlabelled: l.unlabelled()}
	rows := m.Counts.describe(l.values)
	m.Regression = newProblem(rows, l.values).solve(chosen...)
	report.Signals = m.Regression.explain(rows)
	return m, report
}

// crossValidate returns the penalties that predict about as well as the best, and their joint confidence in each label.
// With few documents the best one is best by chance, and the mean of all that may be does better than it.
func (l *Labels) crossValidate() (chosen []penalty, predicted []float64) {
	foldOf := foldsOf(l.values)
	byPenalty := lists.Map(penalties, func(penalty) []float64 { return make([]float64, len(l.values)) })
	for fold := 1; fold <= folds; fold++ {
		l.predict(func(d documentKey) bool { return foldOf[d] == fold }, byPenalty)
	}
	losses := lists.Map(byPenalty, func(logOdds []float64) []float64 {
		return sumByDocument(l.values, func(i int) float64 { return l.values[i].loss(logOdds[i]) })
	})
	least, sums := losses[floats.MinIdx(lists.Map(losses, floats.Sum))], make([]float64, len(l.values))
	for n, penalty := range penalties {
		if !isClearlyMore(losses[n], least) {
			chosen = append(chosen, penalty)
			floats.Add(sums, byPenalty[n])
		}
	}
	return chosen, lists.Map(sums, func(sum float64) float64 { return toConfidence(sum / float64(len(chosen))) })
}

// isClearlyMore compares two losses for each document, and asks for a difference of two standard errors.
func isClearlyMore(losses, others []float64) bool {
	mean, deviation := stat.MeanStdDev(floats.SubTo(make([]float64, len(losses)), losses, others), nil)
	return mean > 2*stat.StdErr(deviation, float64(len(losses)))
}

// predict fills in the log odds of the labels of some hidden documents. Nothing
// of those, or of their duplicates, is in the counts or the weights that score them.
func (l *Labels) predict(isHidden func(documentKey) bool, byPenalty [][]float64) {
	facts := maps.Clone(l.facts)
	maps.DeleteFunc(facts, func(d documentKey, _ []fact) bool { return isHidden(d) })
	rows := newCounts(facts).describe(l.values)

	var (
		known  []row
		labels []label
		hidden []int
	)
	for i, v := range l.values {
		if isHidden(v.document) {
			hidden = append(hidden, i)
		} else {
			known, labels = append(known, rows[i]), append(labels, v)
		}
	}
	p := newProblem(known, labels)
	for n, penalty := range penalties {
		r := p.solve(penalty)
		for _, i := range hidden {
			byPenalty[n][i] = r.logOdds(rows[i])
		}
	}
}

// foldsOf deals out the documents to folds, which count from 1. Those that have a wrong value go first, so that each fold gets its share.
func foldsOf(values []label) map[documentKey]int {
	hasWrong := map[documentKey]bool{}
	for _, v := range values {
		hasWrong[v.document] = hasWrong[v.document] || !v.right
	}
	documents := shuffled(slices.Sorted(maps.Keys(hasWrong)))
	foldOf := map[documentKey]int{}
	for _, wanted := range []bool{true, false} {
		for _, d := range documents {
			if hasWrong[d] == wanted {
				foldOf[d] = len(foldOf)%folds + 1
			}
		}
	}
	return foldOf
}

func (c counts) describe(values []label) []row {
	return lists.Map(values, func(v label) row { return describe(v.observation, c.without(v.document)) })
}

func verdictsOf(values []label) []bool {
	return lists.Map(values, func(v label) bool { return v.right })
}
