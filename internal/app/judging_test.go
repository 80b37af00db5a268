package app

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

// judge is a person at the queues of values.
type judge struct {
	Judging
	t *testing.T
}

func (r *rig) atValues(name string) judge { return judge{r.NewJudging(r.batch(), name), r.t} }

func (j judge) queues() ValueQueues { return must(j.Queues(j.t.Context())) }

func (j judge) next(queue Queue) *ValueToJudge {
	value, _, err := j.Next(j.t.Context(), j.queues(), queue)
	equal(j.t, err, nil)
	return value
}

func (j judge) finds(queue Queue, right bool) ValueRef {
	v := j.next(queue)
	equal(j.t, j.Judge(j.t.Context(), queue, v.ValueRef, v.Story.Stamp, right), nil)
	return v.ValueRef
}

func (j judge) corrects(queue Queue, typed string) ValueRef {
	v := j.next(queue)
	for range 2 { // as with a double click
		equal(j.t, j.Correct(j.t.Context(), queue, v.ValueRef, v.Story.Stamp, must(v.RecordWith(typed))), nil)
	}
	return v.ValueRef
}

func (j judge) undoes() { must(j.Undo(j.t.Context(), j.queues().Last.Number)) }

func TestVerdictsCountInTheOrderOfTheDraw(t *testing.T) {
	r := newRig(t, "")
	r.run(weights(30)...)
	must(r.Certify(t.Context(), parcels, CertifyOptions{Target: 0.5, Sample: 12}))
	ann, ben := r.atValues("ann"), r.atValues("ben")

	hard := ann.next(SampleQueue).ValueRef
	for range 11 {
		ben.finds(SampleQueue, true)
	}
	sample := ben.queues().Sample
	equal(t, []any{sample.Sampled, sample.Ahead, sample.Reached(), sample.IsCertified()}, []any{0, int64(11), 0.0, false})
	_, left, _ := ben.Next(t.Context(), ben.queues(), SampleQueue)
	equal(t, left, Handout{Others: []string{"ann"}})
	equal(t, ann.next(SampleQueue).ValueRef, hard)
	wantInvalid(t, r.Skip(t.Context(), ann.In(SampleQueue), hard.ID, hard.Path), "cannot be skipped")

	r.letAnnsLeaseLapse()
	equal(t, ben.finds(SampleQueue, false), hard)
	sample = ben.queues().Sample
	equal(t, []any{sample.Sampled, sample.Wrong, sample.Ahead, sample.IsCertified()}, []any{12, 1, int64(0), true})
}

func TestUndoLeavesNoTraceOfAVerdictOrACorrection(t *testing.T) {
	r := newRig(t, "")
	r.run(`{"tag":"x","kg":1.50}`)
	must(r.Certify(t.Context(), parcels, CertifyOptions{Target: 0.5}))
	r.toAudit("ann")
	state := func() []string {
		return r.sql(`
			SELECT (to_jsonb(j) - 'claim')::text || record FROM winnow_private.job j UNION ALL SELECT v::text FROM winnow.field_values v
			UNION ALL SELECT a::text FROM winnow.audits a UNION ALL SELECT c::text FROM winnow.corrections c
			UNION ALL SELECT b::text FROM winnow.batches b UNION ALL SELECT (state, sampled, wrong)::text FROM winnow.certificates`)
	}
	ann, before := r.atValues("ann"), state()

	first := ann.corrects(SampleQueue, "7")
	afterFirst := state()
	ann.finds(SampleQueue, false)
	ann.corrects(WrongQueue, "8")
	equal(t, ann.queues().Wrong, 0)
	equal(t, r.sql(`SELECT is_right::text FROM winnow_private.value_verdict`), []string{"false", "false"})
	equal(t, r.atValues("ben").queues().Last, nil)
	equal(t, must(r.atValues("ben").Undo(t.Context(), ann.queues().Last.Number)), nil)

	last := ann.queues().Last.Number
	ann.undoes()
	equal(t, must(ann.Undo(t.Context(), last)), nil) // sent twice, it undoes one step
	equal(t, ann.queues().Wrong, 1)
	ann.undoes()
	equal(t, state(), afterFirst)
	ann.undoes()
	equal(t, state(), before)
	equal(t, []any{ann.queues().Last == nil, ann.next(SampleQueue).ValueRef}, []any{true, first})
}

