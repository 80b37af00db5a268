package extract

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"winnow/internal/llm"
	"winnow/internal/task"
)

type (
	given []setting
	calls []reaction
)

// A scenario lists every step that a job takes, as [rig.play] describes them.
type scenario struct {
	name  string
	given given
	calls calls
	want  string
}

func run(t *testing.T, scenarios []scenario) {
	t.Helper()
	v := mustCompile(t, laptops())
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			if got := newRig(v).with(s.given...).play(s.calls...); got != s.want {
				t.Errorf("\n got: %s\nwant: %s", got, s.want)
			}
		})
	}
}

func withSimpleSchema(t testing.TB) *task.Version {
	def := laptops()
	def.SimpleSchema = brandSchema
	return mustCompile(t, def)
}

func TestBadReplies(t *testing.T) {
	run(t, []scenario{
		{"a good reply", nil, calls{good}, "first a, succeeded"},
		{"each kind of fault is asked again", given{retries(4)}, calls{garbled, wrongType(1), weightless, invented, good},
			"first a, reask a, reask a, reask a, reask a, succeeded"},
		{"the next model has re-asks of its own", nil, calls{wrongType(1), wrongType(2), wrongType(3), good},
			"first a, reask a, fallback b, reask b, succeeded as fallback"},
		{"every model fails", nil, calls{wrongType(1), wrongType(2), wrongType(3), wrongType(4)},
			"first a, reask a, fallback b, reask b, rejected invalid_output"},
		{"no re-asks", given{retries(0)}, calls{garbled, garbled}, "first a, fallback b, rejected invalid_output"},
		{"no fallback on invalid output", given{staysOnInvalid}, calls{wrongType(1), wrongType(2)}, "first a, reask a, rejected invalid_output"},
		{"a model that repeats itself is left", given{retries(3)}, calls{garbled, garbled}, "first a, reask a, fallback b"},
		{"unless it is the last", given{retries(3), models("a")}, calls{garbled, garbled}, "first a, reask a, reask a"},
		{"a delay before re-asks only", given{delayedReasks}, calls{wrongType(1), wrongType(2)}, "first a, wait 5s, reask a, fallback b"},
		{"the provider's complaint about a reply", nil, calls{fails(llm.BadRequest).withReply("{oops").inIsolation()}, "first a, reask a"},
	})
}

func TestCheaperRetries(t *testing.T) {
	cheap, cramped := model("r"), task.Model{Name: "r", MaxOutputTokens: 1000, ContextTokens: 100}
	run(t, []scenario{
		{"the retry model takes the first entry's re-asks", given{retryModel(cheap)}, calls{wrongType(1), wrongType(2), wrongType(3)},
			"first a, reask r, fallback b, reask b"},
		{"its record is no fallback", given{retryModel(cheap)}, calls{garbled, good}, "first a, reask r, succeeded"},
		{"two models that agree do not repeat themselves", given{retryModel(cheap), retries(3)}, calls{garbled, garbled},
			"first a, reask r, reask r"},
		{"the first model stands in when it is down", given{retryModel(cheap), down("r", time.Minute)}, calls{garbled}, "first a, reask a"},
		{"or has no room", given{retryModel(cramped)}, calls{garbled}, "first a, reask a"},
		{"but not if outages are waited out", given{retryModel(cheap), down("r", time.Minute), waitsOutOutages}, calls{garbled},
			"first a, shelve 1m0s for r"},
		{"its outage rejects nothing that only it has room for",
			given{models("a"), contextOf(0, 600), retryModel(cheap), down("r", time.Minute)},
			calls{says(`{"brand":"Zenith","weight_kg":0}` + strings.Repeat(" well,", 500))}, "first a cap 384, shelve 1m0s for r"},

		{"fix leaves out the document for a fault of syntax", given{fixOnly}, calls{garbled, good}, "first a, reask a without document, succeeded"},
		{"not for a fault of schema", given{fixOnly}, calls{wrongType(1)}, "first a, reask a"},
		{"not for a reply with no JSON", given{fixOnly}, calls{chatter}, "first a, reask a"},
		{"not for two values of one key", given{fixOnly}, calls{twoWeights}, "first a, reask a"},
		{"not for a reply with no end", given{fixOnly}, calls{says(`{"brand":"Acme","weight_kg":1`)}, "first a, reask a"},
		{"a decline by a model that was not shown the document is not believed", given{fixOnly, retries(2)}, calls{garbled, noWeight}, "first a, reask a without document, reask a"},
	})
}

