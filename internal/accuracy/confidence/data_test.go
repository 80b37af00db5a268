package confidence

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/vote"
	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/testenv"
)

// document is an answer with its right record.
type document struct {
	Answer
	gold json.RawMessage
}

type line struct {
	ID, Text, Model, Document string
	Record, Gold              json.RawMessage
	Answers                   map[string]json.RawMessage
}

func readShared(t *testing.T, name string) []line {
	t.Helper()
	return testenv.SharedLines[line](t, "data/"+name)
}

// answerOf gives the record that a job would make of some models' records, with the first as the lead.
func answerOf(text string, records map[string]json.RawMessage, models ...string) Answer {
	a := Answer{Text: text, Record: records[models[0]]}
	if len(models) > 1 {
		a.Readings = lists.Map(models, func(m string) vote.Reading { return vote.Reading{Role: vote.Reader, Model: m, Record: records[m]} })
		a.Readings[0].Role = vote.Lead
		a.Record, _ = vote.Combine(a.Readings, nil, func(json.RawMessage) bool { return true })
	}
	return a
}

// attributes is product titles, with what hosted models answered.
func attributes(t *testing.T, models ...string) (documents []document) {
	records, gold := map[string]map[string]json.RawMessage{}, readShared(t, "attributes/gold.jsonl")
	for _, g := range gold {
		records[g.ID] = map[string]json.RawMessage{"gold": g.Record}
	}
	for _, a := range readShared(t, "attributes/answers.jsonl") {
		records[a.ID][a.Model] = a.Record
	}
	for _, d := range readShared(t, "attributes/documents.jsonl") {
		documents = append(documents, document{answerOf(d.Text, records[d.ID], models...), records[d.ID]["gold"]})
	}
	return documents
}

// docubench is business documents with nested lists. Each has a schema of its own, and comes without its text.
func docubench(t *testing.T, models ...string) []document {
	return lists.Map(readShared(t, "docubench/records.jsonl"), func(l line) document {
		return document{answerOf(l.ID, l.Answers, models...), l.Gold}
	})
}

// restaurants has made-up models, each of which swaps a seventh of the values for those of other documents.
func restaurants(t *testing.T, models ...string) (documents []document) {
	random, gold := rand.New(rand.NewPCG(7, 7)), readShared(t, "restaurants/gold.jsonl")
	for i, d := range readShared(t, "restaurants/documents.jsonl")[:500] {
		records := map[string]json.RawMessage{}
		for _, model := range models {
			members := jsonvalue.Members(gold[i].Record)
			for n, m := range members {
				if random.IntN(7) == 0 {
					members[n].Value = jsonvalue.Find(jsonvalue.Members(gold[random.IntN(len(gold))].Record), m.Name)
				}
			}
			records[model] = jsonvalue.Join(members)
		}
		documents = append(documents, document{answerOf(d.Text, records, models...), gold[i].Record})
	}
	return documents
}

// invoices are made up, and in Chinese. Each model takes a tenth of its amounts from another line, and gets a twentieth of its flags wrong.
func invoices(_ *testing.T, models ...string) (documents []document) {
	random := rand.New(rand.NewPCG(8, 8))
	amount := func() int { return 100 + random.IntN(9000) }
	for n := range 400 {
		price, total, tax, deposit, isPaid := amount(), amount(), amount(), amount(), random.IntN(2) == 0
		record := func(total, tax int, isPaid bool) json.RawMessage {
			return fmt.Appendf(nil, `{"lines":[{"name":"螺丝","price":%d}],"total":%d,"tax":%d,"paid":%t}`, price, total, tax, isPaid)
		}
		misread := func(right int) int {
			if random.IntN(10) == 0 {
				return deposit
			}
			return right
		}
		records := map[string]json.RawMessage{}
		for _, model := range models {
			records[model] = record(misread(total), misread(tax), isPaid != (random.IntN(20) == 0))
		}
		lines := []string{fmt.Sprint("合计：", total), fmt.Sprint("税额：", tax), fmt.Sprint("定金：", deposit), fmt.Sprint("螺丝 单价：", price)}
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		text := fmt.Sprintf("发票 F%d\n%s\n%s", n, strings.Join(lines, "\n"), map[bool]string{true: "已付款", false: "未付款"}[isPaid])
		documents = append(documents, document{answerOf(text, records, models...), record(total, tax, isPaid)})
	}
	return documents
}

