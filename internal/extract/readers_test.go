package extract

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"winnow/internal/content"
	"winnow/internal/llm"
	"winnow/internal/task"
)

const (
	heavier = `{"brand":"Acme","weight_kg":2}`
	red     = `{"brand":"Acme","weight_kg":1.6,"colour":"red"}`
)

func readers(names ...string) setting {
	return func(r *rig) {
		r.Policy.Readers = &task.Readers{}
		for _, name := range names {
			r.Policy.Readers.Models = append(r.Policy.Readers.Models, model(name))
		}
	}
}

func tieBreak(r *rig) { r.Policy.Readers.TieBreak = new(model("t")) }

func ending(t *testing.T, r *rig) End {
	t.Helper()
	end, ok := r.next().(End)
	if !ok {
		t.Fatalf("the job has not ended: %s", r.describe(r.next()))
	}
	return end
}

func TestStepsOfReaders(t *testing.T) {
	t.Parallel()
	x, xy, other := readers("x"), readers("x", "y"), says(heavier)
	picture := func(r *rig) {
		r.doc.Pictures, r.Policy.Models[0].SeesImages = content.Scans([]llm.Image{{MediaType: "image/png", Data: []byte("png")}}), true
	}
	for name, c := range map[string]struct {
		given     given
		reactions []reaction
		// record is that of the end, or its candidate.
		want, record string
	}{
		"agreement needs no tie-break":  {given{x, tieBreak}, []reaction{good, good}, "first a, reader x, succeeded", record},
		"the lead wins a tie":           {given{x}, []reaction{other, good}, "first a, reader x, succeeded", heavier},
		"even against a further value":  {given{x}, []reaction{good, says(red)}, "first a, reader x, succeeded", record},
		"the tie-break decides":         {given{x, tieBreak}, []reaction{other, good, good}, "first a, reader x, tiebreak t, succeeded", record},
		"a majority wins":               {given{xy}, []reaction{other, good, good}, "first a, reader x, reader y, succeeded", record},
		"a model reads beside itself":   {given{readers("a")}, []reaction{good, wrongType(1), good}, "first a, reader a, reader a, succeeded", record},
		"a reader has no fallback":      {given{x, retryModel(model("r"))}, []reaction{good, wrongType(1), wrongType(2)}, "first a, reader x, reader x, succeeded", record},
		"no record is a difference":     {given{x, tieBreak}, []reaction{good, refusal, refusal}, "first a, reader x, tiebreak t, succeeded", record},
		"the lead's fallback counts":    {given{x}, []reaction{refusal, good, good}, "first a, fallback b, reader x, succeeded as fallback", record},
		"a reader's record is kept":     {given{x}, []reaction{refusal, refusal, good}, "first a, fallback b, reader x, succeeded", record},
		"nobody has a record":           {given{x, tieBreak}, []reaction{refusal, refusal, noWeight}, "first a, fallback b, reader x, rejected refused", ""},
		"a decline wins a tie":          {given{x}, []reaction{noWeight, good}, "first a, reader x, rejected not_in_document", record},
		"a decline is outvoted":         {given{x, tieBreak}, []reaction{noWeight, good, good}, "first a, reader x, tiebreak t, succeeded", record},
		"a decline is upheld":           {given{x, tieBreak}, []reaction{noWeight, good, noWeight}, "first a, reader x, tiebreak t, rejected not_in_document", record},
		"a reader sees no images":       {given{x, picture}, []reaction{good}, "first a, succeeded", record},
		"limits are for each reading":   {given{xy, limits(task.Limits{Calls: 1})}, []reaction{good, garbled, good}, "first a, reader x, reader y, succeeded", record},
		"the lifetime limit is for all": {given{xy, limits(task.Limits{Calls: 9, LifetimeCalls: 3})}, []reaction{garbled, good, good}, "first a, reask a, reader x, succeeded", record},

		"a reader is down":       {given{xy, down("x", time.Minute)}, []reaction{good, good}, "first a, reader y, wait 1m0s blocking", ""},
		"a reader is throttled":  {given{x}, []reaction{good, throttled.retryAfter(time.Second), good}, "first a, reader x, wait 1s, reader x, succeeded", record},
		"the tie-break is down":  {given{x, tieBreak, down("t", time.Minute)}, []reaction{good, other}, "first a, reader x, shelve 1m0s for t", ""},
		"the batch is cancelled": {given{x, batch(BatchCancelled)}, nil, "cancelled", ""},
		"sends are refused": {given{x, limits(task.Limits{Calls: 1})}, []reaction{good, mayBeBilled(outage), gives(Denied, "")},
			"first a, reader x, await resend, rejected provider_error", ""},
	} {
		r := newRig(mustCompile(t, laptops())).with(c.given...)
		if got := r.play(c.reactions...); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
		if end, _ := r.next().(End); string(end.Record)+string(end.Candidate) != c.record {
			t.Errorf("%s: the record is %s%s, want %s", name, end.Record, end.Candidate, c.record)
		}
	}
}

