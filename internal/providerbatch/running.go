package providerbatch

import (
	"cmp"

	"winnow/internal/llm"
)

// Observe takes in what the provider says of the batch.
func (b *Batch) Observe(s llm.BatchStatus, c Conditions) {
	wasCollecting := b.State == Collecting
	b.ProviderID, b.ResultFiles, b.Progress, b.CheckedAt = cmp.Or(b.ProviderID, s.ID), s.Files, TakenOver, c.Now
	b.Answered = min(max(b.Answered, s.Finished), b.Requests)
	switch {
	case s.State.HasEnded():
		b.State = Collecting
	case s.State == llm.BatchCancelling, !b.CancelledAt.IsZero():
		b.State = Cancelling
	default:
		b.State = Running
	}
	b.DueAt = c.Now.Add(c.Poll.after(c.Now.Sub(cmp.Or(b.CancelledAt, b.SubmittedAt))))
	// The failures of a call that is still to follow are not over.
	if follows := wasCollecting && b.State == Collecting || b.State == Running && wantsCancel(b, c); !follows {
		b.succeed()
	}
}

// Cancel notes that the provider was asked to stop.
func (b *Batch) Cancel(c Conditions) {
	b.succeed()
	b.State, b.CancelledAt, b.DueAt = Cancelling, c.Now, c.Now.Add(c.Poll.soon())
}

// Verdict is what becomes of the requests that have no result.
type Verdict int

// The verdicts.
const (
	// Keep leaves them with the batch. If that has ended, they go in another.
	Keep Verdict = iota
	// NotRun books them as free.
	NotRun
	// MaybeRun books them as not run, with an unsure bill.
	MaybeRun
	// AnswerLost books them as calls whose answer never came, of which a document is allowed only so many.
	AnswerLost
)

// Collect takes in the results of a batch that ended as s. The verdict must be carried out before the batch is stored.
func (b *Batch) Collect(s llm.BatchStatus, t Tally, c Conditions) Verdict {
	finished := t.Results
	if c.Terms.CountsOnlyRun {
		finished -= t.NotRun
	}
	missing := t.Unanswered > 0 && (s.State == llm.BatchCompleted || finished < s.Finished)
	if missing && (b.Failures+1 < patience || t.Results == 0) { // a file can come later than the state
		b.Fail(&llm.Failure{Class: llm.Transient}, c)
		b.Error = resultsLate
		if b.Failures >= patience {
			b.Error, b.Stuck, b.Lost = resultsLost, true, true
		}
		return Keep
	}

	b.succeed()
	b.State, b.Answered = State(s.State), t.Results-t.NotRun
	switch {
	case s.State == llm.BatchFailed:
		b.refuseCreated(cmp.Or(s.Failure, t.Refusal, &llm.Failure{Class: llm.Unknown, Message: "it gave no reason"}), c)
	case t.Refusal != nil:
		b.Refuse(t.Refusal, c)
	default:
		b.Refusals = 0
	}
	switch {
	case missing:
		b.Error = cmp.Or(b.Error, resultsMissing(t.Unanswered))
		return AnswerLost
	case s.State == llm.BatchFailed && (t.Results == 0 || c.Terms.KeepsFinished):
		return Keep
	case c.Terms.KeepsFinished:
		return NotRun
	default:
		return MaybeRun
	}
}

// GiveUp ends a batch whose results cannot be had. The requests that it still holds must first be booked as [MaybeRun].
func (b *Batch) GiveUp() {
	if !b.State.HasEnded() {
		b.State, b.Error = Failed, givenUp
	}
	b.Failures, b.Stuck, b.Cleaned = 0, false, b.Abandoned
}

// CleanUp notes that nothing of the batch is left at the provider.
func (b *Batch) CleanUp() { b.Cleaned, b.Failures = true, 0 }

// Fail takes in why a step failed, and puts the next try off.
func (b *Batch) Fail(f *llm.Failure, c Conditions) {
	b.Failures++
	b.DueAt = c.Now.Add(c.Poll.afterFailures(b.Failures, f.RetryAfter))
	switch {
	case b.State.HasEnded(): // its Error says how it ended, which matters more than a file that is left
		// A provider that refused the upload has no file to delete, and may well refuse to be asked.
		b.Cleaned = b.InputFile == "" && b.ProviderID == "" && b.Stuck
	case f.IsNotFound() && b.State != Submitting:
		b.Lost = b.Failures >= patience // a new batch, or a new file, may not be known everywhere yet
		b.Error, b.Stuck = unanswered(f, false), b.Lost
		if b.Lost {
			b.Error = notKnown(f)
		}
	default:
		b.Stuck, b.Lost = b.Failures >= patience && needsPerson(f, b.Failures), false
		b.Error = unanswered(f, b.Stuck)
	}
}

func (b *Batch) succeed() { b.Error, b.Stuck, b.Lost, b.Failures = "", false, false, 0 }

// needsPerson reports whether a failure that has come some times in a row will not pass by itself.
func needsPerson(f *llm.Failure, times int) bool {
	switch f.Class {
	case llm.Transient, llm.RateLimited:
		return false
	case llm.Auth, llm.NoQuota, llm.ModelMissing:
		return true
	default:
		return times > 1
	}
}
