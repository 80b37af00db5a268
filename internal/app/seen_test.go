package app

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"winnow/internal/extract"
	"winnow/internal/source"
)

func wantChanged(t *testing.T, err error, says string) {
	t.Helper()
	if wantInvalid(t, err, says); !errors.Is(err, ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
}

// resubmit gives d0 other content, to which the model replies with a record.
func (r *rig) resubmit(record, content string) {
	run := must(r.NewRun(r.t.Context(), parcels))
	run.Confirm = func(Stale) (bool, error) { return true, nil }
	must(run.Do(r.t.Context(), r.t.Context(), func(yield func(source.Document, error) bool) {
		yield(source.Document{ID: "d0", Body: []byte("«" + record + "»" + content)}, nil)
	}))
}

func (r *rig) judge(story *Story, v Verdict) error {
	return must(r.Corrector(r.batch())).Judge(r.t.Context(), story, v)
}

func (r *rig) correct(record, by, seen string) error {
	_, err := must(r.Corrector(r.batch())).Correct(r.t.Context(), Correction{ID: "d0", Record: record, By: by, Seen: seen})
	return err
}

// race makes some writes at the same moment, and returns the numbers of those that were taken.
func race(t *testing.T, write func(i int) error) (winners []int) {
	t.Helper()
	var (
		errs    [8]error
		writers sync.WaitGroup
		start   = make(chan struct{})
	)
	for i := range errs {
		writers.Go(func() {
			<-start
			errs[i] = write(i)
		})
	}
	close(start)
	writers.Wait()
	for i, err := range errs {
		if err == nil {
			winners = append(winners, i)
		} else if !errors.Is(err, ErrChanged) {
			t.Errorf("writer %d: %v", i, err)
		}
	}
	return winners
}

func TestOfWritesAtTheSameMomentExactlyOneIsStored(t *testing.T) {
	r := newRig(t, `review: ["record.kg == 9"]`)
	r.run(`{"kg":1}`, `{"kg":2}`, `{"kg":3}`, `{"kg":4}`, `{"kg":9}`)
	ctx, batch := t.Context(), r.batch()
	kg := func(i int) string { return fmt.Sprintf(`{"kg":%d}`, 100+i) }
	winner := func(write func(i int, by string) error) (int, string) {
		t.Helper()
		winners := race(t, func(i int) error { return write(i, fmt.Sprint("p", i)) })
		if len(winners) != 1 {
			t.Fatalf("the writes %v were taken", winners)
		}
		return winners[0], fmt.Sprint("p", winners[0])
	}

	for id, seen := range map[string]string{"d0": r.story("d0").Stamp, "d1": ""} {
		i, by := winner(func(i int, by string) error {
			_, err := must(r.Corrector(batch)).Correct(ctx, Correction{ID: id, Record: kg(i), By: by, Seen: seen})
			return err
		})
		r.wantRecord(id, kg(i), by)
		equal(t, len(r.story(id).Corrections), 1)
	}

	story := r.story("d2")
	i, by := winner(func(i int, by string) error {
		return r.judge(story, Verdict{Right: true, Edit: []string{"", kg(i)}[i%2], By: by, Seen: story.Stamp})
	})
	judged := r.story("d2")
	equal(t, [3]any{len(judged.Verdicts), judged.Verdicts[0].By, len(judged.Corrections)}, [3]any{1, by, i % 2})

	stamp := r.story("d3").ShortStamp()
	agreeing := race(t, func(i int) error {
		_, err := r.JudgeValue(ctx, batch, ValueVerdict{ValueRef: ValueRef{ID: "d3", Path: "kg"}, Right: i%2 == 0, By: fmt.Sprint("p", i), Seen: stamp})
		return err
	})
	equal(t, agreeing, map[string][]int{"right": {0, 2, 4, 6}, "wrong": {1, 3, 5, 7}}[string(r.story("d3").Values[0].Verdict)])

	asked := r.questions("d4")
	_, by = winner(func(i int, by string) error {
		answer := []Answer{{Result: extract.Approved}, {Result: extract.Denied}, {Result: extract.Edited, Text: kg(i)}}[i%3]
		answer.By, answer.Seen = by, asked[0].Stamp
		_, err := r.Answer(ctx, batch, asked, answer)
		return err
	})
	equal(t, r.story("d4").Events[0].By, by)
}

func TestTheSameWriteTwiceIsStoredOnceAndSucceedsEachTime(t *testing.T) {
	r := newRig(t, `review: ["record.kg == 9"]`)
	r.run(`{"kg":1}`, `{"kg":2}`, `{"kg":9}`, `{"kg":9.0}`)
	ctx, batch, corrected, judged := t.Context(), r.batch(), r.story("d0"), r.story("d1")
	answer := func(id string, a Answer) func(int) error {
		a.By, a.Note, a.Seen = "ann", "checked by phone", r.story(id).Stamp
		return func(int) error {
			_, err := r.Answer(ctx, batch, []Question{must(r.QuestionSeen(ctx, batch, id, a.Seen))}, a)
			return err
		}
	}
	for _, write := range []func(int) error{
		func(int) error { return r.correct(`{"kg":10}`, "ann", corrected.Stamp) },
		func(int) error { return r.judge(judged, Verdict{Edit: `{"kg":20}`, By: "ann", Seen: judged.Stamp}) },
		answer("d2", Answer{Result: extract.Approved}),
		answer("d3", Answer{Result: extract.Edited, Text: `{"kg":30}`}),
	} {
		equal(t, len(race(t, write)), 8)
	}
	equal(t, []int{len(r.story("d0").Corrections), len(r.story("d1").Corrections), len(r.story("d1").Verdicts), len(r.story("d3").Corrections)}, []int{1, 1, 1, 1})
	equal(t, []string{r.story("d2").Events[0].Note, r.story("d3").Events[0].Note}, []string{"checked by phone", "checked by phone"})
}

func TestAWriteAboutAnEarlierRevisionIsRefused(t *testing.T) {
	r := newRig(t, `review: ["record.kg == 9"]`)
	r.run(`{"kg":9}`)
	ctx, batch, old := t.Context(), r.batch(), r.questions("d0")
	r.resubmit(`{"kg":9}`, "second") // the same record, and the same number of event
	now := r.questions("d0")
	equal(t, now[0].Stamp, r.story("d0").Stamp)
	answer := func(questions []Question, a Answer) error {
		_, err := r.Answer(ctx, batch, questions, a)
		return err
	}
	wantChanged(t, answer(old, Answer{Result: extract.Approved, By: "ann", Seen: old[0].Stamp}), "submitted again")
	wantChanged(t, answer(old, Answer{Result: extract.Edited, Text: `{"kg":1}`, By: "ann", Seen: old[0].Stamp}), "changed")
	wantChanged(t, answer(now, Answer{Result: extract.Approved, By: "ann", Seen: old[0].Stamp}), "another answer")
	wantChanged(t, answer(now, Answer{Result: extract.Approved, By: "ann"}), "not clear which one")
	equal(t, r.story("d0").Status, extract.Waiting)

	r.resubmit(`{"kg":1}`, "third")
	story := r.story("d0")
	r.resubmit(`{"kg":1}`, "fourth")
	wantChanged(t, r.correct(`{"kg":2}`, "ann", story.Stamp), "changed")
	wantChanged(t, r.correct(`{"kg":2}`, "ann", story.ShortStamp()), "changed")
	wantChanged(t, r.judge(story, Verdict{Right: true, By: "ann", Seen: story.Stamp}), "submitted again")
	_, err := must(r.Corrector(batch)).Confirm(ctx, Correction{ID: "d0", By: "ann", Seen: story.ShortStamp()})
	wantChanged(t, err, "changed")
	r.wantRecord("d0", `{"kg":1}`, "")
}

func TestReplacingAnothersWorkNeedsItsStamp(t *testing.T) {
	r := newRig(t, "")
	r.run(`{"kg":1}`)
	ctx, batch, unjudged := t.Context(), r.batch(), r.story("d0")
	exported := must(r.latestOutcome(ctx, batch, "d0")).Stamp
	equal(t, unjudged.ShortStamp(), exported)

	equal(t, r.judge(unjudged, Verdict{Right: true, By: "ann", Seen: unjudged.Stamp}), nil)
	for _, seen := range []string{"", exported, unjudged.Stamp} {
		wantChanged(t, r.judge(unjudged, Verdict{By: "bob", Seen: seen}), "ann has judged it right")
	}
	wantChanged(t, r.correct(`{"kg":2}`, "bob", ""), "ann has judged it right")
	equal(t, r.judge(unjudged, Verdict{By: "bob", Seen: r.story("d0").Stamp}), nil)

	judgeValue := func(right bool, by, seen string) error {
		_, err := r.JudgeValue(ctx, batch, ValueVerdict{ValueRef: ValueRef{ID: "d0", Path: "kg"}, Right: right, By: by, Seen: seen})
		return err
	}
	equal(t, judgeValue(true, "ann", ""), nil)
	wantChanged(t, judgeValue(false, "bob", exported), "ann has judged kg right")
	equal(t, judgeValue(false, "bob", r.story("d0").Stamp), nil)

	equal(t, r.correct(`{"kg":2}`, "bob", strings.ToUpper(exported)), nil)
	equal(t, r.correct(`{"kg":3}`, "bob", ""), nil)
	wantChanged(t, r.correct(`{"kg":4}`, "ann", ""), "bob has corrected it")
	equal(t, r.correct(`{"kg":4}`, "ann", r.story("d0").Stamp), nil)
	equal(t, r.correct(`{"kg":5}`, "bob", AnyStamp), nil)
	r.wantRecord("d0", `{"kg":5}`, "bob")
}

func TestAnApprovedRecordHasNoHeldValueUntilAnAuditFaultsIt(t *testing.T) {
	r := newRig(t, `review: ["record.kg == 9"]`)
	r.run(`{"kg":9}`, `{"kg":1}`)
	ctx := t.Context()
	must(r.Certify(ctx, parcels, CertifyOptions{Target: 0.9}))
	answered := must(r.Answer(ctx, r.batch(), r.questions("d0"), Answer{Result: extract.Approved, By: "ann"}))
	must(must(r.OpenRun(ctx, parcels, Replay{})).Continue(ctx, ctx, answered))
	story := r.story("d0")
	equal(t, [][]string{story.Held, r.story("d1").Held}, [][]string{nil, {"kg"}})
	equal(t, must(r.Statement(ctx, parcels)).Approved, 1)

	equal(t, r.judge(story, Verdict{By: "bob", Seen: story.Stamp}), nil)
	equal(t, r.story("d0").Held, []string{"kg"})
}
