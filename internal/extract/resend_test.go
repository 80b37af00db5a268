package extract

import (
	"slices"
	"strings"
	"testing"
	"time"

	"winnow/internal/task"
)

func mayBeBilled(e reaction) reaction { e.billed = true; return e }

// noBackoff keeps the waits out of a scenario.
func noBackoff(r *rig) { r.Policy.Backoff = task.Backoff{Tries: 2} }

func earlier(answered, wasted int) setting {
	return func(r *rig) { r.past.EarlierCalls, r.past.EarlierWasted = answered, wasted }
}

func TestWastedCallsAreBounded(t *testing.T) {
	lost, approve, refuse := mayBeBilled(outage), gives(Approved, ""), gives(Denied, "")
	three := given{noBackoff, limits(task.Limits{Calls: 3})}
	run(t, []scenario{
		{"over all models", three, calls{lost, lost, lost}, "first a, first a, fallback b, await resend"},
		{"together with the answers", three, calls{garbled, lost, lost}, "first a, reask a, reask a, await resend"},
		{"with no backoff first", given{limits(task.Limits{Calls: 1})}, calls{lost}, "first a, await resend"},
		{"an approval allows as many again", given{noBackoff, models("a"), limits(task.Limits{Calls: 2})}, calls{lost, lost, approve, lost, lost},
			"first a, first a, await resend, first a, first a, await resend"},
		{"a refusal rejects", given{limits(task.Limits{Calls: 1})}, calls{lost, refuse}, "first a, await resend, rejected provider_error"},
		{"the last allowed send may succeed", three, calls{lost, lost, good}, "first a, first a, fallback b, succeeded as fallback"},
		{"failures that are free are waited out", append(three, models("a")), slices.Repeat(calls{outage}, 4), "first a, first a, first a, first a, first a"},
		{"a crash is no waste", given{limits(task.Limits{Calls: 1})}, calls{mayBeBilled(crash)}, "first a, first a"},
		{"each model has its turn within the time", given{noBackoff, limits(task.Limits{Time: time.Minute})}, slices.Repeat(calls{lost.taking(time.Minute)}, 4),
			"first a, first a, fallback b, fallback b, await resend"},
		{"earlier rounds count towards the lifetime limit", given{noBackoff, limits(task.Limits{LifetimeCalls: 4}), earlier(1, 2)}, calls{lost}, "first a, await resend"},
		{"until a person approves", given{limits(task.Limits{LifetimeCalls: 2}), earlier(0, 2)}, calls{approve}, "await resend, first a"},
	})

	r := newRig(mustCompile(t, laptops())).with(three...)
	r.play(lost, lost, lost)
	prompt := r.next().(AwaitPerson).Prompt
	for _, want := range []string{"3 sends", "up to $0.03", "limits.calls", "HTTP transient", "`timeout`", "winnow resume"} {
		if !strings.Contains(prompt, want) {
			t.Errorf("%q is not in %q", want, prompt)
		}
	}
}

func TestLimitsOfASplitDocument(t *testing.T) {
	def := laptops()
	def.Split = task.Split{PartTokens: 500}
	inParts := func(more ...setting) given {
		return append(given{version(mustCompile(t, def)), longDocument, noBackoff}, more...)
	}
	lost := mayBeBilled(outage)
	run(t, []scenario{
		{"the lifetime is of all parts and rounds", inParts(limits(task.Limits{LifetimeCalls: 5}), earlier(3, 0)), calls{good, good},
			"first a, first a, rejected limit"},
		{"no call is made once it is used up", inParts(limits(task.Limits{LifetimeCalls: 5}), earlier(5, 0)), nil, "rejected limit"},
		{"each part may waste its own calls", inParts(limits(task.Limits{Calls: 2})), calls{lost, good, lost, lost},
			"first a, first a, first a, first a, await resend"},
	})
}

func TestWhichAttemptsNeedConfirmation(t *testing.T) {
	empty := says("")
	for name, tt := range map[string]struct {
		given given
		calls calls
		want  bool
	}{
		"a record":                       {nil, calls{good}, false},
		"a decline":                      {nil, calls{noWeight}, false},
		"a failure":                      {nil, calls{outage}, false},
		"an isolated one":                {given{models("a"), twoIsolatedFailuresAllowed}, calls{outage.inIsolation()}, false},
		"the one that would reject":      {given{models("a"), twoIsolatedFailuresAllowed}, calls{outage.inIsolation(), outage.inIsolation()}, true},
		"a first bad reply":              {nil, calls{chatter}, false},
		"a bad reply that is the last":   {given{models("a"), retries(0)}, calls{chatter}, true},
		"the same bad reply again":       {nil, calls{chatter, chatter}, true},
		"an empty reply":                 {nil, calls{empty}, true},
		"one that was cut off":           {nil, calls{cutOff.withReply("")}, false},
		"a refusal":                      {nil, calls{refusal}, true},
		"a filter":                       {nil, calls{filtered}, true},
		"an overflow":                    {nil, calls{overflow}, true},
		"one that a smaller cap may end": {nil, calls{overflow.about("max_output_tokens")}, false},
	} {
		r := newRig(mustCompile(t, laptops())).with(tt.given...)
		r.play(tt.calls...)
		if got := NeedsConfirmation(r.Task, r.doc, r.history(), r.attempts[len(r.attempts)-1], tt.calls[len(tt.calls)-1].response, r.now); got != tt.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
