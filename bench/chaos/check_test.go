package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
)

func rowOf(c call) attempt {
	return attempt{Document: c.document, Outcome: "answered", Reply: c.reply(), Input: c.input, Output: c.output, Cost: c.cost()}
}

var first = lineKey{"winnow.results.task.default", "1"}

// sound is the evidence of one document whose worker was killed during its re-ask.
func sound() evidence {
	calls := []call{
		{ticket: 1, caller: "a", document: 1, bad: true, input: 300, output: 20, answered: true},
		{ticket: 2, caller: "a", document: 1, depth: 1, input: 350, output: 30, answered: true},
		{ticket: 3, caller: "b", document: 1, depth: 1, input: 350, output: 30, answered: true},
	}
	exported := `{"id":"1","status":"succeeded","record":` + calls[2].record() + `,"attempts":3}`
	return evidence{
		exported: map[lineKey]string{first: exported}, announced: map[lineKey][]string{first: {strings.Replace(exported, ":3}", ":2}", 1), exported}},
		documents: 1, calls: calls, killed: map[string]bool{"a": true}, mayRepeat: 1,
		attempts: []attempt{rowOf(calls[0]), {Document: 1, Outcome: "interrupted", Estimated: true, GivenUp: true}, rowOf(calls[2])},
		outcomes: []outcome{{Document: 1, Status: "succeeded", Record: calls[2].record()}},
		total:    decimal.RequireFromString("0.0001275"),
	}
}

func TestEachCheckCanFail(t *testing.T) {
	if v := check(sound()); len(v.violations) > 0 || v.repeated != 1 || v.resumed != 1 || v.interrupted != 1 {
		t.Fatalf("sound evidence gave %+v", v)
	}
	for name, c := range map[string]struct {
		spoil  func(*evidence)
		broken promise
	}{
		"a lost document":                  {func(e *evidence) { e.documents++ }, oneOutcome},
		"two outcomes":                     {func(e *evidence) { e.outcomes = slices.Repeat(e.outcomes, 2) }, oneOutcome},
		"another call's record":            {func(e *evidence) { e.outcomes[0].Record = e.calls[1].record() }, oneOutcome},
		"a job left pending":               {func(e *evidence) { e.outcomes[0] = outcome{Document: 1, Status: "pending"} }, oneOutcome},
		"a request with no row":            {func(e *evidence) { e.calls = append(e.calls, call{ticket: 4, document: 1, depth: 2}) }, booksAgree},
		"an outage with no row":            {func(e *evidence) { e.diverted = 1 }, booksAgree},
		"a reject for an outage":           {func(e *evidence) { e.outcomes[0] = outcome{Document: 1, Status: "rejected", Reason: "too_long"} }, oneOutcome},
		"a row left running":               {func(e *evidence) { e.attempts[1].Outcome = "running" }, booksAgree},
		"one token off":                    {func(e *evidence) { e.attempts[2].Output++ }, booksAgree},
		"a total that is off":              {func(e *evidence) { e.total = e.total.Add(decimal.New(1, -12)) }, booksAgree},
		"a job that starts again":          {func(e *evidence) { e.calls[2].depth = 0 }, boughtOnce},
		"a stored reply":                   {func(e *evidence) { e.attempts[1] = rowOf(e.calls[1]) }, boughtOnce},
		"a repeat with no fault":           {func(e *evidence) { e.mayRepeat = 0 }, boughtOnce},
		"a reply that is dropped":          {func(e *evidence) { e.killed = nil }, outageKept},
		"a batched call at the live price": {func(e *evidence) { e.calls[2].batched = true }, booksAgree},
		"a charge for a call not run": {func(e *evidence) {
			e.attempts, e.total = append(e.attempts, attempt{Document: 1, Outcome: "not_run", Cost: e.total}), e.total.Add(e.total)
		}, booksAgree},
		"a batch bought twice":   {func(e *evidence) { e.boughtTwice = 1 }, boughtOnce},
		"a message left":         {func(e *evidence) { e.messages = 1 }, nothingLeft},
		"an object left":         {func(e *evidence) { e.objects = 1 }, nothingLeft},
		"no announcement":        {func(e *evidence) { e.announced = nil }, announced},
		"an old state last":      {func(e *evidence) { slices.Reverse(e.announced[first]) }, announced},
		"an uncommitted outcome": {func(e *evidence) { e.announced[first][0] = `{"id":"1","status":"rejected"}` }, announced},
		"an unknown document":    {func(e *evidence) { e.announced[lineKey{id: "2"}] = e.announced[first] }, announced},
	} {
		e := sound()
		c.spoil(&e)
		if v := check(e); v.violations[c.broken] == nil {
			t.Errorf("%s should fail %q, and failed %q", name, c.broken, slices.Collect(maps.Keys(v.violations)))
		}
	}
}
