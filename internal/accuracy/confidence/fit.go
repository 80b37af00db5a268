package confidence

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// folds is how many groups the documents are put in. Each is scored by a model of the others.
const folds = 5

// penalties are tried from the strongest, with which little but the plain signals counts.
var penalties = []float64{1000, 100, 30, 10, 3, 1, 0.3}

// Fit returns a model, and how well it does on documents that it has not seen.
// The model is nil if the labels are too few, or if it ranks them no better than chance.
func (l *Labels) Fit() (*Model, Report) {
	report := Report{Tally: tallyOf(l.values)}
	if report.Needs = report.lacks(); report.Needs != nil {
		return nil, report
	}
	penalty, predicted := l.crossValidate()
	if report.assess(l.values, predicted); !report.BeatsChance {
		return nil, report
	}
	m := &Model{Counts: newCounts(l.facts)}
	rows := m.Counts.describe(l.values)
	m.Regression = newProblem(rows, verdictsOf(l.values)).solve(penalty)
	report.Signals = m.Regression.explain(rows)
	return m, report
}

// crossValidate returns the penalty that predicts best, and its prediction for each label.
func (l *Labels) crossValidate() (penalty float64, predicted []float64) {
	foldOf := foldsOf(l.values)
	byPenalty := each(penalties, func(float64) []float64 { return make([]float64, len(l.values)) })
	for fold := 1; fold <= folds; fold++ {
		l.predict(func(d documentKey) bool { return foldOf[d] == fold }, byPenalty)
	}
	chosen := floats.MinIdx(each(byPenalty, func(predicted []float64) float64 { return logLoss(l.values, predicted) }))
	return penalties[chosen], byPenalty[chosen]
}

// predict fills in the predictions for the labels of some hidden documents. Nothing
// of those, or of their duplicates, is in the counts or the weights that score them.
func (l *Labels) predict(isHidden func(documentKey) bool, byPenalty [][]float64) {
	facts := maps.Clone(l.facts)
	maps.DeleteFunc(facts, func(d documentKey, _ []fact) bool { return isHidden(d) })
	rows := newCounts(facts).describe(l.values)

	var (
		known    []row
		verdicts []bool
		hidden   []int
	)
	for i, v := range l.values {
		if isHidden(v.document) {
			hidden = append(hidden, i)
		} else {
			known, verdicts = append(known, rows[i]), append(verdicts, v.right)
		}
	}
	p := newProblem(known, verdicts)
	for n, penalty := range penalties {
		r := p.solve(penalty)
		for _, i := range hidden {
			byPenalty[n][i] = r.probability(rows[i])
		}
	}
}

func logLoss(values []label, predicted []float64) (loss float64) {
	for i, v := range values {
		loss -= math.Log(math.Abs(toNumber(!v.right) - predicted[i]))
	}
	return loss / float64(len(values))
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
	return each(values, func(v label) row { return describe(v.observation, c.without(v.document)) })
}

func verdictsOf(values []label) []bool { return each(values, func(v label) bool { return v.right }) }
