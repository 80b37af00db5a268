package extract

import (
	"strings"
	"testing"

	"winnow/internal/task"
)

// An edit changes a definition.
type edit = func(*task.Definition)

func replacing(from, to string) edit {
	return func(d *task.Definition) { d.Schema = strings.Replace(d.Schema, from, to, 1) }
}

func weighing(constraints string) edit { return replacing(`"number"`, `"number",`+constraints) }
func brands(list string) edit          { return replacing(`"string"}`, `"string","enum":[`+list+`]}`) }
func ruled(check string) edit {
	return func(d *task.Definition) { d.Rules = []task.Rule{{Check: check}} }
}
func noRules(d *task.Definition)    { d.Rules = nil }
func ungrounded(d *task.Definition) { d.Grounded = nil }
func noRepairs(d *task.Definition)  { d.NoRepair = true }

func all(edits ...edit) edit {
	return func(d *task.Definition) {
		for _, apply := range edits {
			apply(d)
		}
	}
}

func edited(e edit) task.Definition {
	def := laptops()
	e(&def)
	return def
}

func weighs(kg string) reaction { return says(`{"brand":"Acme","weight_kg":` + kg + `}`) }

// revalidated plays a job under one definition, and says how it ended and what it has under another.
func revalidated(t *testing.T, was, now edit, reactions []reaction, settings ...setting) (ended, has string) {
	t.Helper()
	before := mustCompile(t, edited(was))
	r := newRig(before).with(settings...)
	steps := r.play(reactions...)
	ended = steps[strings.LastIndex(steps, ", ")+2:]
	if end, ok := r.next().(End); ok && end.Status == Succeeded {
		r.past.Record = end.Record
	}
	end, ok := Revalidate(r.with(version(mustCompile(t, edited(now)))).Task, r.doc, r.history(), before)
	if !ok {
		return ended, ""
	}
	return ended, strings.Join([]string{r.describe(end), end.Model, string(end.Record)}, " ")
}

