package extract

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/llm"
	"winnow/internal/task"
)

// batches gives provider batches to the models of these names, with a lead of an hour.
func batches(names ...string) setting {
	return func(r *rig) {
		with := func(models ...task.Model) []task.Model {
			models = slices.Clone(models)
			for i, m := range models {
				models[i].Batches = slices.Contains(names, m.Name)
				r.now.Models[m.Name] = Health{Lead: time.Hour}
			}
			return models
		}
		p := &r.Policy
		if p.Models = with(p.Models...); p.RetryModel != nil {
			p.RetryModel = &with(*p.RetryModel)[0]
		}
		if p.Readers != nil {
			all := *p.Readers
			if all.Models = with(all.Models...); all.TieBreak != nil {
				all.TieBreak = &with(*all.TieBreak)[0]
			}
			p.Readers = &all
		}
	}
}

func deadlineIn(d time.Duration) setting { return func(r *rig) { r.now.Deadline = r.now.Now.Add(d) } }

func health(h Health) setting { return func(r *rig) { r.now.Models["a"] = h } }

// notRun ends a running attempt with no answer.
func (r *rig) notRun(n int, change func(*Attempt)) {
	a := &r.attempts[n-1]
	a.Outcome, a.Duration = NotRun, r.now.Now.Sub(a.Started)
	change(a)
}

func TestTheTierOfACall(t *testing.T) {
	both, hours := batches("a", "b"), func(e reaction) reaction { return e.taking(3 * time.Hour) }
	answersOthers := health(Health{AnsweredAt: time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)})
	run(t, []scenario{
		{"with no deadline, hours count against nothing", given{both, aMinuteForFirst}, calls{hours(wrongType(1)), hours(wrongType(2)), hours(good)},
			"first a batched, reask a batched, fallback b batched, succeeded as fallback"},
		{"only a model that has batches", given{batches("b")}, calls{wrongType(1), wrongType(2)}, "first a, reask a, fallback b batched"},
		{"live once the lead has begun", given{both, deadlineIn(7 * time.Hour)}, calls{hours(wrongType(1)), hours(wrongType(2))},
			"first a batched, reask a batched, fallback b"},
		{"a person waits", given{both, func(r *rig) { r.doc.Live = true }}, nil, "first a"},
		{"a person has answered", given{both, func(r *rig) { r.past.Events = []Event{{Kind: QuestionEvent, Result: Replied, By: "ann"}} }}, nil, "first a"},
		{"a model that is down gets no batch", given{both, down("a", time.Minute), waitsOutOutages}, nil, "wait 1m0s blocking"},
		{"nor one that has yet to show that it is back", given{both, health(Health{InDoubt: true})}, nil, "first a as a probe"},
		{"an error is tried live, until it is answered", given{both}, calls{badKey, badKey, wrongType(1)},
			"first a batched, first a as a probe, first a, reask a batched"},
		{"once others are answered it gets one more batch", given{both, answersOthers}, calls{fails(llm.BadRequest), fails(llm.BadRequest)},
			"first a batched, wait 1s, first a batched, wait 2s"},
		{"and no third", given{both, answersOthers}, calls{badKey, badKey}, "first a batched, first a batched, first a"},
		{"a smaller cap is a new request", given{both}, calls{overflow.about(llm.ParamOutputCap)}, "first a batched, first a cap 250 batched"},
	})
}