func TestSimplerSchema(t *testing.T) {
	simple := version(withSimpleSchema(t))
	run(t, []scenario{
		{"a full answer is a record", given{simple, retries(0)}, calls{garbled, good}, "first a, fallback b, succeeded as fallback"},
		{"a simple one is not asked again", given{simple}, calls{brandOnly, garbled, brandOnly},
			"first a, reask a, fallback b, rejected invalid_output"},
		{"a bad one is", given{simple}, calls{refusal, says(`{"brand":[]}`)}, "first a, fallback b, reask b"},
	})
}

func TestDeclines(t *testing.T) {
	run(t, []scenario{
		{"it ends the job", nil, calls{noWeight}, "first a, rejected not_in_document"},
		{"from a fallback too, while the first is down", given{down("a", time.Minute)}, calls{noWeight}, "fallback b, rejected not_in_document"},
		{"a second opinion agrees", given{secondOpinion, models("a", "b", "c")}, calls{noWeight, noWeight}, "first a, fallback b, rejected not_in_document"},
		{"or finds the value", given{secondOpinion, staysOnInvalid}, calls{noWeight, good}, "first a, fallback b, succeeded as fallback"},
		{"or is no use", given{secondOpinion}, calls{noWeight, wrongType(1), wrongType(2)}, "first a, fallback b, reask b, rejected not_in_document"},
		{"or is waited for", given{secondOpinion, down("b", time.Minute)}, calls{noWeight}, "first a, shelve 1m0s for b"},
		{"or there is nobody to give one", given{secondOpinion, models("a")}, calls{noWeight}, "first a, rejected not_in_document"},
		{"a field that may be null is pointed out", nil, calls{noColour, good}, "first a, reask a, succeeded"},
		{"only once", given{retries(3)}, calls{noColour, noColour}, "first a, reask a, rejected not_in_document"},
		{"and only with a re-ask to spare", given{retries(0)}, calls{noColour}, "first a, rejected not_in_document"},
		{"the prompt's own example says nothing", nil, calls{says(`{"not_in_document":{"field":"<field>","reason":"<why>"}}`)}, "first a, reask a"},
	})
}

func TestCutOffRefusedAndTooLong(t *testing.T) {
	capRefused := fails(llm.UnsupportedParameter).about(llm.ParamOutputCap)
	run(t, []scenario{
		{"the cap doubles, up to a point", given{retries(9)}, calls{cutOff, cutOff, cutOff, cutOff},
			"first a, reask a cap 2000, reask a cap 4000, reask a cap 8000, fallback b"},
		{"and stays raised", given{retries(2)}, calls{cutOff, garbled}, "first a, reask a cap 2000, reask a cap 2000"},
		{"a whole record that reached the cap is not trusted", nil, calls{cutOff.withReply(record)}, "first a, reask a cap 2000"},
		{"no room for a larger cap", given{contextOf(0, 1000)}, calls{cutOff}, "first a cap 832, fallback b"},
		{"a model listed twice is not sent the same request", given{models("a", "a"), retries(0)}, calls{cutOff}, "first a, fallback a cap 2000"},
		{"nor is a retry model that is also the fallback", given{retryModel(model("b"))}, calls{garbled, cutOff},
			"first a, reask b, fallback b cap 2000"},
		{"the endpoint refuses the larger cap", nil, calls{cutOff, capRefused}, "first a, reask a cap 2000, fallback b"},
		{"the endpoint refuses something else", nil, calls{cutOff, fails(llm.UnsupportedParameter).about(llm.ParamTemperature)},
			"first a, reask a cap 2000, reask a cap 2000"},
		{"the provider faults a reply under the larger cap", given{retries(2)}, calls{cutOff, fails(llm.BadRequest).withReply("{oops")},
			"first a, reask a cap 2000, reask a cap 2000"},

		{"refusals and filters go to the next model", given{staysOnInvalid, waitsOutOutages}, calls{refusal, filtered}, "first a, fallback b, rejected refused"},

		{"overflow goes to the next model", nil, calls{overflow, overflow}, "first a, fallback b, rejected too_long"},
		{"a model with no room is skipped", given{longDocument, models("a", "b", "c"), contextOf(1, 2000)}, calls{overflow}, "first a, fallback c"},
		{"with room nowhere, nothing is sent", given{longDocument, contextOf(0, 2000), contextOf(1, 2000)}, nil, "rejected too_long"},
		{"the only model with room is waited for", given{longDocument, contextOf(0, 2000), down("b", time.Minute)}, nil, "shelve 1m0s for b"},
		{"an overflowing re-ask is the reply's fault", given{models("a")}, calls{garbled, overflow}, "first a, reask a, rejected invalid_output"},
		{"a cap that fills the context shrinks", given{models("a")}, calls{overflow.about(llm.ParamOutputCap), overflow.about(llm.ParamOutputCap)},
			"first a, first a cap 250, rejected too_long"},
		{"a bad reply says more than a lack of room", given{retries(0)}, calls{garbled, overflow}, "first a, fallback b, rejected invalid_output"},
	})
}