func TestRevalidate(t *testing.T) {
	const (
		kept, noWeight = "succeeded a " + record, `succeeded a {"brand":"Acme","weight_kg":0}`
		rejected       = "rejected invalid_output"
	)
	upTo := func(kg string) edit { return weighing(`"maximum":` + kg) }
	passed, hit := gives(Good, ""), gives(Hit, record)
	tests := []struct {
		name       string
		was, now   edit
		reactions  []reaction
		ended, has string
	}{
		{"a wider enum", brands(`"Acme"`), brands(`"Acme","Zenith"`), []reaction{good}, "succeeded", ""},
		{"a narrower enum", brands(`"Acme","Zenith"`), brands(`"Acme"`), []reaction{good}, "succeeded", kept},
		{"at a loosened bound", upTo("1.6"), upTo("2"), []reaction{good}, "succeeded", ""},
		{"inside it", upTo("2"), upTo("3"), []reaction{good}, "succeeded", kept},
		{"inside it, after a re-ask", upTo("2"), upTo("3"), []reaction{weighs("2.5"), good}, "succeeded", ""},
		{"after a re-ask that would be worded otherwise", upTo("2"), upTo("3"), []reaction{weighs("9"), good}, "succeeded", ""},
		{"after a re-ask about a tightened bound", upTo("3"), upTo("2"), []reaction{weighs("9"), good}, "succeeded", kept},
		{"after a re-ask about something else", upTo("2"), upTo("3"), []reaction{brandOnly, good}, "succeeded", kept},
		{"beyond a tightened bound", unchanged, upTo("1"), []reaction{good}, "succeeded", ""},
		{"a reject whose field has changed its meaning", unchanged, all(noRules, weighing(`"description":"in grams"`)), []reaction{weightless, weightless, weightless, weightless}, rejected, ""},
		{"a rule dropped", unchanged, noRules, []reaction{good}, "succeeded", kept},
		{"after a re-ask about that rule", unchanged, noRules, []reaction{weightless, good}, "succeeded", ""},
		{"from a fallback, after that rule", unchanged, noRules, []reaction{weightless, weightless, good}, "succeeded as fallback", ""},
		{"after a re-ask about it and more", unchanged, noRules, []reaction{says(`{"brand":"Zenith","weight_kg":0}`), good}, "succeeded", ""},
		{"a rule changed", unchanged, ruled("record.weight_kg > 1"), []reaction{good}, "succeeded", kept},
		{"after a re-ask that the changed rule would cause too", ruled("record.weight_kg <= 1.6"), ruled("record.weight_kg <= 2"), []reaction{weighs("9"), good}, "succeeded", ""},
		{"other instructions", unchanged, func(d *task.Definition) { d.Instructions += " Give grams." }, []reaction{good}, "succeeded", ""},
		{"a tightened schema hides the rule", unchanged, weighing(`"minimum":1`), []reaction{weightless, good}, "succeeded", kept},
		{"after a re-ask about grounding", unchanged, ungrounded, []reaction{invented, good}, "succeeded", ""},
		{"after a re-ask about syntax", unchanged, noRules, []reaction{garbled, good}, "succeeded", kept},
		{"repairs turned on", noRepairs, unchanged, []reaction{says(`{"brand":"Acme","weight_kg":"1.6"}`), good}, "succeeded", kept},
		{"after the checker's objection", verified, all(verified, noRules), []reaction{weighs("2"), objection, good, passed}, "succeeded", kept},
		{"after that of a checker that is gone", verified, unchanged, []reaction{weighs("2"), objection, good, passed}, "succeeded", ""},
		{"refused by a person", reviewed, all(reviewed, noRules), []reaction{weightless, good, gives(Denied, "")}, "rejected refused", ""},

		{"a reject, of a rule dropped", unchanged, noRules, []reaction{weightless, weightless, weighs("-1"), weighs("-1")}, rejected, noWeight},
		{"a reject, outside the enum", brands(`"Zenith"`), brands(`"Zenith","Acme"`), []reaction{good, good, good, good}, rejected, kept},
		{
			"a reject, inside the enum", brands(`"Acme"`), all(brands(`"Acme","Zenith"`), noRules),
			[]reaction{weightless, weightless, weightless, weightless}, rejected, "",
		},
		{
			"a reject that only the fallback answered", upTo("1"), all(upTo("2"), noRules),
			[]reaction{chatter, chatter, good, good}, rejected, "succeeded as fallback b " + record,
		},
		{
			"a reject that kept its value through a re-ask", unchanged, noRules,
			[]reaction{says(`{"brand":"Zenith","weight_kg":0}`), weightless, chatter, chatter}, rejected, noWeight,
		},
		{
			"a reject that gave way to one rule, and broke another", ruled("record.brand != 'X1'"), all(noRules, ungrounded, weighing(`"minimum":1`)),
			[]reaction{says(`{"brand":"X1","weight_kg":0}`), invented, chatter, chatter}, rejected, "",
		},
	}
	for _, tt := range tests {
		if ended, has := revalidated(t, tt.was, tt.now, tt.reactions); ended != tt.ended || has != tt.has {
			t.Errorf("%s: it ended as %q and has %q, want %q and %q", tt.name, ended, has, tt.ended, tt.has)
		}
	}

	// What the model was told about a cached record is in another job's history.
	for want, changes := range map[string][]edit{"": {upTo("3"), all(upTo("2"), noRules)}, "succeeded cached  " + record: {upTo("1.8")}} {
		for _, now := range changes {
			if ended, has := revalidated(t, upTo("2"), now, []reaction{hit}, cached(task.Cache{})); ended != "succeeded cached" || has != want {
				t.Errorf("cached: it ended as %q and has %q, want %q", ended, has, want)
			}
		}
	}
}

