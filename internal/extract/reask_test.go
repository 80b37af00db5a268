package extract

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"winnow/internal/llm"
	"winnow/internal/task"
)

// forms answers each call with a reaction, and names the form of the call that follows it.
func (r *rig) forms(reactions ...reaction) string {
	var forms []string
	for _, e := range reactions {
		r.play(e)
		call, ok := r.next().(CallModel)
		form := r.describe(r.next())
		switch {
		case !ok || call.Purpose != Reask:
		case call.Patch != nil:
			form = fmt.Sprint("patch ", call.Patch.Of, call.Patch.Fields)
		case call.Tail[0].Role == llm.Assistant:
			form = "revise"
		default:
			form = "whole"
		}
		if call.Hotter {
			form += " hotter"
		}
		forms = append(forms, form)
	}
	return strings.Join(forms, ", ")
}

var (
	twoFaults = says(`{"brand":"Acme","weight_kg":"heavy","colour":[]}`)
	weight    = says(`{"weight_kg":1.6}`)
	heavy     = says(`{"weight_kg":"heavy"}`)
)

func TestTheFormOfAReask(t *testing.T) {
	related := laptops()
	related.Rules = []task.Rule{{Check: `record.brand != "Acme" || record.weight_kg > 1`}}
	for name, tt := range map[string]struct {
		given given
		calls calls
		want  string
	}{
		"a wrong type":               {nil, calls{wrongType(1), weight}, "patch 1 [weight_kg], succeeded"},
		"a missing field":            {nil, calls{brandOnly, weight}, "patch 1 [weight_kg], succeeded"},
		"a rule on one field":        {nil, calls{weightless}, "patch 1 [weight_kg]"},
		"an invented value":          {nil, calls{invented}, "patch 1 [brand]"},
		"invented beside a bad type": {nil, calls{says(`{"brand":"Zenith","weight_kg":1.6,"colour":[]}`)}, "patch 1 [brand colour]"},
		"fewer fields each time":     {nil, calls{twoFaults, says(`{"weight_kg":1.6,"colour":[]}`)}, "patch 1 [weight_kg colour], patch 2 [colour]"},
		"patches that fix nothing": {nil, calls{wrongType(1), heavy, heavy, wrongType(2)},
			"patch 1 [weight_kg], patch 2 [weight_kg] hotter, whole hotter, patch 4 [weight_kg] hotter"},
		"a patch that cannot be read":   {given{fixOnly}, calls{wrongType(1), garbled, chatter}, "patch 1 [weight_kg], patch 1 [weight_kg] hotter, whole hotter"},
		"the same record, and a spare":  {given{models("a", "b")}, calls{wrongType(1), says(`{"weight_kg":"heavy 1"}`)}, "patch 1 [weight_kg], fallback b"},
		"a decline in a patch":          {nil, calls{wrongType(1), noWeight}, "patch 1 [weight_kg], rejected not_in_document"},
		"no record":                     {nil, calls{chatter, chatter}, "whole, whole hotter"},
		"a reply that was cut off":      {nil, calls{cutOff, cutOff}, "whole, whole"},
		"nothing to keep":               {nil, calls{says(`{"weight_kg":"heavy"}`)}, "whole"},
		"an unknown field":              {nil, calls{says(`{"brand":"Acme","weight":1.6}`)}, "whole"},
		"two records":                   {nil, calls{says(`{"brand":"Zenith","weight_kg":"light"} {"brand":"Acme","weight_kg":"heavy"}`)}, "whole"},
		"blanks in the place of values": {nil, calls{says(`{"brand":"...","weight_kg":"...","colour":"..."}`)}, "whole"},
		"a rule over two fields":        {given{version(mustCompile(t, related))}, calls{weightless, weightless}, "revise, whole hotter"},
	} {
		r := newRig(mustCompile(t, laptops())).with(models("a"), retries(5)).with(tt.given...)
		if got := r.forms(tt.calls...); got != tt.want {
			t.Errorf("%s:\n got: %s\nwant: %s", name, got, tt.want)
		}
	}
}

