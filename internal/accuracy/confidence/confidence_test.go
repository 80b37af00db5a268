package confidence

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"winnow/internal/accuracy/vote"
)

// coinFlips are n documents of one value, which is wrong in about a third of them. mark may give some sign of that.
func coinFlips(n int, seed uint64, mark func(a *Answer, isRight bool)) (documents []document) {
	random := rand.New(rand.NewPCG(seed, 1))
	for range n {
		word, isRight := fmt.Sprintf("w%x", random.Uint64()), random.IntN(3) > 0
		d := document{Answer{Text: "It is " + word, Record: fmt.Appendf(nil, `{"name":%q}`, word)}, json.RawMessage(`{}`)}
		if isRight {
			d.gold = d.Record
		}
		mark(&d.Answer, isRight)
		documents = append(documents, d)
	}
	return documents
}

func noSign(*Answer, bool)           {}
func repaired(a *Answer, right bool) { a.Repaired = !right }

func mustFit(t *testing.T, documents []document) (*Model, Report) {
	t.Helper()
	model, report := labelsOf(documents).Fit()
	if model == nil {
		t.Fatalf("no model: %+v", report)
	}
	return model, report
}

func TestEachSignalOfAJobIsLearnt(t *testing.T) {
	for topic, marks := range map[*topic][]func(*Answer, bool){
		retries: {repaired, func(a *Answer, right bool) { a.Reasked = !right }, func(a *Answer, right bool) { a.Fallback = !right }},
		pictures: {func(a *Answer, right bool) { a.Unread = !right }, func(a *Answer, right bool) {
			a.Unchecked = map[bool][]string{false: {"name"}}[right]
		}},
		probabilities: {func(a *Answer, right bool) { a.Logprobs = map[string]float64{"name": toNumber(right)*0.05 - 0.051} }},
		inText:        {func(a *Answer, right bool) { a.Text = a.Text[:len(a.Text)-1+int(toNumber(right))] }},
		agreement: {func(a *Answer, right bool) {
			a.Readings = []vote.Reading{{Model: "a", Record: a.Record}, {Model: "b", Record: map[bool][]byte{true: a.Record}[right]}}
		}},
	} {
		for _, mark := range marks {
			model, report := mustFit(t, coinFlips(100, 1, mark))
			got := figuresOf(coinFlips(100, 2, mark), model.Score)
			if got.auroc < 0.99 || report.Signals[0].Signal != topic.name {
				t.Errorf("%s: the AUROC is %.3f, and the signals are %v", topic.name, got.auroc, report.Signals)
			}
		}
	}
}

func TestValueThatIsNotInTheTextIsDoubtedThoughNoLabelWas(t *testing.T) {
	documents := coinFlips(100, 1, repaired)
	model, _ := mustFit(t, documents)
	invented := documents[0].Answer
	invented.Text = "It is nothing"
	if got, found := model.Score(&invented)["name"], model.Score(&documents[0].Answer)["name"]; got >= found {
		t.Errorf("it gets %v, and %v where it is in the text", got, found)
	}
}

// Each value is in one document and its duplicates alone, so only a leak could tell right from wrong.
func TestOwnLabelsDoNotLeak(t *testing.T) {
	fitted := 0
	for seed := range uint64(10) {
		documents := coinFlips(80, seed, noSign)
		for _, d := range documents[:80] {
			d.Text = strings.ToUpper(d.Text) + "\n"
			documents = append(documents, d)
		}
		model, report := labelsOf(documents).Fit()
		if report.Values != 80 || *report.AUROC > 0.7 {
			t.Errorf("seed %d: %d labels, and an AUROC of %.3f", seed, report.Values, *report.AUROC)
		}
		if report.BeatsChance {
			fitted++
		}
		for _, d := range coinFlips(5, seed+100, noSign) {
			if got, want := model.Score(&d.Answer)["name"], float64(report.Right)/80; math.Abs(got-want) > 0.1 {
				t.Errorf("seed %d: a new value gets %v, and %v of the labels are right", seed, got, want)
			}
		}
	}
	if fitted > 1 {
		t.Errorf("%d of 10 fits to noise beat chance", fitted)
	}
}

