package worker

import (
	"errors"
	"math/rand/v2"
	"time"

	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/ratelimit"
	"winnow/internal/store"
	"winnow/internal/telemetry"
)

// ask makes one call, or returns nil without one when the job must decide again.
func (j *job) ask(ask extract.CallModel) error {
	if err := j.record(nil); err != nil {
		return err
	}
	leave, err := j.ward.enter(j.stages.fetching, ask.Quarantine)
	if err != nil {
		return errStopping
	}
	defer leave()

	m := j.models[ask.Model]
	arrived, inputTokens := time.Now(), ask.InputTokens()
	permit, err := m.gate.Acquire(j.stages.fetching, ratelimit.Call{
		InputTokens:     inputTokens,
		MaxOutputTokens: ask.Cap,
		Shape:           ask.SchemaKey(),
		HasTools:        ask.HasTools(),
		FailingSince:    ask.FailingSince,
		DoubtedAt:       ask.UnconfirmedAt,
	})
	if errors.Is(err, ratelimit.ErrDown) {
		return nil
	} else if err != nil {
		return errStopping
	}
	defer permit.Cancel()
	j.Telemetry.LimiterWait(ask.Model, time.Since(arrived))

	if permit.Check != ratelimit.NoCheck && ask.Purpose != extract.Embed {
		ask = ask.HealthCheck(permit.Check == ratelimit.PlainCheck)
		inputTokens = ask.InputTokens()
	}
	request := ask.Request(permit.Dialect)
	attempt := extract.Attempt{Call: ask.Call, ModelIdentity: m.identity, Mode: request.Dialect.Mode, Started: time.Now()}
	inputTokens += request.EstimateFraming()
	ceiling := m.ceiling(request)

	call := store.Request{Attempt: attempt, Tail: ask.Tail, IfLost: m.price.Unanswered(inputTokens), Ceiling: ceiling}
	switch err := j.begin(m, ask, request, call); {
	case errors.Is(err, store.ErrParked):
		j.state.CompareAndSwap(store.Active, refused)
		return nil
	case errors.Is(err, store.ErrBudgetReserved):
		permit.Cancel() // other batches can use the model meanwhile
		sleep(j.stages.fetching, lookEvery, j.budgetFreed)
		return nil
	case errors.Is(err, store.ErrClaimLost):
		return errors.Join(err, j.record(&store.Release{})) // in case the claim is ours and only the attempt is not
	case err != nil:
		return err
	}

	attempt.N, attempt.Started = j.stored.Calls(), time.Now()
	response := m.call(j.stages.calling, request)
	attempt.Duration = time.Since(attempt.Started)
	attempt.Outcome, attempt.Reply = extract.Interrupted, response.Reply
	if response.Failure != nil && j.stages.calling.Err() != nil {
		j.watch.Called(telemetry.Call{Attempt: attempt, Bill: m.price.Unanswered(inputTokens), Provider: m.client.Provider.Name(), Host: m.host, Model: m.remoteName})
		return errStopping // the attempt is marked as interrupted when the worker leaves
	}

	bill := m.price.Bill(inputTokens, response)
	if attempt.Billed, attempt.MaxCost = bill.Usage.Input > 0, bill.Cost; bill.Unsure {
		attempt.MaxCost = ceiling
	}
	// Should reading the reply panic, the reply and its cost are stored all the same.
	j.unsaved = &store.Answer{Attempt: attempt, Bill: bill}
	attempt = j.assess(permit, attempt, extract.Reclassify(j.task, ask, response))
	j.unsaved.Attempt, j.history.Attempts, j.random = attempt, append(j.history.Attempts, attempt), rand.Float64()
	j.watch.Called(telemetry.Call{Attempt: attempt, Bill: bill, Provider: m.client.Provider.Name(), Host: m.host, Model: m.remoteName, FinishReason: response.FinishReason})
	return nil
}

// assess ends a call at the model's gate, and completes its attempt.
func (j *job) assess(permit *ratelimit.Permit, attempt extract.Attempt, response llm.Response) extract.Attempt {
	if attempt.Purpose == extract.HealthCheck {
		return extract.AssessHealthCheck(attempt, permit.FinishCheck(response))
	}
	attempt.Isolated = permit.Finish(response)
	var suspect bool
	j.readers.do(func() {
		attempt = extract.Assess(j.task, j.stored.Document, j.history.Attempts, attempt, response)
		suspect = attempt.Outcome != extract.Accepted && extract.NeedsConfirmation(j.task, j.stored.Document, j.history, attempt, response, j.conditions())
	})
	if !suspect {
		return attempt
	}

	defer j.makeRoom()() // it is the next documents that will tell
	if attempt.Isolated = permit.Confirm(j.stages.calling, response); !attempt.Isolated {
		return attempt.AsUnconfirmed(response)
	}
	return attempt
}

func (j *job) begin(m *model, ask extract.CallModel, request llm.Request, call store.Request) (err error) {
	if call.Head, err = m.head(j.stages.writing, j.ledger, j.task.Version.ID, ask, request); err != nil {
		return err
	}
	return j.ledger.Begin(j.stages.writing, j.stored, call)
}
