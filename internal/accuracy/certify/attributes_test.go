package certify

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/confidence"
	"winnow/internal/accuracy/vote"
	"winnow/internal/jsonvalue"
	"winnow/internal/testenv"
)

// title is a product's title, with its gold record and the records that hosted models gave.
type title struct {
	text    string
	records map[string]json.RawMessage // gold has no model's name
}

func readTitles(t *testing.T) (titles []title) {
	t.Helper()
	index := map[string]int{}
	type row struct {
		ID, Text, Model string
		Record          json.RawMessage
	}
	for _, name := range []string{"documents", "gold", "answers"} {
		for _, line := range testenv.SharedLines[row](t, "data/attributes/"+name+".jsonl") {
			if line.Record != nil {
				titles[index[line.ID]].records[line.Model] = line.Record
			} else {
				index[line.ID], titles = len(titles), append(titles, title{line.Text, map[string]json.RawMessage{}})
			}
		}
	}
	return titles
}

// judged gives the answer of a lead and perhaps a reader, which never outvotes it, and the verdicts on its values.
func (d title) judged(models []string) (*confidence.Answer, map[string]bool) {
	a := &confidence.Answer{Text: d.text, Record: d.records[models[0]]}
	if len(models) > 1 {
		a.Readings = []vote.Reading{{Role: vote.Lead, Model: models[0], Record: a.Record}, {Role: vote.Reader, Model: models[1], Record: d.records[models[1]]}}
	}
	return a, accuracy.Matching{}.Judge(d.records[""], a.Record)
}

// calibrated fits a model to 150 titles, and ranks the values of the others by it.
func calibrated(random *rand.Rand, titles []title, models []string) batch {
	const fitted = 150
	order, labels := random.Perm(len(titles)), new(confidence.Labels)
	for _, i := range order[:fitted] {
		answer, verdicts := titles[i].judged(models)
		labels.Add(answer, verdicts, titles[i].records[""])
	}
	model, _ := labels.Fit()
	var values []Draw
	for _, i := range order[fitted:] {
		answer, verdicts := titles[i].judged(models)
		scores := model.Score(answer)
		for _, v := range jsonvalue.Values(answer.Record) {
			values = append(values, Draw{scores[v.Path], verdicts[v.Path]})
		}
	}
	return newBatch(values, true)
}

// outcome is the means over some samples, each as a share.
type outcome struct{ kept, inSet, certified, falsely float64 }

func (o *outcome) add(b batch, r Result, weight float64) {
	kept := float64(r.Sampled - r.Wrong)
	if r.State == Certified {
		kept += float64(r.Set.Values - int64(r.SampledInSet))
		o.inSet += weight * b.shareOf(r.Set)
		o.certified += weight
	}
	if o.kept += weight * kept / float64(b.Values()); b.isFalse(r) {
		o.falsely += weight
	}
}

func TestRealAnswers(t *testing.T) {
	const trialsPerSplit = 200
	splits := max(1, *trials/trialsPerSplit)
	titles, random := readTitles(t), rand.New(rand.NewPCG(3, 4))
	for _, models := range [][]string{{"gpt-4", "gpt-3.5"}, {"gpt-3.5"}} {
		var batches []batch
		for range splits {
			batches = append(batches, calibrated(random, titles, models))
		}
		for _, target := range []float64{0.85, 0.9} {
			for _, verdicts := range []int{300, 1000} {
				var o outcome
				for trial := range *trials {
					b := batches[trial%splits]
					draws := b.draw(random, verdicts)
					o.add(b, b.Plan(target, verdicts, 0).Test(draws, verdicts), 1/float64(*trials))
				}
				t.Logf("%v, target %v, %d verdicts: %+.3v", models, target, verdicts, o)
				if o.falsely > Risk || len(models) > 1 && target == 0.85 && o.inSet < 0.55 {
					t.Fail()
				}
			}
		}
	}
}
