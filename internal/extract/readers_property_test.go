package extract

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"winnow/internal/lists"
	"winnow/internal/llm"
	"winnow/internal/task"
)

// scriptedJob is a job with readers, in which each reading's replies are fixed beforehand.
type scriptedJob struct {
	task.Task
	replies map[int][]reaction
}

func drawScriptedJob(t *rapid.T, v *task.Version) scriptedJob {
	s := scriptedJob{task.Task{Version: v, Policy: drawPolicy(t)}, map[int][]reaction{}}
	known := rapid.SampledFrom([]task.Model{model("a"), model("x"), model("y")})
	s.Policy.Readers = &task.Readers{Models: rapid.SliceOfN(known, 1, 3).Draw(t, "readers"), TieBreak: rapid.Ptr(known, true).Draw(t, "tie-break")}
	s.Policy.Limits.LifetimeCalls = rapid.SampledFrom([]int{0, 0, 5, 100}).Draw(t, "lifetime calls")
	s.Policy.FallbackOnUnavailable = false // or an outage would rightly change which model the lead asks
	results := rapid.SampledFrom([]reaction{good, says(heavier), says(red), good, wrongType(1), garbled, weightless, noWeight, refusal, cutOff})
	for _, n := range s.Policy.Readings() {
		s.replies[n] = rapid.SliceOfN(results, 12, 12).Draw(t, "replies")
	}
	return s
}

// run takes the job to its end. With disorder, the calls in flight end in any order, some meet an outage, and workers crash.
func (s scriptedJob) run(t *rapid.T, disorder bool) (End, []Attempt) {
	r := newRig(s.Version)
	r.Policy = s.Policy
	var running []runningCall
	for mishaps, turns := 0, 0; turns < 1000; turns++ {
		begun, step := r.beginAll()
		for _, c := range begun {
			s.checkIndependent(t, r, c)
		}
		if running = append(running, begun...); len(running) == 0 {
			if end, ok := step.(End); ok {
				return end, lists.Filter(r.attempts, answered)
			}
			r.now.Now = r.now.Now.Add(time.Hour)
			continue
		}

		i, luck := 0, "fine"
		if disorder && mishaps < 4 {
			i = rapid.IntRange(0, len(running)-1).Draw(t, "call")
			luck = rapid.SampledFrom([]string{"fine", "fine", "fine", "outage", "crash"}).Draw(t, "luck")
		}
		switch c := running[i]; luck {
		case "fine":
			r.complete(c.Attempt, c.call, s.replies[c.Reading][lists.Count(r.attempts, func(a Attempt) bool { return answered(a) && a.Reading == c.Reading })])
		case "outage":
			r.complete(c.Attempt, c.call, rapid.SampledFrom(outages).Draw(t, "outage"))
			mishaps++
		case "crash":
			r.restartAfterCrash(running)
			running, mishaps = nil, mishaps+1
			continue
		}
		running = slices.Delete(running, i, i+1)
	}
	t.Fatalf("the job has not ended after %d calls", len(r.attempts))
	return End{}, nil
}

// restartAfterCrash leaves a rig with only what the ledger stores.
func (r *rig) restartAfterCrash(running []runningCall) {
	for _, c := range running {
		r.complete(c.Attempt, c.call, crash)
	}
	for i := range r.attempts {
		r.attempts[i].ParsedReply = task.ParsedReply{}
	}
	r.attempts = Restore(r.Task, r.doc, r.attempts)
}

// checkIndependent compares a call with the one that its models would be sent if nobody else read the document.
func (s scriptedJob) checkIndependent(t *rapid.T, r *rig, c runningCall) {
	own := lists.Filter(r.attempts, func(a Attempt) bool { return a.Reading == c.Reading && a.N < c.N })
	for i := range own {
		own[i].Reading = task.LeadReading
	}
	alone, _ := Next(task.Task{Version: s.Version, Policy: s.Policy.ForReading(c.Reading)}, r.doc, History{Attempts: own}, r.now).(CallModel)
	if text := (llm.Dialect{Mode: llm.Text}); alone.Model != c.Model || !reflect.DeepEqual(alone.Request(text), c.call.Request(text)) {
		t.Fatalf("reading %d sends %s %v, but alone it would send %s %v", c.Reading, c.Model, c.call.Tail, alone.Model, alone.Tail)
	}
}

func TestReadersGiveOneOutcomeForOnePriceWhateverHappens(t *testing.T) {
	fixSeed()
	versions := []*task.Version{mustCompile(t, laptops()), withSimpleSchema(t)}
	rapid.Check(t, func(t *rapid.T) {
		s := drawScriptedJob(t, versions[rapid.IntRange(0, 1).Draw(t, "version")])
		want, wantCalls := s.run(t, false)
		got, gotCalls := s.run(t, true)
		if want.attempt, got.attempt = 0, 0; !reflect.DeepEqual(got, want) || len(gotCalls) != len(wantCalls) {
			t.Fatalf("got %+v for %d calls, but in good order %+v for %d", got, len(gotCalls), want, len(wantCalls))
		}

		if limit := s.Policy.Limits.LifetimeCalls; limit > 0 && len(gotCalls) > limit {
			t.Fatalf("%d calls under a lifetime limit of %d", len(gotCalls), limit)
		}
		bounds := WorstCase(s.Task, listing)
		for _, n := range s.Policy.Readings() {
			calls := lists.Count(gotCalls, func(a Attempt) bool { return a.Reading == n })
			if calls > lists.Count(bounds, func(b RequestSize) bool { return b.Reading == n }) {
				t.Fatalf("%v does not cover the %d calls of reading %d", bounds, calls, n)
			}
		}
		if got.Record != nil && (len(got.Voting.Readings) <= len(s.Policy.Readers.Models) || s.Version.CheckRecord(newRig(nil).doc, got.Record).Record == nil) {
			t.Fatalf("%s is invalid, or lacks a reading: %+v", got.Record, got.Voting)
		}
	})
}
