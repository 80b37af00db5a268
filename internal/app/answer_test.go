package app

import (
	"errors"
	"testing"

	"winnow/internal/extract"
)

const reviewAll = `review: [{when: "true", message: Have a look.}]`

func (r *rig) questions(ids ...string) []Question {
	return must(r.Questions(r.t.Context(), r.batch(), ids, 0))
}

func TestAnswer(t *testing.T) {
	r := newRig(t, reviewAll)
	equal(t, r.run(`{"kg":1}`, `{"kg":2}`, `{"kg":3}`).Waiting, 3)
	equal(t, r.run(`{"kg":1}`, `{"kg":2}`, `{"kg":3}`).EndedBefore, 0)
	answer := func(questions []Question, result extract.Result, text string) ([]Question, error) {
		return r.Answer(t.Context(), r.batch(), questions, Answer{Result: result, Text: text, By: "ann"})
	}

	_, err := answer(r.questions("d0"), extract.Edited, `{"kg":"ten"}`)
	wantInvalid(t, err, "d0: ")
	must(answer(r.questions("d0"), extract.Edited, `{"kg":10}`))
	r.wantRecord("d0", `{"kg":10}`, "ann")
	_, err = r.Questions(t.Context(), r.batch(), []string{"d0"}, 0)
	wantInvalid(t, err, "no waiting document")

	rest := r.questions()
	answered := must(answer(rest, extract.Approved, ""))
	if _, err := answer(rest, extract.Denied, ""); !errors.Is(err, ErrChanged) {
		t.Errorf("a second answer: %v", err)
	}
	summary := must(must(r.OpenRun(t.Context(), parcels, Replay{})).Continue(t.Context(), t.Context(), answered))
	equal(t, summary.Succeeded, 2)
	equal(t, r.calls.Load(), 3)
}

func TestTheBackgroundFinishesEveryAnswerWithOneWorkerAtATime(t *testing.T) {
	r := newRig(t, reviewAll)
	r.run(`{"kg":1}`, `{"kg":2}`, `{"kg":3}`, `{"kg":4}`)
	background := r.NewBackground(t.Context(), t.Context())
	for _, q := range r.questions() {
		must(r.Answer(t.Context(), r.batch(), []Question{q}, Answer{Result: extract.Approved, By: "ann"}))
		background.Continue(parcels)
		if leases := must(r.ledger.Leases(t.Context())); len(leases) > 1 {
			t.Errorf("%d workers are running", len(leases))
		}
	}
	background.running.Wait()
	equal(t, r.batch().Succeeded, 4)
}
