package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"winnow/internal/accuracy"
)

func goldLine(n int) string { return fmt.Sprintf(`{"id":"d%d","record":%s}`+"\n", n, record(n)) }

// mixedMorning gives d1 at once, d2 after a repair, d3 after a re-ask, a wrong weight for d4 and nothing for d5.
// Every call costs $0.0014.
func mixedMorning(c call) (r reply) {
	switch {
	case c.doc == 2:
		r = text("```json\n" + record(2) + "\n```")
	case c.doc == 3 && c.try == 1, c.doc == 5:
		r = wrong(c)
	case c.doc == 4:
		r = giving(c, `{"name":"Acme-4","weight_kg":45}`)
	default:
		r = right(c)
	}
	r.usage = usage{input: 1000, output: 100}
	return r
}

func newMixedMorning(t *testing.T) *project {
	t.Helper()
	p := newProject(t, settings{main: "output: text", task: "max_retries: 1"})
	p.provider.script(mixedMorning)
	p.run(p.listings(5)).ends("succeeded", "succeeded", "succeeded", "succeeded", "invalid_output")
	return p
}

func TestEvalScoresAndComparesBatches(t *testing.T) {
	p := newMixedMorning(t)
	gold := p.write("gold.jsonl", goldLine(1)+goldLine(2)+goldLine(3)+goldLine(4)+goldLine(5)+goldLine(6))

	p.winnow("eval", "laptops", "--gold", gold, "--short").exits(0).prints(
		"1 gold id not in the batch", "3 of 5 documents are correct", "7 of the 8 values", "7 of the 10 values")

	var report accuracy.Report
	must(t, json.Unmarshal([]byte(p.winnow("eval", "laptops", "--gold", gold, "--json").exits(0).stdout.String()), &report))
	s := report.Batches[0]
	equal(t, "unrepaired, first try, valid, correct, scored",
		fmt.Sprint(s.Unaided.Count, s.FirstTry.Count, s.Valid.Count, s.Correct.Count, report.Scored), "2 3 4 3 5")
	equal(t, "precision, recall and F1", fmt.Sprintf("%.3f %.3f %.3f", *report.Precision, *report.Recall, *report.F1), "0.875 0.700 0.778")
	equal(t, "absent ids", strings.Join(s.Absent, ","), "d6")
	equal(t, "the first retry", fmt.Sprint(s.Retries[1].Recovered.Count, s.Retries[1].Recovered.Of), "1 2")
	equal(t, "the cost", s.Cost.String()+" at most "+s.MaxCost.String(), "$0.0098 at most $0.0098")
	equal(t, "the cost per correct record", s.CostPerCorrect.Likely, 0.0032666667)

	p.provider.script(right)
	p.run(p.listings(5), "--batch", "better").succeedsWith(5)
	p.winnow("eval", "laptops", "--gold", gold, "--batch", "better", "--against", "default", "--mistakes").
		exits(0).prints("Scored 5 of 6", "not in the batch, and not scored: d6", "+22.2 [", "recall is 58.3%", "+40.0 [", "p=0.500", "d4  weight_kg  wrong")

	for content, complaint := range map[string]string{
		goldLine(9):                             "nothing to score",
		goldLine(1) + `{"id":"d2"}`:             `line 2: the row has no "record"`,
		goldLine(1) + `{"id":"d1","record":{}}`: "line 1 has another record",
		`{"id":"d1","record":{"a":1,"a":2}}`:    "a field twice",
		`{"key":"d1","record":{}}`:              `no field "id"`,
	} {
		p.winnow("eval", "laptops", "--gold", p.write("bad.jsonl", content)).exits(2).says(complaint)
	}
	p.winnow("eval", "laptops", "--gold", p.write("odd.jsonl", `{"id":"d1","record":{"name":"Acme-1","weight_kg":"1.5"}}`)).
		exits(0).says("does not allow 1 gold record")
}

// evaluates scores a batch against the right records of the first n listings.
func (p *project) evaluates(n int, args ...string) accuracy.Score {
	p.t.Helper()
	var gold strings.Builder
	for i := range n {
		gold.WriteString(goldLine(i + 1))
	}
	args = append([]string{"eval", "laptops", "--gold", p.write("gold.jsonl", gold.String()), "--json"}, args...)
	var report accuracy.Report
	must(p.t, json.Unmarshal([]byte(p.winnow(args...).exits(0).stdout.String()), &report))
	return report.Batches[0]
}

// misweighing has the name right and the weight wrong.
func misweighing(c call) reply {
	return giving(c, fmt.Sprintf(`{"name":"Acme-%d","weight_kg":99}`, c.doc))
}