func TestRevalidateTheSimplerSchema(t *testing.T) {
	simple := func(list string) edit {
		return func(d *task.Definition) { d.SimpleSchema = edited(brands(list)).Schema }
	}
	was, now := simple(`"Acme"`), simple(`"Acme","Zenith"`)
	if _, has := revalidated(t, was, now, []reaction{good}); has == "" {
		t.Error("the first model never saw the simpler schema, but its record is out of date")
	}
	if ended, has := revalidated(t, was, now, []reaction{chatter, chatter, good}); ended != "succeeded as fallback" || has != "" {
		t.Errorf("the fallback's job ended as %q and has %q", ended, has)
	}
}

func TestRevalidateASplitDocument(t *testing.T) {
	inParts := func(d *task.Definition) { d.Split = task.Split{PartTokens: 200} }
	text := document(listing + strings.Repeat(" And so on.", 40) + "\n\n" + listing + strings.Repeat(" And so on.", 40))
	const kept = "succeeded a " + record
	tests := []struct {
		name      string
		was, now  edit
		reactions []reaction
		has       string
	}{
		{"a wider enum", brands(`"Acme"`), brands(`"Acme","Zenith"`), []reaction{good, good}, ""},
		{"inside a loosened bound", weighing(`"maximum":2`), weighing(`"maximum":3`), []reaction{good, good}, kept},
		{"a part was asked again", unchanged, ungrounded, []reaction{good, invented, good}, ""},
		{"no part had to give the field", unchanged, replacing(`"brand","weight_kg"`, `"brand"`), []reaction{good, good}, kept},
		{"a reject, of a rule on the whole", ruled("record.weight_kg > 2"), noRules, []reaction{good, good}, kept},
		{"a reject, in its second part", unchanged, ungrounded, []reaction{says(`{"brand":null,"weight_kg":1.6}`), invented, invented, invented, invented}, "succeeded a " + invented.response.Reply},
		{"other parts", unchanged, func(d *task.Definition) { d.Split.PartTokens++ }, []reaction{good, good}, ""},
	}
	for _, tt := range tests {
		ended, has := revalidated(t, all(inParts, tt.was), all(inParts, tt.now), tt.reactions, text)
		if strings.HasPrefix(tt.name, "a reject") == (ended == "succeeded") || has != tt.has {
			t.Errorf("%s: it ended as %q and has %q, want %q", tt.name, ended, has, tt.has)
		}
	}
}

func TestRevalidateCreditsTheModelThatWouldHaveEndedTheJob(t *testing.T) {
	was := mustCompile(t, laptops())
	r := newRig(was)
	r.play(weightless, weightless, weighs("-1"), weighs("-1"))
	end, _ := Revalidate(r.with(version(mustCompile(t, edited(noRules)))).Task, r.doc, r.history(), was)
	if end.Model != "a" || end.Fallback || string(end.Record) != weightless.response.Reply {
		t.Errorf("got %+v", end)
	}
}

func TestRevalidateTriesARecordAgainOnlyIfTheCheckerTurnedDownAll(t *testing.T) {
	for want, reactions := range map[string][]reaction{
		record:                     {weighs("2"), objection, good, gives(Good, "")},
		weighs("2").response.Reply: {weighs("2"), objection, good, objection},
	} {
		r := newRigWithTools(t, verified)
		r.play(reactions...)
		if end, _ := Revalidate(r.Task, r.doc, r.history(), r.Version); string(end.Record) != want {
			t.Errorf("got %s, want %s", end.Record, want)
		}
	}
}

func TestASecondChangeKeepsTheRecordThatTheFirstRecovered(t *testing.T) {
	first, second := mustCompile(t, edited(noRules)), mustCompile(t, edited(all(noRules, weighing(`"maximum":9`))))
	r := newRig(mustCompile(t, laptops()))
	r.play(weightless, good)
	r.past.Record = []byte(record) // the first reply passes by now, but is not the job's record
	if end, _ := Revalidate(r.with(version(second)).Task, r.doc, r.history(), first); string(end.Record) != record {
		t.Errorf("got %s, want %s", end.Record, record)
	}
}
