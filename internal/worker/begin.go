package worker

import (
	"errors"
	"time"

	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/ratelimit"
	"winnow/internal/store"
)

// begin waits until the call may start, and stores its attempt as running.
func (j *job) begin(c *call) (begun bool, err error) {
	defer func() {
		if !begun {
			c.leave()
		}
	}()
	switch err := j.admit(c); {
	case errors.Is(err, ratelimit.ErrDown):
		return false, nil
	case err != nil:
		return false, errStopping
	case j.failing.Load(): // it happened during the wait, so this call may no longer be needed
		return false, nil
	}

	if c.model.limits.Batches || c.step.Rival != 0 {
		if needless, err := j.isNeedlessLive(c); needless || err != nil {
			return false, err
		}
	}
	if err := j.book(c, c.permit.Dialect); err != nil {
		return false, j.notBooked(c, err)
	}
	return true, nil
}

// notBooked deals with the ledger's reason for refusing a call. It returns nil if the job is to decide again.
func (j *job) notBooked(c *call, err error) error {
	c.leave() // other jobs can use the model meanwhile
	switch {
	case errors.Is(err, store.ErrParked):
		j.batch.ledgerState.CompareAndSwap(store.Active, callRefused)
		return nil
	case errors.Is(err, store.ErrBudgetReserved):
		sleep(j.exec.stages.fetching, pollEvery, j.batch.budgetFreed)
		return nil
	case errors.Is(err, store.ErrBudgetHeld):
		return j.waitLong(store.Wait{Ceiling: c.booking.Ceiling, Live: !c.step.Batched}, c.step.Model)
	default:
		return err
	}
}

// admit waits for the quarantine and for the model's gate. The gate may ask for a health check in the place of the document.
func (j *job) admit(c *call) (err error) {
	if c.leaveQuarantine, err = j.exec.quarantine.enter(j.exec.stages.fetching, c.step.Quarantine); err != nil {
		return err
	}
	arrived := time.Now()
	c.model, c.inputTokens = j.exec.models[c.step.Model], c.step.InputTokens()
	if c.permit, err = c.model.gate.Acquire(j.exec.stages.fetching, gateCall(&c.step, c.inputTokens)); err != nil {
		return err
	}
	j.exec.telemetry.LimiterWait(c.step.Model, time.Since(arrived))

	if check := c.permit.Check; check != ratelimit.NoCheck && c.step.Purpose != extract.Embed {
		c.step = c.step.HealthCheck(check == ratelimit.PlainCheck)
		c.inputTokens = c.step.InputTokens()
	}
	return nil
}

func gateCall(step *extract.CallModel, inputTokens int) ratelimit.Call {
	return ratelimit.Call{
		InputTokens:     inputTokens,
		MaxOutputTokens: step.Cap,
		Shape:           step.SchemaKey(),
		HasTools:        step.HasTools(),
		FailingSince:    step.FailingSince,
		UnconfirmedAt:   step.UnconfirmedAt,
	}
}

// book builds the request, and stores its attempt with its worst case reserved from the budget.
func (j *job) book(c *call, dialect llm.Dialect) (err error) {
	ctx, ledger := j.exec.stages.writing, j.exec.ledger
	c.request = c.step.Request(dialect)
	c.inputTokens += c.request.EstimateFraming(c.step.SchemaTokens())
	if c.booking, err = c.model.booking(ctx, ledger, j.task.Version.ID, &c.step, &c.request, c.inputTokens); err != nil {
		return err
	}
	c.booking.Endpoint, c.booking.Whole = c.model.key, &c.request
	key, err := ledger.BeginAttempt(ctx, j.stored, &c.booking)
	c.completion.Key, c.completion.Bill = key, c.booking.IfLost
	c.completion.Attempt = extract.Attempt{
		Call: c.step.Call, N: key.N, ModelIdentity: c.model.identity, Mode: c.booking.Mode, Started: time.Now(), Outcome: extract.Running,
	}
	return err
}
