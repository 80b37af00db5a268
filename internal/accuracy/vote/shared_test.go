package vote_test

import (
	"encoding/json"
	"testing"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/vote"
	"winnow/internal/testenv"
)

// labelled is a document with its gold record, and what real models answered, by model.
type labelled struct {
	ID      string
	Gold    json.RawMessage
	Answers map[string]json.RawMessage
}

func TestRealBusinessDocuments(t *testing.T) {
	measure(t, testenv.SharedLines[labelled](t, "data/docubench/records.jsonl"), "gpt", "claude", "gemini")
}

func TestRealProductTitles(t *testing.T) {
	type row struct {
		ID, Model string
		Record    json.RawMessage
	}
	var documents []labelled
	answers := map[string]map[string]json.RawMessage{}
	for _, gold := range testenv.SharedLines[row](t, "data/attributes/gold.jsonl") {
		answers[gold.ID] = map[string]json.RawMessage{}
		documents = append(documents, labelled{gold.ID, gold.Record, answers[gold.ID]})
	}
	for _, answer := range testenv.SharedLines[row](t, "data/attributes/answers.jsonl") {
		answers[answer.ID][answer.Model] = answer.Record
	}
	measure(t, documents, "gpt-4", "gpt-3.5", "gpt-4-second")
}

// measure logs the figures of docs/readers.md. The first model is the lead.
func measure(t *testing.T, documents []labelled, models ...string) {
	t.Helper()
	var gold []accuracy.Gold
	voted := accuracy.Batch{Name: "vote", Answers: map[string]accuracy.Answer{}}
	right, all := make([]int, len(models)+1), make([]int, len(models)+1) // by how many readings agree
	for _, d := range documents {
		var readings []vote.Reading
		for _, model := range models {
			readings = append(readings, vote.Reading{Model: model, Record: d.Answers[model]})
		}
		record, _ := vote.Combine(readings, nil, func(json.RawMessage) bool { return true })
		gold, voted.Answers[d.ID] = append(gold, accuracy.Gold{ID: d.ID, Record: d.Gold}), accuracy.Answer{Answered: true, Record: record}
		verdicts := accuracy.Matching{}.Judge(d.Gold, record)
		for path, agreed := range vote.Count(record, readings, nil) {
			if all[agreed]++; verdicts[path] {
				right[agreed]++
			}
		}
	}
	leastF1 := 1.0
	for _, model := range models {
		alone := accuracy.Batch{Answers: map[string]accuracy.Answer{}}
		for _, d := range documents {
			alone.Answers[d.ID] = accuracy.Answer{Answered: true, Record: d.Answers[model]}
		}
		r := accuracy.Grade(gold, accuracy.Matching{}, voted, alone)
		s := r.Batches[1]
		leastF1 = min(leastF1, s.F1.Likely)
		t.Logf("%s: precision %.3f, recall %.3f, F1 %.3f; the vote's lead in F1 is %+.3f", model, s.Precision.Likely, s.Recall.Likely, s.F1.Likely, *r.Paired.F1)
	}
	r := accuracy.Grade(gold, accuracy.Matching{}, voted)
	t.Logf("vote: precision %.3f, recall %.3f, F1 %.3f; by agreement, %v right of %v", *r.Precision, *r.Recall, *r.F1, right[1:], all[1:])
	if *r.F1 <= leastF1 {
		t.Error("the vote is no better than its worst reader")
	}
	for n := 1; n < len(models); n++ {
		if right[n]*all[n+1] >= right[n+1]*all[n] {
			t.Errorf("values that %d readings gave are right no more often than those that %d gave", n+1, n)
		}
	}
}