func TestAPatchShowsOnlyItsFields(t *testing.T) {
	def := laptops()
	def.Examples = []task.Example{{Document: "A red Bolt of 2 kg.", Record: []byte(`{"brand":"Bolt","weight_kg":2,"colour":"red"}`)}}
	const doc = "\n[user]\n" + listing + "\n\n(End of the document.) You have failed 1 time.*"
	for reply, want := range map[string]string{
		`{"brand":"Acme","weight_kg":"heavy"}`: "*not_in_document*\n[user]\nA red Bolt of 2 kg.\n[assistant]\n" + `*{"weight_kg":2}*` + doc +
			`- weight_kg: expected a number, found the string "heavy"*`,
		`{"brand":"Acme","weight_kg":1.6,"colour":[]}`: "*\n[user]\n(An empty document.)\n[assistant]\n" + `*{"colour":null}*` + doc + "- colour: *Use null*",
	} {
		r := newRig(mustCompile(t, def))
		key := r.next().(CallModel).SchemaKey()
		r.play(says(reply))
		for _, mode := range modes {
			request := r.request(mode)
			if got := transcript(request.Messages); !matches(got, want) || strings.Contains(got+string(request.Schema), "brand") {
				t.Errorf("%s: got:%s\n%s\n\nwant:%s", mode, got, request.Schema, want)
			}
		}
		call := r.next().(CallModel)
		if call.SchemaKey() != key {
			t.Error("a patch does not share what was learnt about the endpoint's output modes")
		}
		if check := call.HealthCheck(false); check.Patch != nil || check.prompt != r.Version.FullPrompt {
			t.Error("a health check asks for a patch")
		}
	}
}

func TestAPatchedRecordIsDerivedAgain(t *testing.T) {
	r := newRig(mustCompile(t, laptops())).with(retries(3))
	r.play(twoFaults, says(`{"weight_kg":1.6,"colour":[]}`), chatter, says(`{"colour":null}`))
	const want = `{"brand":"Acme","weight_kg":1.6,"colour":null}`
	for i := range r.attempts {
		r.attempts[i].ParsedReply = task.ParsedReply{}
	}
	stored := r.history()
	r.attempts = Restore(r.Task, r.doc, r.attempts)
	if end, _ := r.next().(End); string(end.Record) != want {
		t.Errorf("after a crash: got %+v", end)
	}

	stricter := laptops()
	stricter.Rules = append(stricter.Rules, task.Rule{Check: "record.weight_kg < 5"})
	stored.Record = []byte(want)
	if end, _ := Revalidate(task.Task{Version: mustCompile(t, stricter), Policy: r.Policy}, r.doc, stored, r.Version); string(end.Record) != want {
		t.Errorf("under a new version: got %+v", end)
	}
}

func TestAPartIsPatchedFromItsOwnReply(t *testing.T) {
	r := newRig(nil).with(inThreeParts(t))
	r.play(says(`{"brand":null,"weight_kg":"heavy"}`), says(`{"weight_kg":null}`), says(`{"brand":null,"weight_kg":"light"}`), weight)
	if a := r.attempts[3]; a.Part != 2 || string(a.Record) != `{"brand":null,"weight_kg":1.6}` || a.Patch.Of != 3 {
		t.Errorf("got %+v", a)
	}
}

func TestAPatchThatGroundingForcedIsNotReused(t *testing.T) {
	def := laptops()
	def.Grounded = []string{"colour"}
	r := newRig(mustCompile(t, def))
	r.play(says(`{"brand":"Acme","weight_kg":"heavy","colour":"grey"}`), says(`{"weight_kg":1.6,"colour":null}`))
	def.Grounded = nil
	if end, ok := Revalidate(task.Task{Version: mustCompile(t, def), Policy: r.Policy}, r.doc, r.history(), r.Version); ok || r.attempts[1].Outcome != Accepted {
		t.Errorf("the patch was %s, and gave %s", r.attempts[1].Outcome, end.Record)
	}
}

func TestAPatchedRecordThatIsSentBackIsShownWhole(t *testing.T) {
	def := laptops()
	def.Review = []task.Rule{{Check: "true"}}
	r := newRig(mustCompile(t, def))
	r.play(wrongType(1), weight, reaction{result: Replied, output: "Look again."})
	if call := r.next().(CallModel); call.Patch != nil || call.Hotter || call.Tail[0].Content != record {
		t.Errorf("got %+v", call)
	}
}

func TestAPatchKeepsTheProbabilitiesOfTheOtherFields(t *testing.T) {
	withTokens := func(logprob float64, reply string) reaction {
		e := says(reply)
		e.response.Tokens = []llm.Token{{Text: reply, Logprob: logprob}}
		return e
	}
	r := newRig(mustCompile(t, laptops()))
	r.play(withTokens(-1, twoFaults.response.Reply), withTokens(-2, `{"weight_kg":1.6,"colour":null}`))
	if got := r.attempts[1].Logprobs; !maps.Equal(got, task.Logprobs{"brand": -1, "weight_kg": -2}) {
		t.Errorf("got %v", got)
	}
}
