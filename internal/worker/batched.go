package worker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/store"
	"winnow/internal/task"
)

// batchedResult is what became of one request for a provider batch. With neither a response nor a failure, it was not run.
type batchedResult struct {
	key store.AttemptKey
	// response is the provider's result for this request.
	response *llm.HTTPResponse
	// failure, which must hold no secret, is why the request could not be sent or its whole provider batch failed.
	failure *llm.Failure
	// maybeBilled says that a request which was not run may have been billed all the same.
	maybeBilled bool
	// tooLarge says that it was not run because no provider batch can hold it.
	tooLarge bool
}

// batchedCall is a batched attempt on its way from a result to the ledger.
type batchedCall struct {
	job        *store.Job
	task       task.Task
	response   llm.Response
	completion store.Completion
}

// completeBatched bills, assesses and completes some attempts of one task and model. It skips those that are
// complete, so it may be repeated. Their documents are in memory together, so a few hundred are enough.
func (e *executor) completeBatched(ctx context.Context, t *servedTask, m *model, results []batchedResult) error {
	calls, err := e.loadBatched(ctx, t, m, results)
	if err != nil {
		return err
	}
	var assessing, storing errgroup.Group
	for _, c := range calls {
		assessing.Go(func() error {
			if err := e.compute.do(c.assess); err != nil { // it goes live next, where a panic ends the job
				c.completion.Attempt.Outcome, c.completion.Attempt.Error = extract.Outcome(llm.Unknown), "a fault in Winnow: "+err.Error()
			}
			return nil
		})
	}
	_ = assessing.Wait()

	var seen extract.BatchResults
	for _, c := range calls {
		seen.Add(&c.completion.Attempt)
	}
	for _, c := range calls {
		storing.Go(func() error {
			_ = e.compute.do(func() { c.confirm(&seen) })
			if err := e.ledger.CompleteAttempt(ctx, &c.completion); err != nil {
				return err
			}
			if m.client != nil { // the config may no longer have the model
				e.telemetry.Collected(t.config.Name, c.job.Number, m.traced(&c.completion, &c.response))
			}
			return nil
		})
	}
	return storing.Wait()
}

// loadBatched returns the calls that are still running, each with its response and its bill.
func (e *executor) loadBatched(ctx context.Context, t *servedTask, m *model, results []batchedResult) ([]*batchedCall, error) {
	byKey, numbers := make(map[store.AttemptKey]batchedResult, len(results)), map[int64]bool{}
	for _, r := range slices.Backward(results) { // of two results for one request, the first stands
		byKey[r.key] = r
	}
	var (
		calls    []*batchedCall
		requests []store.BatchedRequest
	)
	for request, err := range e.ledger.BatchedRequests(ctx, slices.Collect(maps.Keys(byKey))) {
		if err != nil {
			return nil, err
		}
		requests, numbers[request.Key.Job] = append(requests, request), true
	}
	jobs, err := e.ledger.Jobs(ctx, slices.Sorted(maps.Keys(numbers)))
	if err != nil {
		return nil, err
	}
	prices := map[store.HeadID]*cost.Price{}
	for i := range requests {
		request := &requests[i]
		at, _ := slices.BinarySearchFunc(jobs, request.Key.Job, func(j *store.Job, number int64) int { return cmp.Compare(j.Number, number) })
		c := &batchedCall{job: jobs[at], task: task.Task{Policy: t.config.Policy}}
		if replay := e.models[c.job.ReplayModel]; replay != nil {
			c.task.Policy = c.task.Policy.WithOnlyModel(replay.limits)
		}
		if c.task.Version, err = e.ledger.Version(ctx, c.job.Version); err != nil {
			return nil, err
		}
		if _, known := prices[request.Head]; !known {
			if prices[request.Head], err = e.ledger.PriceOf(ctx, request.Head); err != nil {
				return nil, err
			}
		}
		c.receive(m, request, prices[request.Head], byKey[request.Key])
		if err := m.learn(ctx, e.ledger, m.price.InBatch(), &request.Request, &c.response); err != nil {
			return nil, err
		}
		calls = append(calls, c)
	}
	return calls, nil
}

// receive decodes a result and bills it at the price at which its call was begun.
func (c *batchedCall) receive(m *model, request *store.BatchedRequest, price *cost.Price, result batchedResult) {
	a := &c.completion.Attempt
	if i := slices.IndexFunc(c.job.Attempts, func(a extract.Attempt) bool { return a.N == request.Key.N }); i >= 0 {
		*a = c.job.Attempts[i]
	}
	a.Model, a.Purpose = request.Model, request.Purpose
	c.completion.Key, a.Batched, a.Started, a.Duration = request.Key, true, request.Started, time.Since(request.Started)

	switch {
	case result.response != nil:
		c.response = m.gate.Observe(&request.Request, m.gate.Reclassify(m.client.DecodeResult(request.Request, *result.response)))
	case result.failure != nil:
		c.response.Failure = result.failure
	default:
		c.response.Failure = &llm.Failure{MaybeBilled: result.maybeBilled}
		a.Outcome, a.Error = extract.NotRun, "it was withdrawn, or its provider batch ended, before the model answered"
		if a.Isolated = result.tooLarge; result.tooLarge {
			a.Error = "it is too large for a provider batch"
		}
	}
	a.Reply = c.response.Reply
	c.completion.SetBill(price.Bill(request.InputTokens, c.response), request.Ceiling)
	if a.Outcome != extract.NotRun && a.N != 0 {
		c.response = extract.Reclassify(c.task, extract.CallModel{Call: a.Call}, c.response)
	}
}

func (c *batchedCall) assess() {
	switch a := &c.completion.Attempt; {
	case a.Outcome == extract.NotRun:
	case a.N == 0: // the job is in a later round
		*a = extract.AssessUnwanted(*a, c.response)
	default:
		*a = extract.Assess(c.task, c.job.Document, c.history().Attempts, *a, c.response)
	}
}

func (c *batchedCall) confirm(seen *extract.BatchResults) {
	if a := &c.completion.Attempt; a.N != 0 && a.Outcome != extract.Accepted && a.Outcome != extract.NotRun {
		*a = seen.Confirm(c.task, c.job.Document, c.history(), *a, c.response)
	}
}

func (c *batchedCall) history() extract.History {
	h := c.job.History
	h.Attempts = extract.Restore(c.task, c.job.Document, h.Attempts)
	return h
}