// split draws n documents to label, and leaves the rest to test on.
func split(documents []document, n int, seed uint64) (labelled, rest []document) {
	documents = slices.Clone(documents)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
	return documents[:n], documents[n:]
}

func (d *document) verdicts() map[string]bool { return accuracy.Matching{}.Judge(d.gold, d.Record) }

func labelsOf(documents []document) *Labels {
	labels := new(Labels)
	for _, d := range documents {
		labels.Add(&d.Answer, d.verdicts(), d.gold)
	}
	return labels
}

// figures is how some scores do against the truth.
type figures struct{ auroc, calibrationError float64 }

func figuresOf(documents []document, score func(*Answer) map[string]float64) figures {
	var values []label
	var predicted []float64
	for _, d := range documents {
		scores, verdicts, key := score(&d.Answer), d.verdicts(), d.key()
		for _, v := range jsonvalue.Values(d.Record) {
			values, predicted = append(values, label{document: key, right: verdicts[v.Path]}), append(predicted, scores[v.Path])
		}
	}
	right := verdictsOf(values)
	return figures{aurocOf(values, predicted).Likely, calibrationErrorOf(bandsOf(predicted, right))}
}

func byAgreement(a *Answer) map[string]float64 {
	scores := map[string]float64{}
	for path, n := range vote.Count(a.Record, a.Readings, nil) {
		scores[path] = float64(n) / float64(len(a.Readings)+1)
	}
	return scores
}

// A flaw is how a made-up model errs. It gives the chance that a field's value is wrong, and what the value then is.
type flaw struct {
	chance func(field string) float64
	spoil  func(random *rand.Rand, right, another json.RawMessage) json.RawMessage
}

func evenly(chance float64) func(string) float64 { return func(string) float64 { return chance } }

func byField(field string) float64 { return []float64{0.02, 0.1, 0.35}[len(field)%3] }

// anyMistake takes another document's value, or cuts this one short, or adds a word.
func anyMistake(random *rand.Rand, right, another json.RawMessage) json.RawMessage {
	words := strings.Fields(jsonvalue.Text(right))
	switch kind := random.IntN(3); {
	case kind == 0 && len(words) > 1:
		return jsonvalue.Quote(strings.Join(words[1:], " "))
	case kind == 1:
		return jsonvalue.Quote(jsonvalue.Text(right) + " extra")
	}
	return another
}

// products are product titles, for which each made-up model has a flaw. If it has no spoil, the first model's answer is the
// right record and the gold is spoilt instead, so that nothing in a value or its text shows whether it is wrong.
func products(f flaw) func(*testing.T, ...string) []document {
	return func(t *testing.T, models ...string) (documents []document) {
		random, gold := rand.New(rand.NewPCG(9, 9)), readShared(t, "products/gold.jsonl")
		for i, d := range readShared(t, "products/documents.jsonl") {
			spoilt := func() json.RawMessage {
				members := jsonvalue.Members(gold[i].Record)
				for n, m := range members {
					if jsonvalue.IsEmpty(m.Value) || random.Float64() >= f.chance(m.Name) {
						continue
					}
					if members[n].Value = json.RawMessage("null"); f.spoil != nil {
						members[n].Value = f.spoil(random, m.Value, jsonvalue.Find(jsonvalue.Members(gold[random.IntN(len(gold))].Record), m.Name))
					}
				}
				return jsonvalue.Join(members)
			}
			records, truth := map[string]json.RawMessage{}, gold[i].Record
			for _, model := range models {
				records[model] = spoilt()
			}
			if f.spoil == nil {
				records[models[0]], truth = truth, records[models[0]]
				for _, model := range models[1:] {
					records[model] = []json.RawMessage{truth, records[model]}[random.IntN(2)]
				}
			}
			documents = append(documents, document{answerOf(d.Text, records, models...), truth})
		}
		return documents
	}
}
