package worker

import (
	"context"
	"errors"
	"slices"

	"winnow/internal/jobs"
	"winnow/internal/store"
)

// answerAboutObjects lets a command that has no ledger find out which objects in a bucket it need not download.
func (w *Worker) answerAboutObjects(ctx context.Context, address jobs.Address, request store.ObjectRequest) (store.ObjectAnswer, error) {
	batch, err := w.ledger.EnsureBatch(ctx, address.Task, address.Batch)
	if err != nil {
		return store.ObjectAnswer{}, err
	}
	return w.ledger.AnswerAboutObjects(ctx, batch, request)
}

// AskAboutObjects has a running worker answer a request, in as many messages as it takes. What fits in none is taken to be unknown.
func AskAboutObjects(ctx context.Context, queue *jobs.Queue, address jobs.Address, request store.ObjectRequest) (store.ObjectAnswer, error) {
	answer, err := jobs.Ask[store.ObjectRequest, store.ObjectAnswer](ctx, queue, address, request)
	if !errors.Is(err, jobs.ErrTooLarge) {
		return answer, err
	}
	if len(request.Load)+len(request.Save)+len(request.Compare) == 1 {
		return request.Unknown(), nil
	}
	var first, second store.ObjectRequest
	first.Load, _ = halves(request.Load) // an answer need not be about them all
	first.Save, second.Save = halves(request.Save)
	first.Compare, second.Compare = halves(request.Compare)
	if answer, err = AskAboutObjects(ctx, queue, address, first); err != nil || len(request.Load) > 0 {
		return answer, err
	}
	rest, err := AskAboutObjects(ctx, queue, address, second)
	return store.ObjectAnswer{Latest: slices.Concat(answer.Latest, rest.Latest)}, err
}

func halves[T any](items []T) (first, second []T) { return items[:len(items)/2], items[len(items)/2:] }
