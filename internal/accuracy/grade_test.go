package accuracy

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/shopspring/decimal"

	"winnow/internal/lists"
)

// answered is a batch with a record, or "" for a reject, for the documents 0, 1 and so on.
func answered(records ...string) Batch {
	batch := Batch{Answers: map[string]Answer{}}
	for n, record := range records {
		answer := Answer{Answered: true}
		if record != "" {
			answer.Record = json.RawMessage(record)
		}
		batch.Answers[fmt.Sprint(n)] = answer
	}
	return batch
}

func goldOf(records ...string) (gold []Gold) {
	for n, record := range records {
		gold = append(gold, Gold{fmt.Sprint(n), json.RawMessage(record)})
	}
	return gold
}

func percents(shares ...*float64) string {
	return fmt.Sprint(lists.Map(shares, func(share *float64) string {
		if share == nil {
			return "none"
		}
		return fmt.Sprint(math.Round(100 * *share))
	}))
}

func TestPrecisionRecallAndF1CountValues(t *testing.T) {
	const sparse = `{"a":1,"b":null,"c":null,"d":[],"e":{"f":null}}`
	for _, c := range []struct {
		name      string
		gold, got []string
		want      string
	}{
		{"an empty record", []string{sparse}, []string{`{}`}, "[none 0 0]"},
		{"a record of nulls", []string{sparse}, []string{`{"a":null,"b":null,"d":[]}`}, "[none 0 0]"},
		{"empty strings", []string{`{"a":"x","b":"","c":""}`}, []string{`{"a":"","b":"","c":""}`}, "[0 0 0]"},
		{"no value anywhere", []string{`{"a":null}`}, []string{`{}`}, "[none none none]"},
		{"false and zero are values", []string{`{"a":false,"b":0}`}, []string{`{"a":false}`}, "[100 50 67]"},
		{"a wrong value counts against both", []string{`{"a":1,"b":2}`}, []string{`{"a":1.0,"b":3}`}, "[50 50 50]"},
		{"a made-up field", []string{sparse}, []string{`{"a":1,"z":2}`}, "[50 100 67]"},
		{"a reject misses its values", []string{sparse, `{"a":1,"b":2,"c":3}`}, []string{sparse, ""}, "[100 25 40]"},
		{"a record that should be a reject", []string{sparse, `null`}, []string{sparse, sparse}, "[50 100 67]"},
		{"each item of a list", []string{`{"l":[{"a":1,"b":2},{"a":3,"b":4}]}`}, []string{`{"l":[{"a":3,"b":4}]}`}, "[100 50 67]"},
	} {
		r := Grade(goldOf(c.gold...), Matching{}, answered(c.got...))
		if got := percents(r.Precision, r.Recall, r.F1); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestSilenceWinsNoField(t *testing.T) {
	gold := goldOf(`{"rare":1}`, `{"rare":null}`, `{"rare":null}`, `{"rare":null}`)
	r := Grade(gold, Matching{}, answered(`{}`, `{}`, `{}`, `{}`), answered(`{"rare":1}`, `{"rare":1}`, `{"rare":1}`, `{}`))
	silent, eager := r.Batches[0].Fields[0], r.Batches[1].Fields[0]
	got := percents(likely(silent.Precision), likely(silent.Recall), likely(eager.Precision), likely(eager.Recall),
		likely(r.Paired.Fields["rare"]), likely(r.Paired.F1), likely(r.Paired.Precision))
	if want := "[none 0 33 100 -50 -50 none]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDocumentsWithNoAnswerAreNamedAndCountOverAllTheGold(t *testing.T) {
	const record = `{"a":1}`
	batch := answered(record, record)
	batch.Answers["2"] = Answer{Open: true}
	r := Grade(goldOf(record, record, record, record), Matching{}, batch)
	s := r.Batches[0]
	got := fmt.Sprint(r.Scored, s.Unfinished, s.Absent, " ", percents(r.Recall, likely(s.OfAllGold.Recall)))
	if want := "2 [2] [3] [100 50]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyARejectMatchesANullRecord(t *testing.T) {
	batch := answered("", `{}`)
	batch.Answers["2"], batch.Answers["3"] = Answer{Answered: true, Open: true}, Answer{Answered: true, Helped: true}
	if got := Grade(goldOf(`null`, `null`, `null`, `null`), Matching{}, batch).Batches[0].Correct.Count; got != 1 {
		t.Errorf("got %d correct, want 1", got)
	}
}

func TestCallsThatBroughtNoReplyStillCost(t *testing.T) {
	one := decimal.NewFromInt(1)
	batch := Batch{Answers: map[string]Answer{
		"0": {Answered: true, Record: json.RawMessage(`{"a":1}`), Calls: 1, Cost: decimal.NewNullDecimal(one), MaxCost: one},
		"1": {Open: true, Calls: 3, Cost: decimal.NewNullDecimal(one), MaxCost: decimal.NewFromInt(6)},
	}}
	s := Grade(goldOf(`{"a":1}`, `{"a":1}`, `{"a":1}`), Matching{}, batch).Batches[0]
	if got, want := fmt.Sprintln(s.Calls, s.Cost, s.MaxCost, s.CostPerCorrect.Likely), "4 $2.00 $7.00 2\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
