package confidence

import (
	"flag"
	"math"
	"slices"
	"testing"

	"winnow/internal/lists"
)

// plainRegression is the baseline. It knows the field, each reader's agreement, whether
// the value stands in the text, its length, and whether labels have it for that field.
func plainRegression(l *Labels) func(*Answer) map[string]float64 {
	seen := newCounts(l.facts)
	rowOf := func(v *observation, d documentKey) row {
		terms := []term{
			{"field " + v.field, whichField, 1}, {"found", whichField, toNumber(v.found)},
			{"length", whichField, math.Log1p(float64(len(v.words)))}, {"seen", whichField, min(seen.without(d).count(v.valueFact()), 1)},
		}
		for _, o := range v.opinions {
			terms = append(terms, term{"given by " + o.model, whichField, toNumber(o.stance == same)})
		}
		return row{slices.Repeat([]float64{unknown}, len(signals)), terms}
	}
	unweighted := lists.Map(l.values, func(v label) label { v.worth = 1; return v })
	r := newProblem(lists.Map(l.values, func(v label) row { return rowOf(v.observation, v.document) }), unweighted).solve(penalty{1, 1})
	return func(a *Answer) map[string]float64 {
		scores := map[string]float64{}
		for _, v := range observe(a) {
			scores[v.path] = r.probability(rowOf(v, a.key()))
		}
		return scores
	}
}

var allFigures = flag.Bool("figures", false, "measure every data set on ten splits, which takes minutes")

// With -figures, TestTargets gives the figures of docs/confidence.md. The signals were chosen on other splits, with seeds from 100.
func TestTargets(t *testing.T) {
	const mostTested, quickCases = 500, 2
	splits := 2
	if *allFigures {
		splits = 10
	}
	for i, c := range []struct {
		name     string
		read     func(*testing.T, ...string) []document
		models   []string
		labelled int
		examples string
		least    float64
	}{
		{"attributes, one model", attributes, []string{"gpt-3.5"}, 150, "", 0.81},
		{"attributes, two models", attributes, []string{"gpt-4", "gpt-3.5"}, 150, "", 0.80},
		{"attributes, few labels", attributes, []string{"gpt-4", "gpt-3.5"}, 30, "", 0.75},
		{"attributes, with examples", attributes, []string{"gpt-4", "gpt-3.5"}, 150, "attributes/examples.jsonl", 0.82},
		{"docubench", docubench, []string{"gpt", "claude"}, 25, "", 0.7},
		{"restaurants", restaurants, []string{"a", "b"}, 150, "", 0.98},
		{"invoices", invoices, []string{"a"}, 150, "", 0.9},
		{"docubench, three models", docubench, []string{"gpt", "claude", "gemini"}, 25, "", 0.7},
		{"products, few errors", products(flaw{evenly(0.03), anyMistake}), []string{"a"}, 150, "", 0.95},
		{"products, errors by field", products(flaw{chance: byField}), []string{"a"}, 60, "", 0.7},
		{"products, errors by disagreement", products(flaw{chance: evenly(0.1)}), []string{"a", "b"}, 100, "", 0.7},
		{"products, errors by nothing", products(flaw{chance: evenly(0.15)}), []string{"a"}, 150, "", 0.45},
	} {
		if i >= quickCases && !*allFigures {
			break
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			documents := c.read(t, c.models...)
			var examples []line
			if c.examples != "" {
				examples = readShared(t, c.examples)
			}
			var ours, plain, agreed, reported, miss []float64
			for seed := range uint64(splits) {
				labelled, rest := split(documents, c.labelled, seed)
				rest = rest[:min(len(rest), mostTested)]
				labels := labelsOf(labelled)
				for _, e := range examples {
					labels.AddExample(e.Document, e.Record)
				}
				if model, report := labels.Fit(); model != nil {
					got := figuresOf(rest, model.Score)
					ours, miss, reported = append(ours, got.auroc), append(miss, got.calibrationError), append(reported, *report.AUROC)
					plain, agreed = append(plain, figuresOf(rest, plainRegression(labels)).auroc), append(agreed, figuresOf(rest, byAgreement).auroc)
				}
			}
			t.Logf("%d fits: AUROC %.3f, reported %.3f, plain %.3f, agreement %.3f; calibration error %.3f",
				len(ours), mean(ours), mean(reported), mean(plain), mean(agreed), mean(miss))
			const slack, mostMiss = 0.03, 0.06
			if mean(ours) < max(c.least, mean(plain)-slack, mean(agreed)-slack, mean(reported)-slack) || mean(miss) > mostMiss {
				t.Errorf("want an AUROC of %.2f or more, and near or above the others, with an error under %.2f", c.least, mostMiss)
			}
		})
	}
}