func TestEvalGivesNothingForAnEmptyRecord(t *testing.T) {
	p := newProject(t, settings{main: "output: text", task: "schema: {type: object, properties: {name: {type: string}}}"})
	p.provider.script(always(text("{}")))
	p.run(p.listings(1)).ends("succeeded")
	gold := p.write("gold.jsonl", `{"id":"d1","record":{"name":"Acme-1","a":null,"b":null,"c":[]}}`)
	var report map[string]any
	must(t, json.Unmarshal([]byte(p.winnow("eval", "laptops", "--gold", gold, "--json").exits(0).stdout.String()), &report))
	precision, has := report["precision"]
	equal(t, "precision, recall and F1", fmt.Sprint(has, precision, report["recall"], report["f1"]), "true <nil> 0 0")
}

func TestNothingDoneInReviewChangesAScore(t *testing.T) {
	p := newProject(t, settings{task: `review: ["record.weight_kg > 50"]`})
	p.provider.script(when(func(c call) bool { return c.doc > 1 && c.try == 1 }, misweighing))
	p.run(p.listings(7)).exits(0)
	summary := func(s accuracy.Score) string {
		return fmt.Sprint(s.Values, s.Correct.Count, s.FirstTry.Count, s.Valid.Of)
	}
	const want = "{8 6 0 0} 1 7 7"
	equal(t, "while they wait", summary(p.evaluates(7)), want)

	p.answer("d2", "--approve").ends("succeeded")
	p.answer("d3", "--edit", record(3)).exits(0)
	p.answer("d4", "--refuse").ends("refused")
	p.answer("d5", "--reply", "It weighs 5.5 kg.").exits(0).prints(record(5))
	p.winnow("correct", "laptops", "d6", record(60)).exits(0)
	p.winnow("correct", "laptops", "d6", record(6)).exits(0)
	s := p.evaluates(7)
	equal(t, "after the review", summary(s), want)
	equal(t, "corrected, and reviewed", fmt.Sprint(s.Corrected, s.Reviewed), "2 3")

	p.winnow("correct", "laptops", "d4", record(4)).exits(0)
	p.winnow("correct", "laptops", "d5", record(50)).exits(0)
	p.winnow("cancel", "laptops").exits(0)
	equal(t, "after more corrections, and a cancel", summary(p.evaluates(7)), want)

	p.winnow("prune", "laptops", "--batch", "default", "--text", "--yes").exits(0)
	equal(t, "records that went with the text", p.evaluates(7).Pruned, 4)
}

func TestEvalGivesAModelNoCreditForAPersonsHelp(t *testing.T) {
	p := newProject(t, settings{task: "ask_person: true"})
	p.provider.script(when(func(c call) bool { return c.doc > 1 }, calling(`ask_person {"question":"How heavy?"}`)))
	p.run(p.listings(3)).ends("succeeded", "waiting", "waiting")
	p.answer("d2", "--reply", "2.5 kg.").ends("succeeded")
	s := p.evaluates(3)
	equal(t, "values, helped, open", fmt.Sprint(s.Values, s.Helped, s.Open), "{2 0 0 4} 1 1")
}

func TestEvalSeesThroughACorrectionInTheCache(t *testing.T) {
	p := newProject(t, settings{task: "cache: {ttl: 1h}"})
	p.provider.script(misweighing)
	p.run(p.listings(1)).ends("succeeded")
	p.winnow("correct", "laptops", "d1", record(1)).exits(0)
	p.run(p.listings(1), "--batch", "copy").exits(0).prints(record(1))
	s := p.evaluates(1, "--batch", "copy")
	equal(t, "values, corrected", fmt.Sprint(s.Values, s.Corrected), "{1 1 0 0} 1")
}

func TestAReplayHidesNoAnswerFromEval(t *testing.T) {
	p := newMixedMorning(t)
	p.replay("d3", "d4", "d5", "--fresh", "--no-wait").exits(0)
	p.winnow("correct", "laptops", "d4", record(4)).exits(0)
	s := p.evaluates(5)
	equal(t, "while it is pending", fmt.Sprint(s.Values, s.Open, s.Unfinished), "{7 1 0 2} 3 []")

	p.provider.script(right)
	p.run(p.listings(5)).succeedsWith(5)
	s = p.evaluates(5)
	equal(t, "values, valid at the first try, calls", fmt.Sprint(s.Values, s.FirstTry.Count, s.Calls), "{9 1 0 0} 3 9")
}