func TestLabelledDocumentIsScoredWithoutItsLabels(t *testing.T) {
	documents := invoices(t, "a")[:150]
	model, _ := mustFit(t, documents)
	own := &documents[0].Answer
	others := maps.Clone(model.Counts.byDocument)
	delete(others, own.key())
	without := Model{Regression: model.Regression, Counts: newCounts(others)}
	if got, want := model.Score(own), without.Score(own); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTooFewLabels(t *testing.T) {
	documents := coinFlips(30, 1, noSign)
	for i := range documents[3:] {
		documents[i].gold = documents[i].Record
	}
	model, report := labelsOf(documents).Fit()
	if want := (Tally{Values: 20, Wrong: 10 - report.Wrong}); model != nil || report.AUROC != nil || *report.Needs != want {
		t.Errorf("got %+v, which needs %+v", report, report.Needs)
	}
}

func TestStoredModelIsTheSameAndHasNoText(t *testing.T) {
	documents := coinFlips(100, 1, repaired)
	model, _ := mustFit(t, documents)
	again, _ := mustFit(t, documents)
	stored, _ := json.Marshal(model)
	if second, _ := json.Marshal(again); string(second) != string(stored) {
		t.Error("the same labels gave two models")
	}
	var loaded Model
	if err := json.Unmarshal(stored, &loaded); err != nil {
		t.Fatal(err)
	}
	for _, d := range documents {
		got := loaded.Score(&d.Answer)
		if !maps.Equal(got, model.Score(&d.Answer)) || got["name"] <= 0 || got["name"] >= 1 {
			t.Fatalf("got %v, want %v, between 0 and 1", got, model.Score(&d.Answer))
		}
		if word := strings.TrimPrefix(d.Text, "It is "); strings.Contains(string(stored), word) {
			t.Fatalf("the model has the word %s", word)
		}
	}
}

func TestEveryValueGetsAProbability(t *testing.T) {
	model, _ := mustFit(t, coinFlips(100, 1, repaired))
	record := json.RawMessage(`{"a.b":"x","":" ","soft":"\u00ad","n":-1.5e3,"ok":false,"none":null,"l":[[1,"½"],{"k":"合计"}],"nul":"\u0000"}`)
	for _, text := range []string{"", "x", "\xff x\u00ad 1½ \x00合计：-1500", strings.Repeat("x ", 1000)} {
		readings := []vote.Reading{{Record: record}, {}, {Record: json.RawMessage(`{"l":7}`)}}
		scores := model.Score(&Answer{Text: text, Record: record, Readings: readings, Logprobs: map[string]float64{"n": -9999}})
		if len(scores) != 9 {
			t.Errorf("got %v", scores)
		}
		for path, p := range scores {
			if !(0 < p && p < 1) {
				t.Errorf("%s has the confidence %v", path, p)
			}
		}
	}
}

func TestLogprobsFollowAValueThatTheVoteMoved(t *testing.T) {
	got := logprobsOf(&Answer{
		Record:   json.RawMessage(`{"tags":["b","c"],"n":2}`),
		Readings: []vote.Reading{{Record: json.RawMessage(`{"tags":["a","b"],"n":1}`)}},
		Logprobs: map[string]float64{"tags[0]": -1, "tags[1]": -2, "n": -3},
	})
	if got[0] != -2 || !math.IsNaN(got[1]) || !math.IsNaN(got[2]) {
		t.Errorf("got %v", got)
	}
}

func TestLabelsAreBounded(t *testing.T) {
	var labels Labels
	numbers := make([]int, 2*mostLabelsEach)
	for n := 0; !labels.IsFull(); n++ {
		for i := range numbers {
			numbers[i] = n*len(numbers) + i
		}
		record, _ := json.Marshal(map[string]any{"n": numbers})
		d := document{Answer{Text: fmt.Sprint("table ", n), Record: record}, record}
		if kept := labels.Add(&d.Answer, d.verdicts(), nil); kept.Values != mostLabelsEach {
			t.Fatalf("a document gave %d labels", kept.Values)
		}
	}
	if len(labels.values) != MostLabels {
		t.Errorf("it is full at %d labels", len(labels.values))
	}
}

func TestAUROC(t *testing.T) {
	values := []label{{document: 1, right: true}, {document: 2, right: true}, {document: 3}, {document: 4}}
	if got := aurocOf(values, []float64{0.9, 0.5, 0.5, 0.1}); got.Likely != 0.875 || got.Low >= got.Likely {
		t.Errorf("got %v, want 0.875", got)
	}
}