func TestACombinedRecordIsCheckedWhole(t *testing.T) {
	t.Parallel()
	// Each reading is outvoted in one value, so the majority's record is none of theirs.
	replies := []reaction{
		says(`{"brand":"X1","weight_kg":1.6,"colour":"red"}`), says(`{"brand":"Acme","weight_kg":2,"colour":"red"}`),
		says(`{"brand":"Acme","weight_kg":1.6,"colour":"blue"}`),
	}
	r := newRig(mustCompile(t, laptops())).with(readers("x", "y"))
	r.play(replies...)
	end := ending(t, r)
	if got := fmt.Sprint(string(end.Record), end.Voting.Agreed); got != red+"map[brand:2 colour:2 weight_kg:2]" {
		t.Errorf("got %s", got)
	}
	if want := r.Version.CheckRecord(r.doc, json.RawMessage(red)).Evidence; len(want) == 0 || fmt.Sprint(end.Evidence) != fmt.Sprint(want) {
		t.Errorf("the evidence is %v, want %v", end.Evidence, want)
	}

	def := laptops()
	def.Rules = []task.Rule{{Check: `!(record.brand == "Acme" && record.weight_kg == 1.6 && record.colour == "red")`}}
	r = newRig(mustCompile(t, def)).with(readers("x", "y"))
	r.play(replies...)
	if got := string(ending(t, r).Record); got != replies[0].response.Reply {
		t.Errorf("a majority that breaks a rule gave %s, want the lead's record", got)
	}
}

func TestEachReaderReadsEveryPart(t *testing.T) {
	t.Parallel()
	r := newRig(nil).with(inThreeParts(t), readers("x"), tieBreak)
	begun, _ := r.beginAll()
	var calls []string
	for _, c := range begun {
		calls = append(calls, fmt.Sprint(c.Model, c.Part))
		r.complete(c.Attempt, c.call, map[string]reaction{"a": says(heavier), "x": good}[c.Model])
	}
	if got := strings.Join(calls, " "); got != "a1 a2 a3 x1 x2 x3" {
		t.Errorf("the calls in flight are %s", got)
	}
	if got := r.play(good, good, good); got != "tiebreak t, tiebreak t, tiebreak t, succeeded" {
		t.Fatal(got)
	}
	if end := ending(t, r); !sameJSON(end.Record, json.RawMessage(record)) || end.Voting.Agreed["weight_kg"] != 2 {
		t.Errorf("got %s with %v", end.Record, end.Voting.Agreed)
	}
}

func TestObjectionsToACombinedRecord(t *testing.T) {
	t.Parallel()
	const outvoted = "first a, reader x, tiebreak t, "
	passed, other := gives(Good, ""), says(heavier)
	for name, c := range map[string]struct {
		change       func(*task.Definition)
		reactions    []reaction
		want, record string
	}{
		"a pass": {verified, []reaction{other, good, good, passed}, outvoted + "verify, succeeded", record},
		"the fix is not outvoted": {verified, []reaction{other, good, good, objection, says(red), passed},
			outvoted + "verify, reask a, verify, succeeded", red},
		"the fix buys no tie-break": {verified, []reaction{good, good, objection, other, passed}, "first a, reader x, verify, reask a, verify, succeeded", heavier},
		"the re-asks run out": {verified, []reaction{other, good, good, objection, good, objection},
			outvoted + "verify, reask a, verify, rejected invalid_output", ""},
		"the lead has no record": {verified, []reaction{refusal, good, good, objection}, outvoted + "verify, rejected invalid_output", ""},
		"a reviewer replies": {reviewed, []reaction{other, good, good, gives(Replied, "It is red."), says(red), gives(Approved, "")},
			outvoted + "await review, reask a, await review, succeeded", red},
		"a reviewer refuses": {reviewed, []reaction{other, good, good, gives(Denied, "")}, outvoted + "await review, rejected refused", ""},
	} {
		r := newRigWithTools(t, c.change).with(models("a"), readers("x"), tieBreak)
		if got := r.play(c.reactions...); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
			continue
		}
		end := ending(t, r)
		if string(end.Record) != c.record {
			t.Errorf("%s: the record is %s, want %s", name, end.Record, c.record)
		}
		if c.record != "" && string(end.Voting.Readings[0].Record) != c.reactions[0].response.Reply {
			t.Errorf("%s: the lead's reading is %s, which it did not give by itself", name, end.Voting.Readings[0].Record)
		}
	}
}

func TestOnlyTheLeadIsToldOfAnObjection(t *testing.T) {
	t.Parallel()
	r := newRigWithTools(t, verified).with(readers("x", "y"), cached(task.Cache{}))
	r.past.Events = []Event{
		{Kind: CacheEvent, Result: Hit, Name: "a", Output: heavier, Voting: &Voting{}},
		{Kind: VerifyEvent, Result: Objected, Input: heavier, Output: objection.output},
	}
	begun, _ := r.beginAll()
	for _, c := range begun {
		if told := strings.Contains(fmt.Sprint(c.call.Tail), "no such brand"); told != (c.Model == "a") {
			t.Errorf("%s is sent %v", c.Model, c.call.Tail)
		}
		r.complete(c.Attempt, c.call, map[string]reaction{"a": good, "x": says(heavier), "y": says(heavier)}[c.Model])
	}
	if call, _ := r.next().(CallTool); len(begun) != 3 || call.Input != record {
		t.Errorf("after %d calls, the checker is given %s", len(begun), call.Input)
	}
}