func TestFailedCalls(t *testing.T) {
	invalid := fails(llm.BadRequest).inIsolation()
	run(t, []scenario{
		{"models take turns of three tries", nil, slices.Repeat(calls{outage}, 6),
			"first a, wait 1s, first a, wait 2s, first a, fallback b, wait 1s, fallback b, wait 2s, fallback b, wait 1s"},
		{"an outage is waited out", given{waitsOutOutages}, slices.Repeat(calls{outage}, 3), "first a, wait 1s, first a, wait 2s, first a, wait 4s"},
		{"they use no re-ask", nil, calls{garbled, outage, throttled, badKey, crash, good},
			"first a, reask a, wait 1s, reask a, reask a, reask a, reask a, succeeded"},
		{"an answer resets the backoff", nil, calls{outage, outage, garbled, outage}, "first a, wait 1s, first a, wait 2s, first a, reask a, wait 1s"},
		{"a fallback that is being corrected keeps the job", nil, calls{outage, outage, outage, garbled},
			"first a, wait 1s, first a, wait 2s, first a, fallback b, reask b"},
		{"Retry-After outranks the backoff", nil, calls{outage.retryAfter(20 * time.Second)}, "first a, wait 20s"},
		{"a long one goes to the next model and stays there", nil, calls{outage.retryAfter(time.Hour), outage, outage, outage},
			"first a, fallback b, wait 1s, fallback b, wait 2s, fallback b, wait 4s"},
		{"or is shelved", given{models("a")}, calls{outage.retryAfter(time.Hour)}, "first a, shelve 1h0m0s"},
		{"a short 429 is no cause to fall back", nil, slices.Repeat(calls{throttled.retryAfter(time.Second)}, 4),
			"first a, wait 1s, first a, wait 1s, first a, wait 1s, first a, wait 1s"},

		{"a document that alone keeps failing", given{models("a"), twoIsolatedFailuresAllowed}, calls{outage.inIsolation(), outage, outage.inIsolation()},
			"first a, wait 1s, first a, wait 2s, first a, rejected provider_error"},
		{"an invalid request is sent twice to each model", nil, calls{invalid, invalid, invalid, invalid},
			"first a, wait 1s, first a, fallback b, wait 1s, fallback b, rejected provider_error"},
	})
}

func TestModelsThatAreDown(t *testing.T) {
	run(t, []scenario{
		{"work goes straight to the next", given{down("a", time.Minute)}, calls{good}, "fallback b, succeeded as fallback"},
		{"unless outages are waited out", given{down("a", time.Minute), waitsOutOutages}, nil, "wait 1m0s blocking"},
		{"all down: the first to come back", given{down("a", time.Minute), down("b", time.Second)}, nil, "wait 1s blocking"},
		{"all being probed", given{down("a", 0), down("b", 0)}, nil, "wait blocking"},
		{"a job that needs the fallback makes way for new ones", given{down("b", time.Minute), retries(0)}, calls{garbled}, "first a, shelve 1m0s for b"},
		{"the job waits for a model that is down and has not been tried", given{down("a", time.Minute), retries(0)}, calls{garbled}, "fallback b, shelve 1m0s for a"},
	})

	r := newRig(mustCompile(t, laptops())).with(models("a"))
	r.play(outage)
	if got, want := r.with(down("a", time.Second)).play(), "wait 1.1s"; got != want {
		t.Errorf("a job that has failed should let another probe first: got %q, want %q", got, want)
	}
}

func TestLimits(t *testing.T) {
	slow := func(e reaction) reaction { return e.taking(time.Minute) }
	run(t, []scenario{
		{"calls", given{limits(task.Limits{Calls: 3})}, calls{wrongType(1), wrongType(2), wrongType(3)}, "first a, reask a, fallback b, rejected limit"},
		{"the last allowed call may succeed", given{limits(task.Limits{Calls: 1, Time: time.Second})}, calls{slow(good)}, "first a, succeeded"},
		{"a job that would end anyway keeps its reason", given{limits(task.Limits{Calls: 2}), retries(0)}, calls{garbled, garbled},
			"first a, fallback b, rejected invalid_output"},
		{"steps", given{limits(task.Limits{Steps: 2})}, calls{garbled, outage.inIsolation()}, "first a, reask a, rejected limit"},
		{"time", given{limits(task.Limits{Time: 2 * time.Minute})}, calls{slow(wrongType(1)), slow(wrongType(2))}, "first a, reask a, rejected limit"},
		{"outages count towards none", given{limits(task.Limits{Calls: 1, Steps: 1, Time: time.Second})}, calls{slow(outage), slow(throttled), slow(crash)},
			"first a, wait 1s, first a, first a, first a"},
		{"a slow model is left", given{aMinuteForFirst, waitsOutOutages}, calls{slow(garbled)}, "first a, fallback b"},
		{"timeouts make it slow too", given{aMinuteForFirst}, calls{slow(outage)}, "first a, fallback b"},
		{"it is still the last resort", given{aMinuteForFirst}, calls{slow(garbled), refusal}, "first a, fallback b, reask a"},
	})
}