func TestAJobWithCallsInAProviderBatch(t *testing.T) {
	v := mustCompile(t, laptops())
	begin := func(t *testing.T, want int, settings ...setting) (*rig, []runningCall) {
		t.Helper()
		r := newRig(v).with(settings...)
		begun, _ := r.beginAll()
		if len(begun) != want {
			t.Fatalf("%d calls were begun together, want %d", len(begun), want)
		}
		return r, begun
	}
	wantNext := func(t *testing.T, r *rig, want string) {
		t.Helper()
		if got := r.describe(r.next()); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	t.Run("is held only for its live calls", func(t *testing.T) {
		r, begun := begin(t, 2, readers("x"), batches("x"))
		wantNext(t, r, "await calls")
		r.complete(begun[0].Attempt, begun[0].call, good)
		wantNext(t, r, "shelve 4h0m0s")
		wantNext(t, r.with(batch(BatchCancelled)), "cancelled")
	})
	t.Run("sends all its parts again together", func(t *testing.T) {
		r, begun := begin(t, 3, inThreeParts(t), batches("a"))
		for _, c := range begun {
			r.complete(c.Attempt, c.call, outage)
		}
		r.now.Now = r.now.Now.Add(time.Minute)
		again, _ := r.with(health(Health{AnsweredAt: r.now.Now})).beginAll()
		if len(again) != 3 {
			t.Fatalf("%d parts were begun again", len(again))
		}
	})
	t.Run("goes on without one that is overdue", func(t *testing.T) {
		r, _ := begin(t, 1, batches("a"), limits(task.Limits{LifetimeCalls: 1}))
		r.attempts[0].Overdue = true
		if got, want := r.play(good), "first a in place of 1, succeeded"; got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
	t.Run("is not limited by calls that were not run, unless they may have been billed", func(t *testing.T) {
		r, _ := begin(t, 1, batches("a"), limits(task.Limits{Calls: 2, Steps: 2}))
		for n := 1; n <= 7; n++ {
			r.notRun(n, func(a *Attempt) { a.Billed = n > 5 })
			r.beginAll()
		}
		wantNext(t, r, "await resend")
	})
	t.Run("gets another provider batch only if that has as long to run, or an hour", func(t *testing.T) {
		for _, c := range []struct {
			waited, left time.Duration
			want         string
		}{{time.Minute, 5 * time.Minute, "first a batched"}, {6 * time.Hour, 5 * time.Minute, "first a"}, {6 * time.Hour, time.Hour, "first a batched"}} {
			r, _ := begin(t, 1, batches("a"))
			r.now.Now = r.now.Now.Add(c.waited)
			r.notRun(1, func(*Attempt) {})
			wantNext(t, r.with(deadlineIn(time.Hour+c.left)), c.want)
		}
	})
	t.Run("goes live if no provider batch can hold it", func(t *testing.T) {
		r, _ := begin(t, 1, batches("a"), limits(task.Limits{Steps: 1}))
		r.notRun(1, func(a *Attempt) { a.Isolated = true })
		wantNext(t, r, "first a")
	})
}

func TestResultsOfAProviderBatchConfirmEachOther(t *testing.T) {
	v := mustCompile(t, laptops())
	for _, c := range []struct {
		accepted, refused int
		want              Outcome
	}{{0, 1, Unconfirmed}, {1, 4, Refusal}, {1, 5, Unconfirmed}, {100, 10, Refusal}, {100, 11, Unconfirmed}} {
		r := newRig(v).with(batches("a"))
		r.play(refusal)
		var results BatchResults
		for range c.accepted {
			results.Add(&Attempt{Outcome: Accepted})
		}
		for range c.refused {
			results.Add(&r.attempts[0])
		}
		if got := results.Confirm(r.Task, r.doc, r.history(), r.attempts[0], refusal.response).Outcome; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAHardDocumentIsNotBoughtAgainForBeingAloneInItsLastProviderBatch(t *testing.T) {
	v := mustCompile(t, laptops())
	for hadCompany, want := range map[bool]Outcome{true: Syntax, false: Unconfirmed} {
		r, bad := newRig(v).with(batches("a")), says("No idea.")
		for n := range 2 {
			r.play(bad)
			var results BatchResults
			if results.Add(&r.attempts[n]); n == 0 && hadCompany {
				results.Add(&Attempt{Outcome: Accepted})
			}
			r.attempts[n] = results.Confirm(r.Task, r.doc, r.history(), r.attempts[n], bad.response)
		}
		if got := r.attempts[1].Outcome; got != want {
			t.Errorf("with an accepted result beside its first reply: %t; got %s", hadCompany, got)
		}
	}
}

func TestJudgingTheLiveSample(t *testing.T) {
	for sample, want := range map[Sample]SampleVerdict{
		{Good: 2, Running: 2}:               SampleHasRoom,
		{Good: 4, Running: 1}:               SampleIsFull,
		{Good: 5}:                           SamplePassed,
		{Good: 5, Rejected: 1}:              SampleHasRoom,
		{Good: 11, Rejected: 1}:             SamplePassed,
		{Good: 10, Rejected: 9, Running: 1}: SampleIsFull,
		{Good: 10, Rejected: 10}:            SampleFailed,
		{Shelved: 5}:                        SampleHasRoom,
		{Shelved: 20}:                       SampleFailed,
	} {
		if got := sample.Judge(20); got != want {
			t.Errorf("%+v: got %s, want %s", sample, got, want)
		}
	}
}

// runBatched is [scriptedJob.run] with provider batches, which take hours, fail, are not run, or answer too late.
func (s scriptedJob) runBatched(t *rapid.T) (End, []Attempt) {
	r := newRig(s.Version)
	r.Policy = s.Policy
	r.with(batches(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "x", "y"}), 1, 6).Draw(t, "have batches")...))
	if rapid.Bool().Draw(t, "has a deadline") {
		r.with(deadlineIn(8 * time.Hour))
	}
	var running []runningCall
	for mishaps, turns := 0, 0; turns < 1000; turns++ {
		begun, step := r.beginAll()
		for _, c := range begun {
			if isLate := !r.now.Deadline.IsZero() && r.now.Deadline.Sub(r.now.Now) <= time.Hour; c.Batched && (isLate || !r.Policy.Model(c.Model).Batches) {
				t.Fatalf("%+v is batched at %s", c.Call, r.now.Now)
			}
		}
		running = append(running, begun...)
		i := slices.IndexFunc(running, func(c runningCall) bool { return !c.Batched })
		if _, holds := step.(AwaitCalls); holds != (i >= 0) {
			t.Fatalf("%s with %+v running", r.describe(step), running)
		}
		if len(running) == 0 {
			if end, ok := step.(End); ok {
				return end, lists.Filter(r.attempts, answered)
			}
			r.now.Now = r.now.Now.Add(time.Hour)
			continue
		}

		luck := "fine"
		if i < 0 {
			if shelve, ok := step.(Shelve); !ok || !shelve.Until.After(r.now.Now) {
				t.Fatalf("%s while only provider batches are awaited", r.describe(step))
			}
			i, r.now.Now = rapid.IntRange(0, len(running)-1).Draw(t, "call"), r.now.Now.Add(2*time.Hour)
			if mishaps++; mishaps < 6 {
				luck = rapid.SampledFrom([]string{"fine", "error", "not run", "overdue"}).Draw(t, "luck")
			}
		}
		switch c := running[i]; luck {
		case "fine":
			r.complete(c.Attempt, c.call, s.replies[c.Reading][lists.Count(r.attempts, func(a Attempt) bool { return answered(a) && a.Reading == c.Reading })])
			if c.Rival != 0 && rapid.Bool().Draw(t, "both answer") {
				late := &r.attempts[c.Rival-1]
				late.Outcome, late.Reply, late.Billed = Late, heavier, true
			}
		case "error":
			e := rapid.SampledFrom([]reaction{outage, badKey, throttled, fails(llm.BadRequest), filtered, says("")}).Draw(t, "error")
			r.complete(c.Attempt, c.call, e)
			r.attempts[c.N-1] = new(BatchResults).Confirm(r.Task, r.doc, r.history(), r.attempts[c.N-1], Reclassify(r.Task, c.call, e.response))
		case "not run":
			r.notRun(c.N, func(*Attempt) {})
		case "overdue":
			r.attempts[c.N-1].Overdue = true
		}
		running = slices.Delete(running, i, i+1)
		r.restartAfterCrash(nil)
	}
	t.Fatalf("the job has not ended after %d calls", len(r.attempts))
	return End{}, nil
}

func TestProviderBatchesGiveTheOutcomeOfLiveCalls(t *testing.T) {
	fixSeed()
	v := mustCompile(t, laptops())
	rapid.Check(t, func(t *rapid.T) {
		s := drawScriptedJob(t, v)
		if rapid.Bool().Draw(t, "is read once") {
			s.Policy.Readers = nil
		}
		want, wantCalls := s.run(t, false)
		got, gotCalls := s.runBatched(t)
		if want.attempt, got.attempt = 0, 0; !reflect.DeepEqual(got, want) || len(gotCalls) != len(wantCalls) {
			t.Fatalf("got %s for %d calls, but live %s for %d", jsonvalue.Encode(got), len(gotCalls), jsonvalue.Encode(want), len(wantCalls))
		}
	})
}
