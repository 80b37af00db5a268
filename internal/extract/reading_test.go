package extract

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"winnow/internal/lists"
	"winnow/internal/llm"
	"winnow/internal/task"
)

// inThreeParts gives a rig a document that is split in three.
func inThreeParts(t testing.TB) setting {
	def := laptops()
	def.Split = task.Split{PartTokens: 100}
	v := mustCompile(t, def)
	return func(r *rig) {
		r.Version, r.doc.Text = v, strings.Repeat(listing+strings.Repeat(" and so on", 25)+"\n\n", 3)
		if n := v.Divide(r.doc).PartCount(); n != 3 {
			t.Fatalf("the document has %d parts", n)
		}
	}
}

// runningCall is an attempt that has begun.
type runningCall struct {
	Attempt
	call CallModel
}

// beginAll begins every attempt that the job has ready, and returns the step that follows them.
func (r *rig) beginAll() (begun []runningCall, _ Step) {
	for {
		step := r.next()
		call, ok := step.(CallModel)
		if !ok {
			return begun, step
		}
		begun = append(begun, runningCall{r.begin(call), call})
	}
}

func TestReadingsInFlightTogether(t *testing.T) {
	type reply struct {
		part int
		reaction
	}
	cancel := func(r *rig) { r.now.Batch = BatchCancelled }
	split, lost := inThreeParts(t), mayBeBilled(outage)
	for _, tt := range []struct {
		name    string
		given   given
		then    setting
		replies []reply
		// want has the parts that are asked and the step that follows, at the start and after each reply.
		want string
	}{
		{"a whole document", nil, nil, []reply{{0, good}}, "[0] await calls; [] succeeded"},
		{"all parts at once", given{split}, nil, []reply{{3, good}, {1, good}, {2, good}},
			"[1 2 3] await calls; [] await calls; [] await calls; [] succeeded"},
		{"a re-ask does not wait for the others", given{split}, nil, []reply{{2, garbled}}, "[1 2 3] await calls; [2] await calls"},
		{"a backoff sets the time", given{split}, nil, []reply{{2, outage}, {1, good}, {3, good}},
			"[1 2 3] await calls; [] await calls 1s; [] await calls 1s; [] wait 1s"},
		{"a long one shelves the job only at the end", given{split, models("a")}, nil, []reply{{1, outage.retryAfter(time.Hour)}, {2, good}, {3, good}},
			"[1 2 3] await calls; [] await calls 1h0m0s; [] await calls 1h0m0s; [] shelve 1h0m0s"},
		{"a reject stops the later parts", given{split, models("a")}, nil, []reply{{2, refusal}, {3, garbled}, {1, garbled}, {1, good}},
			"[1 2 3] await calls; [] await calls; [] await calls; [1] await calls; [] rejected refused"},
		{"a cancelled batch keeps the replies", given{split}, cancel, []reply{{1, garbled}, {2, good}, {3, good}},
			"[1 2 3] await calls; [] await calls; [] await calls; [] cancelled"},
		{"a failure holds up the later parts until it is over", given{split, noBackoff}, nil, []reply{{1, outage}, {2, outage}, {3, garbled}, {1, good}, {2, good}},
			"[1 2 3] await calls; [1] await calls; [] await calls; [] await calls; [2] await calls; [3] await calls"},
		{"the lifetime limit is not passed", given{split, limits(task.Limits{LifetimeCalls: 2})}, nil, []reply{{1, good}, {2, good}},
			"[1] await calls; [2] await calls; [] rejected limit"},
		{"it leaves room for losing all that is in flight", given{split, noBackoff, limits(task.Limits{LifetimeCalls: 5})}, nil,
			[]reply{{2, lost}, {1, lost}, {1, good}, {2, good}, {3, good}},
			"[1 2] await calls; [] await calls; [1] await calls; [2] await calls; [3] await calls; [] succeeded"},
		{"a person is asked when none is running", given{split, noBackoff, limits(task.Limits{Calls: 1})}, nil, []reply{{1, lost}, {2, good}, {3, good}},
			"[1 2 3] await calls; [] await calls; [] await calls; [] await resend"},
	} {
		r := newRig(mustCompile(t, laptops())).with(tt.given...)
		var got []string
		running := map[int]runningCall{}
		decide := func() {
			begun, step := r.beginAll()
			var parts []int
			for _, f := range begun {
				parts, running[f.Part] = append(parts, f.Part), f
				if f.call.Concurrent != (f.Part > 0) {
					t.Errorf("%s: Concurrent is %t for part %d", tt.name, f.call.Concurrent, f.Part)
				}
			}
			got = append(got, fmt.Sprint(parts, " ", r.describe(step)))
		}
		if decide(); tt.then != nil {
			tt.then(r)
		}
		for _, reply := range tt.replies {
			r.complete(running[reply.part].Attempt, running[reply.part].call, reply.reaction)
			decide()
		}
		if got := strings.Join(got, "; "); got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", tt.name, got, tt.want)
		}
	}
}

