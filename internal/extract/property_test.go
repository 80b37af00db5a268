package extract

import (
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"winnow/internal/lists"
	"winnow/internal/llm"
	"winnow/internal/task"
)

var (
	// outages are no fault of the document.
	outages = []reaction{
		outage, outage.retryAfter(time.Hour), throttled, throttled.retryAfter(time.Second), badKey, crash,
		fails(llm.NoQuota), fails(llm.ModelMissing), fails(llm.Unknown), fails(llm.UnsupportedParameter).about(llm.ParamOutput),
	}
	// documentResults are what a model that is up makes of a document. Success is rare, so that jobs are long.
	documentResults = []reaction{
		cutOff, wrongType(1), weight, heavy, twoFaults, garbled, cutOff, wrongType(2), twoWeights, chatter, brandOnly, weightless, invented, says(""), manyProblems(),
		noColour, outage.inIsolation(), fails(llm.BadRequest).inIsolation(), overflow.about(llm.ParamOutputCap), overflow, filtered, refusal,
		noWeight, says(`{"not_in_document":{"field":"weight_kg","reason":"` + strings.Repeat("none ", 190) + `"}}`), good,
	}
)

// manyProblems is a short reply that draws a long complaint.
func manyProblems() reaction {
	var keys []string
	for i := range 90 {
		keys = append(keys, fmt.Sprintf(`"%d":1`, i))
	}
	return says(`{"brand":[],` + strings.Join(keys, ",") + "}")
}

func drawModel(t *rapid.T, name string) task.Model {
	return task.Model{
		Name:            name,
		MaxOutputTokens: rapid.SampledFrom([]int{1000, 4096, 16000}).Draw(t, "cap"),
		ContextTokens:   rapid.SampledFrom([]int{0, 0, 0, 128000, 3000, 400}).Draw(t, "context"),
		TimeLimit:       rapid.SampledFrom([]time.Duration{0, time.Minute}).Draw(t, "time limit"),
	}
}

func drawPolicy(t *rapid.T) task.Policy {
	known := rapid.SampledFrom([]task.Model{drawModel(t, "a"), drawModel(t, "b"), drawModel(t, "c")})
	return task.Policy{
		Models:                rapid.SliceOfN(known, 1, 3).Draw(t, "models"),
		RetryModel:            rapid.OneOf(rapid.Just[*task.Model](nil), rapid.Ptr(known, false)).Draw(t, "retry model"),
		FallbackOnInvalid:     rapid.Bool().Draw(t, "on invalid"),
		FallbackOnUnavailable: rapid.Bool().Draw(t, "on unavailable"),
		SecondOpinion:         rapid.Bool().Draw(t, "second opinion"),
		FixOnly:               rapid.Bool().Draw(t, "fix"),
		MaxRetries:            rapid.IntRange(0, 4).Draw(t, "retries"),
		RetryDelay:            rapid.SampledFrom([]time.Duration{0, time.Second, time.Hour}).Draw(t, "delay"),
		Backoff:               task.Backoff{Tries: rapid.IntRange(1, 3).Draw(t, "tries"), Initial: time.Second, Factor: 2, Max: time.Minute, Jitter: true},
		Limits: task.Limits{
			Calls: rapid.SampledFrom([]int{12, 12, 3, 1}).Draw(t, "calls"),
			Steps: rapid.SampledFrom([]int{30, 30, 4}).Draw(t, "steps"),
			Time:  rapid.SampledFrom([]time.Duration{time.Hour, 2 * time.Minute}).Draw(t, "time"),
		},
	}
}

func fixSeed() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "600"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value) // the same cases on every run, unless others are asked for
		}
	}
}

// forAllJobs runs random jobs through an unstable time, in which models go down and
// calls fail, and then with every model up to their end. It shows inspect every step.
func forAllJobs(t *testing.T, inspect func(t *rapid.T, r *rig, step Step)) {
	t.Helper()
	fixSeed()
	templated := laptops()
	templated.Prompt = strings.Repeat("Read with care. ", 100) + "{{.Document}} Once more: {{.Document}}"
	versions := []*task.Version{mustCompile(t, laptops()), withSimpleSchema(t), mustCompile(t, templated)}

	rapid.Check(t, func(t *rapid.T) {
		r := newRig(versions[rapid.IntRange(0, len(versions)-1).Draw(t, "version")])
		r.Policy = drawPolicy(t)
		unstableTurns := rapid.IntRange(0, 30).Draw(t, "unstable turns")
		// Once the models are up, each call counts as a step, and follows at most one wait for each stage.
		for turn := range unstableTurns + (r.Policy.Limits.Steps+1)*(len(r.Policy.Models)+1) {
			reactions := documentResults
			if everyModelIsUp(r); turn < unstableTurns {
				reactions = rapid.SampledFrom([][]reaction{outages, documentResults}).Draw(t, "luck")
				for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 3).Draw(t, "down") {
					r.with(down(name, rapid.SampledFrom([]time.Duration{0, time.Minute}).Draw(t, "for")))
				}
			}
			step := r.next()
			inspect(t, r, step)
			switch step := step.(type) {
			case End:
				return
			case CallModel:
				took := rapid.SampledFrom([]time.Duration{time.Second, time.Minute}).Draw(t, "took")
				r.call(step, reactions[rapid.IntRange(0, len(reactions)-1).Draw(t, "event")].taking(took))
				r.now.Random = rapid.Float64Range(0, 0.99).Draw(t, "random")
			default:
				if until := wakeTime(step); !until.IsZero() {
					r.now.Now = until
				}
			}
		}
		t.Fatalf("the job has not ended after %d calls", len(r.attempts))
	})
}