func TestUndoDoesNotTouchWhatOthersHaveBuiltOn(t *testing.T) {
	r := newRig(t, "")
	r.run(weights(2)...)
	must(r.Certify(t.Context(), parcels, CertifyOptions{Target: 0.1}))
	ann, ben := r.atValues("ann"), r.atValues("ben")
	corrected, wrong := ann.corrects(HeldQueue, "5"), ann.finds(HeldQueue, false)
	equal(t, ben.corrects(WrongQueue, "6"), wrong)
	must(must(r.Corrector(r.batch())).Correct(t.Context(), Correction{ID: corrected.ID, Record: `{"kg":7}`, By: "ben", Seen: AnyStamp}))

	for range 2 {
		_, err := ann.Undo(t.Context(), ann.queues().Last.Number)
		equal(t, errors.Is(err, ErrChanged), true)
	}
	r.wantRecord(wrong.ID, `{"kg":6}`, "ben")
	r.wantRecord(corrected.ID, `{"kg":7}`, "ben")
	equal(t, ann.queues().Last, nil)
}

func TestACorrectionThatBreaksARuleStoresNoVerdict(t *testing.T) {
	r := newRig(t, "")
	r.configure("{type: number, maximum: 10}", "")
	r.run(`{"kg":1}`)
	must(r.Certify(t.Context(), parcels, CertifyOptions{Target: 0.5}))
	ann := r.atValues("ann")
	v := ann.next(SampleQueue)
	_, err := v.RecordWith("heavy")
	wantInvalid(t, err, "kg")
	for _, typed := range []string{"11", "1.0", ""} {
		wantInvalid(t, ann.Correct(t.Context(), SampleQueue, v.ValueRef, v.Story.Stamp, must(v.RecordWith(typed))), "")
	}
	equal(t, r.sql(`SELECT path FROM winnow_private.value_verdict`), []string{})
}

// The queue does not read the whole batch, as the view does, so it must know each way in which a value comes to be held.
func TestTheQueueHasEveryHeldValue(t *testing.T) {
	r := newRig(t, "")
	ctx := t.Context()
	var replies []string
	for i := range 30 {
		replies = append(replies, fmt.Sprintf(`{"kg":%d,"tag":"t"}`, i))
	}
	r.run(replies...)
	r.sql(`UPDATE winnow_private.job SET finished_at = finished_at - interval '1 hour'`)
	ann := r.atValues("ann")
	check := func(when string) {
		t.Helper()
		listed := []string{}
		for _, item := range ann.queues().held {
			listed = append(listed, item.ID+" "+item.Path)
		}
		held := r.sql(`SELECT id || ' ' || path FROM winnow.field_values WHERE held AND verdict IS NULL`)
		if slices.Sort(listed); len(held) == 0 || !slices.Equal(listed, slices.Sorted(slices.Values(held))) {
			t.Errorf("%s, the queue has %v, and the view %v", when, listed, held)
		}
	}
	certify := func(redraw bool) {
		must(r.Certify(ctx, parcels, CertifyOptions{Target: 0.5, Sample: 8, Redraw: redraw}))
		for ann.next(SampleQueue) != nil {
			ann.finds(SampleQueue, true)
		}
	}
	certify(false)
	equal(t, []any{ann.queues().Held, must(r.HasChangedSinceDraw(ctx, r.batch()))}, []any{int64(0), false})

	undrawn := r.sql(`SELECT id FROM winnow.results WHERE job NOT IN (SELECT job FROM winnow_private.draw) AND id <> 'd0'`)
	equal(t, r.judge(r.story(undrawn[0]), Verdict{By: "ann"}), nil)
	check("after an audit")
	equal(t, must(r.HasChangedSinceDraw(ctx, r.batch())), true)
	r.run(slices.Concat([]string{`{"kg":100}`}, replies[1:], []string{`{"kg":101}`})...)
	check("after a new text and a new document")
	r.run(replies...)
	check("after the old text has come back")
	must(must(r.Corrector(r.batch())).Correct(ctx, Correction{ID: undrawn[1], Record: `{"kg":-1,"tag":"t"}`, By: "ann"}))
	certify(true)
	check("after a correction and a new draw")
}

func TestAValueIsShownInWords(t *testing.T) {
	r := newRig(t, "")
	r.configure("{type: array, title: Parts, items: {type: object, properties: {net_kg: {type: number}, fragile: {type: boolean}}}}", "")
	r.run(`{"kg":[{"net_kg":1.50,"fragile":true}]}`)
	v := must(r.atValues("ann").Value(t.Context(), HeldQueue, ValueRef{ID: "d0", Path: "kg[0].fragile"}))
	equal(t, []string{v.Label, v.Text}, []string{"Parts, row 1, Fragile", "Yes"})
	equal(t, v.Row, []ShownValue{{"Net kg", "1.50", false}, {"Fragile", "Yes", true}})
	for _, typed := range []string{"no", "false"} {
		equal(t, must(v.RecordWith(typed)), `{"kg":[{"net_kg":1.50,"fragile":false}]}`)
	}
}