func TestAPartsLastBadReplyNeedsConfirmationWhileOthersRun(t *testing.T) {
	r := newRig(nil).with(inThreeParts(t), models("a"), retries(0))
	begun, _ := r.beginAll()
	bad := Assess(r.Task, r.doc, r.attempts, begun[1].Attempt, chatter.response)
	if !NeedsConfirmation(r.Task, r.doc, r.history(), bad, chatter.response, r.now) {
		t.Error("the reply would reject the document unconfirmed")
	}
}

var optionLabel = regexp.MustCompile(`Option (v\w+):`)

// runScripts takes a job to its end. The nth attempt of a part gets the nth reaction of its script, and then a good reply.
// pick chooses the running attempt to complete next, or -1 to begin another first. It returns the requests of each part.
func runScripts(t *rapid.T, r *rig, scripts map[int][]reaction, pick func(running int, canBegin bool) int) (End, map[int][]llm.Request) {
	var running []runningCall
	sent := map[int][]llm.Request{}
	for {
		step := r.next()
		call, isCall := step.(CallModel)
		if _, awaits := step.(AwaitCalls); !isCall && awaits != (len(running) > 0) {
			t.Fatalf("%s with %d attempts running", r.describe(step), len(running))
		}
		if isCall && slices.ContainsFunc(running, func(f runningCall) bool { return f.Part == call.Part }) {
			t.Fatalf("part %d is asked again while its attempt runs", call.Part)
		}
		if end, ok := step.(End); ok {
			return end, sent
		}
		if len(running) == 0 && !isCall {
			r.now.Now = wakeTime(step)
			continue
		}
		i := pick(len(running), isCall)
		if i < 0 {
			running = append(running, runningCall{r.begin(call), call})
			sent[call.Part] = append(sent[call.Part], call.Request(llm.Dialect{Mode: llm.Text}))
			continue
		}
		f, reply := running[i], good
		if n := len(sent[f.Part]) - 1; n < len(scripts[f.Part]) {
			reply = scripts[f.Part][n]
		} else if f.Part == SettlePart {
			reply = says(`{"choices":["` + optionLabel.FindStringSubmatch(f.call.Tail[0].Content)[1] + `"]}`)
		}
		r.complete(f.Attempt, f.call, reply)
		running = slices.Delete(running, i, i+1)
	}
}

func TestAnyOrderOfCompletionGivesTheOutcomeOfOneAtATime(t *testing.T) {
	fixSeed()
	split := inThreeParts(t)
	reactions := rapid.SampledFrom([]reaction{
		says(`{"brand":"Acme","weight_kg":2}`), garbled, wrongType(1), weight, chatter, invented, cutOff, noWeight, refusal, overflow, outage, throttled, crash,
	})
	rapid.Check(t, func(t *rapid.T) {
		scripts := map[int][]reaction{}
		for _, part := range []int{1, 2, 3, SettlePart} {
			scripts[part] = rapid.SliceOfN(reactions, 0, 4).Draw(t, "script")
		}
		lifetime := rapid.SampledFrom([]int{0, 0, 0, 2, 4, 6}).Draw(t, "lifetime")
		settings := given{split, limits(task.Limits{Calls: 3, LifetimeCalls: lifetime}), retries(rapid.IntRange(0, 2).Draw(t, "retries"))}

		want, wantSent := runScripts(t, newRig(nil).with(settings...), scripts, func(running int, _ bool) int { return running - 1 })
		r := newRig(nil).with(settings...)
		got, gotSent := runScripts(t, r, scripts, func(running int, canBegin bool) int {
			if canBegin && (running == 0 || rapid.IntRange(0, 3).Draw(t, "begin") > 0) {
				return -1
			}
			return rapid.IntRange(0, running-1).Draw(t, "complete")
		})

		if n := lists.Count(r.attempts, answered); lifetime > 0 && n > lifetime {
			t.Fatalf("%d calls were answered, with a limit of %d", n, lifetime)
		}
		if lifetime > 0 && want.Status == Rejected && got.Status == Rejected {
			return // which part meets a shared limit depends on the order
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		// Only parts after a rejected one, which one at a time never reaches, may have further requests.
		for part, requests := range wantSent {
			if !reflect.DeepEqual(gotSent[part], requests) {
				t.Fatalf("part %d had %d requests, which differ from the %d of one at a time", part, len(gotSent[part]), len(requests))
			}
		}
	})
}