func answered(a Attempt) bool { return a.Outcome.Answered() }

// concernsTheDocument is false for all of the outages.
func concernsTheDocument(a Attempt) bool { return answered(a) || a.Isolated }

func TestEveryJobEndsWithinItsLimits(t *testing.T) {
	forAllJobs(t, func(t *rapid.T, r *rig, step Step) {
		if until := wakeTime(step); !until.IsZero() && !until.After(r.now.Now) {
			t.Fatalf("%+v is already over, so the worker would spin", step)
		}
		call, ok := step.(CallModel)
		if !ok {
			return
		}
		answers := lists.Filter(r.attempts, answered)
		var spent time.Duration
		for _, a := range answers {
			spent += a.Duration
		}
		steps := lists.Count(r.attempts, concernsTheDocument)
		if l := r.Policy.Limits; len(answers) >= l.Calls || steps >= l.Steps || spent >= l.Time {
			t.Fatalf("another call after %d calls, %d steps and %s", len(answers), steps, spent)
		}
		if n := lists.Count(answers, func(a Attempt) bool { return a.Stage == call.Stage }); n > r.Policy.MaxRetries {
			t.Fatalf("another call after %d answers in stage %d", n, call.Stage)
		}
		if r.now.Models[call.Model].Down {
			t.Fatalf("%s is asked while it is down", call.Model)
		}
	})
}

func TestAnOutageNeverRejectsAndUsesNoReask(t *testing.T) {
	forAllJobs(t, func(t *rapid.T, r *rig, step Step) {
		withoutOutages := Next(r.Task, r.doc, History{Attempts: lists.Filter(r.attempts, concernsTheDocument)}, Conditions{Now: r.now.Now})
		_, ends := step.(End)
		if _, endsWithoutOutages := withoutOutages.(End); (ends || endsWithoutOutages) && !reflect.DeepEqual(step, withoutOutages) {
			t.Fatalf("got %s, but with no outage it is %s", r.describe(step), r.describe(withoutOutages))
		}
		if call, ok := step.(CallModel); ok {
			failures := lists.Count(r.attempts, func(a Attempt) bool { return answered(a) && a.Stage == call.Stage })
			isTold := strings.Contains(fmt.Sprint(call.Tail), fmt.Sprintf("failed %d time", failures))
			if isReask := call.Purpose == Reask; isReask != (failures > 0) || isReask != isTold {
				t.Fatalf("after %d bad replies: %s %v", failures, call.Purpose, call.Tail)
			}
		}
	})
}

func TestNoIdenticalRequestFollowsACutOffReply(t *testing.T) {
	var sent []CallModel // in step with the job's attempts
	forAllJobs(t, func(t *rapid.T, r *rig, step Step) {
		call, ok := step.(CallModel)
		if !ok {
			return
		}
		sent = append(sent[:len(r.attempts)], call)
		var last Attempt
		for i, a := range r.attempts {
			text := llm.Dialect{Mode: llm.Text}
			if a.Outcome == Truncated && a.Model == call.Model && reflect.DeepEqual(sent[i].Request(text), call.Request(text)) {
				t.Fatalf("the request of attempt %d is sent again", i)
			}
			if answered(a) && a.Stage == call.Stage {
				last = a
			}
		}
		if last.CutOff && call.Cap <= last.Cap {
			t.Fatalf("a cap of %d follows a reply that was cut off at %d", call.Cap, last.Cap)
		}
	})
}

func TestRestoredAttemptsGiveTheSameStep(t *testing.T) {
	forAllJobs(t, func(t *rapid.T, r *rig, step Step) {
		stored := slices.Clone(r.attempts)
		for i := range stored {
			stored[i].ParsedReply = task.ParsedReply{}
		}
		if got := Next(r.Task, r.doc, History{Attempts: Restore(r.Task, r.doc, stored)}, r.now); !reflect.DeepEqual(got, step) {
			t.Fatalf("got %+v, want %+v", got, step)
		}
	})
}

func TestWorstCaseBoundsTheAnsweredRequests(t *testing.T) {
	var made []RequestSize // in step with the job's attempts
	forAllJobs(t, func(t *rapid.T, r *rig, step Step) {
		switch step := step.(type) {
		case CallModel:
			request := RequestSize{Model: step.Model, Output: step.Cap}
			for _, mode := range modes {
				request.Input = max(request.Input, step.Request(llm.Dialect{Mode: mode}).MaxInput())
			}
			made = append(made[:len(r.attempts)], request)
		case End:
			var billed []RequestSize
			for i, a := range r.attempts {
				if answered(a) {
					billed = append(billed, made[i])
				}
			}
			if bounds := WorstCase(r.Task, r.doc.Text); !covers(bounds, billed) {
				t.Fatalf("%v does not cover %v", bounds, billed)
			}
		}
	})
}

// covers reports whether each request can be given a bound of its own that is at least as large.
func covers(bounds, requests []RequestSize) bool {
	if len(requests) == 0 {
		return true
	}
	for i, b := range bounds {
		r := requests[0]
		if b.Model == r.Model && b.Input >= r.Input && b.Output >= r.Output && covers(slices.Concat(bounds[:i], bounds[i+1:]), requests[1:]) {
			return true
		}
	}
	return false
}