func TestReadersCallToolsForThemselves(t *testing.T) {
	t.Parallel()
	r := newRigWithTools(t, withTools).with(readers("x"))
	if got := r.play(calling(findX), good, found); got != "first a, reader x, tool find, tool a" {
		t.Error(got)
	}
	r = newRigWithTools(t, withTools).with(readers("x"))
	if got := r.play(good, calling(findY), found, good); got != "first a, reader x, tool find, reader x, succeeded" {
		t.Error(got)
	}
}

func TestReviewSeesHowARecordWasMade(t *testing.T) {
	t.Parallel()
	xy, other := readers("x", "y"), says(heavier)
	for _, c := range []struct {
		when      string
		given     given
		reactions []reaction
		// asks is in the question to the reviewer, or empty if there is none.
		asks string
	}{
		{"agreement < 1", nil, []reaction{good}, ""},
		{"agreement < 1", given{xy}, []reaction{good, good, good}, ""},
		{"agreement == 2 / 3", given{xy}, []reaction{good, other, good}, "Look."},
		{"agreement == 2 / 3", given{xy}, []reaction{good, says(red), good}, "Look."},
		{"agreement == 2 / 3", given{xy}, []reaction{good, refusal, good}, "Look."},
		{"agreement < 0.5", given{xy}, []reaction{good, other, good}, ""},
		{`values["brand"].agreed < values["brand"].readings`, given{xy}, []reaction{good, other, good}, ""},
		{`values.weight_kg.agreed == 2 && values.weight_kg.readings == 3`, given{xy}, []reaction{good, other, good}, "Look."},
		{`values.exists(path, values[path].agreed != 1)`, nil, []reaction{good}, ""},
		{"fallback", nil, []reaction{good}, ""},
		{"fallback", nil, []reaction{refusal, good}, "Look."},
		{"confidence < 0.9", nil, []reaction{good}, "winnow calibrate"},
		{`values["brand"].confidence < 0.9`, nil, []reaction{good}, "winnow calibrate"},
	} {
		def := laptops()
		def.Review = []task.Rule{{Check: c.when, Message: "Look."}}
		r := newRig(mustCompile(t, def)).with(c.given...)
		r.play(c.reactions...)
		question, _ := r.next().(AwaitPerson)
		if got := question.Prompt; !strings.Contains(got, c.asks) || (c.asks == "" || c.asks == "Look.") && got != c.asks {
			t.Errorf("%s: the reviewer is asked %q, want %q", c.when, got, c.asks)
		}
	}
}

func TestAReplacedReaderReadsAnew(t *testing.T) {
	t.Parallel()
	r := newRig(mustCompile(t, laptops())).with(readers("x"))
	r.play(says(heavier), good)
	r.attempts[1].ModelIdentity, r.Policy.Readers.Models[0].Identity = "old", "new"
	if got := r.play(); got != "reader x" {
		t.Errorf("with another model as the reader: %s", got)
	}
	r.attempts, r.Policy.Readers = r.attempts[1:], nil
	if got := r.play(); got != "first a" {
		t.Errorf("with no readers, and only a reader's reply: %s", got)
	}
}

func TestRevalidatingReadings(t *testing.T) {
	t.Parallel()
	was := mustCompile(t, laptops())
	revalidate := func(r *rig, rules ...task.Rule) (End, bool) {
		def := laptops()
		def.Rules = rules
		r.past.Record = ending(t, r).Record
		return Revalidate(r.with(version(mustCompile(t, def))).Task, r.doc, r.history(), was)
	}
	played := func(reactions ...reaction) *rig {
		r := newRig(was).with(models("a"), retries(0), readers("x", "y"))
		r.play(reactions...)
		return r
	}

	if end, ok := revalidate(played(says(heavier), good, good), task.Rule{Check: "record.weight_kg > 0"}, task.Rule{Check: "true"}); !ok || string(end.Record) != record || end.Voting.Agreed["weight_kg"] != 2 {
		t.Errorf("under a further rule: %+v", end)
	}
	if end, ok := revalidate(played(good, weightless, weightless)); !ok || string(end.Record) != record {
		t.Errorf("replies that a dropped rule had refused changed a finished record to %s", end.Record)
	}
	if end, ok := revalidate(played(weightless, weightless, weightless)); !ok || end.Voting.Agreed["weight_kg"] != 3 {
		t.Errorf("a reject was not recovered with its readings: %+v", end)
	}
	alone := newRig(was).with(models("a"), retries(0))
	alone.play(weightless)
	alone.with(readers("x"), version(mustCompile(t, edited(noRules))))
	if end, ok := Revalidate(alone.Task, alone.doc, alone.history(), was); ok {
		t.Errorf("one reading gave %s to a task with readers", end.Record)
	}
}
