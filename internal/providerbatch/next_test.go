package providerbatch

import (
	"math"
	"strings"
	"testing"
	"time"

	"winnow/internal/llm"
)

var start = time.Date(2026, 12, 1, 20, 0, 0, 0, time.UTC)

func at(after time.Duration) Conditions {
	return Conditions{Now: start.Add(after), Poll: DefaultPoll, Terms: llm.BatchTerms{MaxRequests: 50_000, Named: true, KeepsFinished: true}}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func submitted() *Batch {
	b := &Batch{Token: "t", State: Preparing, Requests: 10, InputTokens: 1000}
	b.Upload("file")
	b.Submit(0, at(0))
	return b
}

func running() *Batch {
	b := submitted()
	b.Observe(llm.BatchStatus{ID: "b1", State: llm.BatchRunning}, at(0))
	return b
}

func TestWhatEachDemandDoesToARunningBatch(t *testing.T) {
	for _, c := range []struct {
		demand        Demand
		keepsFinished bool
		want          Step
	}{{Proceed, true, Wait}, {SendNothing, true, Wait}, {Pause, true, Cancel}, {Pause, false, Wait}, {Stop, false, Cancel}} {
		now := at(time.Second)
		now.Demand, now.Terms.KeepsFinished = c.demand, c.keepsFinished
		equal(t, "the step", Next(running(), now), c.want)
	}
}

func TestABatchIsNotCancelledForItsDeadlineWhileLiveCallsFail(t *testing.T) {
	b, now := running(), at(0)
	b.CancelAt, now.LiveIsDown = start, true
	equal(t, "at cancel_at", Next(b, now), Wait)
	b.LiveAt = start
	equal(t, "at live_at", Next(b, now), MarkOverdue)
	b.Overdue, now.LiveIsDown = true, false
	equal(t, "once the model is back", Next(b, now), Cancel)
}

func TestQuestionsComeSoonAtFirstAndObeyRetryAfter(t *testing.T) {
	b := running()
	equal(t, "the first wait", b.DueAt.Sub(start), 5*time.Second)
	b.Observe(llm.BatchStatus{State: llm.BatchRunning}, at(time.Hour))
	equal(t, "a later one", b.DueAt.Sub(start), time.Hour+time.Minute)

	b.CancelAt = start
	b.Fail(&llm.Failure{Class: llm.RateLimited, RetryAfter: 10 * time.Minute}, at(2*time.Hour))
	equal(t, "before the time that was asked for", Next(b, at(2*time.Hour+9*time.Minute)), Wait)
	equal(t, "after it", Next(b, at(2*time.Hour+10*time.Minute)), Cancel)
	equal(t, "the longest backoff", DefaultPoll.afterFailures(math.MaxInt, 0), 5*time.Minute)
}

func TestJobsGoLiveOnlyAfterALastLook(t *testing.T) {
	morning := at(10 * time.Hour)
	for state, want := range map[llm.BatchState]Step{llm.BatchCompleted: Collect, llm.BatchRunning: MarkOverdue} {
		b := running()
		b.LiveAt, b.DueAt = start.Add(time.Hour), morning.Now.Add(time.Minute)
		equal(t, "the first step", Next(b, morning), Check)
		b.Observe(llm.BatchStatus{State: state}, morning)
		equal(t, "the second", Next(b, morning), want)
	}

	b := running()
	b.LiveAt = start.Add(time.Hour)
	for _, want := range []Step{Wait, Wait, MarkOverdue} {
		b.Fail(&llm.Failure{Class: llm.Transient}, morning)
		equal(t, "while the provider is silent", Next(b, morning), want)
	}
}

func TestAbsenceCountsOnlyLongAfterCreateAndWithTheSameKey(t *testing.T) {
	b := submitted()
	b.Progress = TakenOver
	b.Search(start.Add(21*time.Minute), nil, at(time.Hour))
	equal(t, "after a listing that began too early", b.State, Submitting)

	impatient := at(21 * time.Minute)
	impatient.Poll = Poll(time.Second)
	b.Search(impatient.Now, nil, impatient)
	equal(t, "with a short poll", b.State, Submitting)

	other := at(time.Hour)
	other.KeyCheck = "other"
	b.Search(other.Now, nil, other)
	equal(t, "with another key", b.State == Submitting && b.Stuck, true)

	b.Search(start.Add(22*time.Minute), nil, at(time.Hour))
	equal(t, "in the end", b.State, Failed)
}

func TestABatchThatTheProviderHasLostWaitsForAPerson(t *testing.T) {
	b, now := running(), at(time.Hour)
	for range patience {
		equal(t, "whether it is lost yet", b.Lost, false)
		b.Fail(llm.HTTPFailure(llm.Unknown, 404, "No batch found"), now)
	}
	equal(t, "its error names the way out", b.Stuck && strings.Contains(b.Error, "`winnow cancel`"), true)
	equal(t, "the step", Next(b, at(2*time.Hour)), Check)
	now.Demand = Stop
	equal(t, "the step once it is cancelled", Next(b, now), GiveUp)
}

func TestMissingResultsAreNeverFree(t *testing.T) {
	for name, c := range map[string]struct {
		status llm.BatchStatus
		tally  Tally
		want   Verdict
	}{
		"some lines":                 {llm.BatchStatus{State: llm.BatchCompleted}, Tally{Results: 8, Unanswered: 2}, AnswerLost},
		"the whole file":             {llm.BatchStatus{State: llm.BatchCompleted}, Tally{Unanswered: 10}, Keep},
		"some that were counted":     {llm.BatchStatus{State: llm.BatchCancelled, Finished: 5}, Tally{Results: 3, Unanswered: 7}, AnswerLost},
		"all of those, when expired": {llm.BatchStatus{State: llm.BatchExpired, Finished: 5}, Tally{Unanswered: 10}, Keep},
	} {
		b := running()
		b.Observe(c.status, at(time.Hour))
		for _, want := range []Verdict{Keep, Keep, c.want} {
			b.Observe(c.status, at(time.Hour))
			equal(t, name, b.Collect(c.status, c.tally, at(time.Hour)), want)
		}
		equal(t, name+" needs a person", b.Stuck && b.State == Collecting, c.want == Keep)
	}
}

func TestResultsThatWereNotRunDoNotHideAFinishedOneThatIsMissing(t *testing.T) {
	c, status := at(time.Hour), llm.BatchStatus{State: llm.BatchCancelled, Finished: 3}
	c.Terms.KeepsFinished, c.Terms.CountsOnlyRun = true, true
	for notRun, wants := range map[int][]Verdict{7: {Keep, Keep, AnswerLost}, 6: {NotRun}} {
		b := running()
		for _, want := range wants {
			b.Observe(status, c)
			equal(t, "the verdict", b.Collect(status, Tally{Results: 9, NotRun: notRun, Unanswered: 1}, c), want)
		}
	}
}

func TestIdsOfOtherBatchesAreNotOurs(t *testing.T) {
	b := &Batch{Token: "winnow-abc"}
	job, n, ours := b.ParseRequestID(b.RequestID(math.MaxInt64, 7))
	equal(t, "our own id", ours && job == math.MaxInt64 && n == 7, true)
	for _, id := range []string{"", "5-1", "winnow-abd-5-1", "winnow-abc-05-1", "winnow-abc-5-1-", "winnow-abc-5-99999999999"} {
		_, _, ours := b.ParseRequestID(id)
		equal(t, id, ours, false)
	}
}
