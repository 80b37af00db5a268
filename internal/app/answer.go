package app

import (
	"context"
	"fmt"

	"winnow/internal/extract"
)

// Questions lists what a batch's documents wait for, oldest first: all of them, or those
// with some ids, each of which must be waiting. A limit of 0 is none.
func (p *Project) Questions(ctx context.Context, batch BatchSummary, ids []string, limit int) ([]Question, error) {
	questions, err := p.ledger.Questions(ctx, batch.ID, ids, limit)
	if err != nil {
		return nil, err
	}
	waits := map[string]bool{}
	for _, q := range questions {
		waits[q.Key.ID] = true
	}
	for _, id := range ids {
		if !waits[id] {
			return nil, notFoundf("%s has no waiting document with the id %q", AddressOf(batch), id)
		}
	}
	return questions, nil
}

// Answer is what a person says to a [Question].
type Answer struct {
	Result extract.Result
	// Text is the edit, the reply, or the reason for refusing.
	Text string
	By   string
}

// Answer gives one answer to some questions, which makes their jobs due. It answers none unless the answer
// suits them all, and returns those that it has answered. [Run.Continue] or any worker then goes on with them.
func (p *Project) Answer(ctx context.Context, batch BatchSummary, questions []Question, answer Answer) (answered []Question, err error) {
	answered = make([]Question, len(questions))
	for i, q := range questions {
		if q.Event, err = q.Answered(answer.Result, answer.Text, answer.By); err != nil {
			return nil, Invalidf("%s: %w", q.Key.ID, err)
		}
		answered[i] = q
	}
	for i, q := range answered {
		if err := p.storeAnswer(ctx, batch, q, answer); err != nil {
			return answered[:i], err
		}
	}
	return answered, nil
}

func (p *Project) storeAnswer(ctx context.Context, batch BatchSummary, q Question, answer Answer) error {
	if q.Kind == extract.ReviewEvent && answer.Result == extract.Edited { // the record is then the person's, not the model's
		corrector, err := p.Corrector(batch)
		if err == nil {
			_, err = corrector.Correct(ctx, Correction{ID: q.Key.ID, Record: answer.Text, By: answer.By})
		}
		return err
	}
	if err := p.ledger.AnswerQuestion(ctx, q); err != nil {
		return fmt.Errorf("%s: %w", q.Key.ID, err)
	}
	return nil
}

// Continue works on the batch's jobs that are due, and sums up those whose questions were answered.
func (r *Run) Continue(stop, abort context.Context, answered []Question) (RunSummary, error) {
	stop, list, release, err := r.begin(stop, "answer")
	if err != nil {
		return RunSummary{}, err
	}
	defer release()
	for _, q := range answered {
		if err := list.entries.add(entry{Key: q.Key}); err != nil {
			return RunSummary{}, err
		}
	}
	list.complete.Store(true)
	queued, err := r.queued(stop, list.batch)
	if err != nil {
		return RunSummary{}, err
	}
	return r.finishDue(stop, abort, list, queued)
}