func TestBatchState(t *testing.T) {
	v := mustCompile(t, laptops())
	tests := []struct {
		before calls
		state  BatchState
		want   string
	}{
		{nil, BatchParked, "park"},
		{calls{garbled}, BatchCancelled, "cancelled"},
		{calls{good}, BatchCancelled, "succeeded"},
		{calls{noWeight}, BatchParked, "rejected not_in_document"},
	}
	for _, tt := range tests {
		r := newRig(v)
		r.play(tt.before...)
		if got := r.with(batch(tt.state)).play(); got != tt.want {
			t.Errorf("got %q, want %q", got, tt.want)
		}
	}
}

func TestANewModelStartsAfresh(t *testing.T) {
	r := newRig(mustCompile(t, laptops()))
	r.play(garbled)
	if got := r.with(models("c")).play(); got != "first c" {
		t.Errorf("got %q", got)
	}
}

func TestFailingSinceIsPerModel(t *testing.T) {
	r := newRig(mustCompile(t, laptops())).with(retryModel(model("r")))
	began := r.now.Now
	r.play(garbled, outage, outage)
	r.now.Now = r.now.Now.Add(time.Minute)
	if got := r.next().(CallModel).FailingSince; !got.Equal(began) {
		t.Errorf("got %v, want the first failure at %v", got, began)
	}
	if call := r.with(down("r", time.Minute)).next().(CallModel); call.Model != "a" || !call.FailingSince.IsZero() {
		t.Errorf("%s is told that the request has been failing since %v", call.Model, call.FailingSince)
	}
}

func TestWhatARejectKeeps(t *testing.T) {
	plain, simple := mustCompile(t, laptops()), version(withSimpleSchema(t))
	tests := []struct {
		name                    string
		given                   given
		calls                   calls
		model, error, candidate string
	}{
		{"the field and the reason", nil, calls{noWeight}, "a", "weight_kg: no weight is given", ""},
		{"a decline with no field or reason", nil, calls{says(`{"not_in_document":true}`)}, "a", "the document lacks a value that the record needs", ""},
		{"the refusal", given{models("a")}, calls{refusal}, "a", "the model refused: I cannot help with that", ""},
		{"the record with the fewest problems", given{retries(0)}, calls{invented, says(`{"brand":[],"weight_kg":[]}`)},
			"b", "", invented.response.Reply},
		{"the limit and the last fault", given{limits(task.Limits{Calls: 1})}, calls{invented}, "a",
			`reached the limit of 1 call (limits.calls); the last reply: brand: expected a value that is written in the document, found "Zenith", which is not there`,
			invented.response.Reply},
		{"the simple answer, even if an earlier model tries again", given{simple, aMinuteForFirst},
			calls{garbled.taking(time.Minute), brandOnly, invented}, "b", "", brandOnly.response.Reply},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := newRig(plain).with(tt.given...)
			steps := r.play(tt.calls...)
			end, _ := r.next().(End)
			if end.Status != Rejected || end.Model != tt.model || string(end.Candidate) != tt.candidate ||
				end.Error == "" || tt.error != "" && end.Error != tt.error {
				t.Errorf("after %s: model %q, error %q, candidate %s", steps, end.Model, end.Error, end.Candidate)
			}
		})
	}
}

func TestWhatASuccessKeeps(t *testing.T) {
	r := newRig(mustCompile(t, laptops()))
	r.play(says("```json\n{'brand': 'Acme', 'weight_kg': 1.6}\n```"))
	end := r.next().(End)
	if end.Model != "a" || !reflect.DeepEqual(end.Record, json.RawMessage(record)) || len(r.attempts[0].Repairs) == 0 {
		t.Errorf("model %q, record %s, repairs %v", end.Model, end.Record, r.attempts[0].Repairs)
	}
	if len(end.Evidence) != 1 || listing[end.Evidence[0].Start:end.Evidence[0].End] != "Acme" {
		t.Errorf("evidence %+v", end.Evidence)
	}
}
