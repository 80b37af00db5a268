package extract

import (
	"cmp"
	"slices"
	"strings"

	"winnow/internal/lists"
	"winnow/internal/task"
)

// A task with readers has each document read several times: by the lead, which is the task's own
// models, by each reader, and by the tie-break model if those differ. Each of them sees the job as
// that of a task with no readers, and so has its own parts, re-asks and limits. vote.go combines their records.

// recordFromReaders returns the End that the readings of the whole document lead to, or else the next step towards it.
func (j *job) recordFromReaders() Step {
	numbers := j.Policy.Readings()
	ends, step := j.advanceReaders(numbers[:1+len(j.Policy.Readers.Models)])
	if step != nil {
		return step
	}
	if len(ends) < len(numbers) && j.readingsDiffer(ends) {
		tieBreak, step := j.advanceReaders(numbers[len(ends):])
		if step != nil {
			return step
		}
		ends = append(ends, tieBreak...)
	}
	return j.vote(ends)
}

// advanceReaders returns how each of some readings has ended, with a record or without, or else the job's next step.
// Unlike the parts of a document, they go to different models, so one that waits holds up no other.
func (j *job) advanceReaders(numbers []int) (ends []End, _ Step) {
	var wait, other Step
	inTurn := j.mayReachLifetimeLimit()
	for _, n := range numbers {
		switch step := j.seenBy(n).recordFromModels().(type) {
		case CallModel:
			step.Concurrent = step.Concurrent || len(numbers) > 1
			return nil, step
		case Wait, Shelve, AwaitCalls:
			wait = sooner(wait, step)
		case End:
			if j.endsAllReadings(step) {
				return nil, step
			}
			ends = append(ends, step)
			continue
		default:
			other = cmp.Or(other, step)
		}
		if inTurn {
			break
		}
	}
	return ends, cmp.Or(other, wait)
}

// mayReachLifetimeLimit reports whether the readings could run out of calls. They then take
// turns, so that which of them goes without does not depend on which reply came first.
func (j *job) mayReachLifetimeLimit() bool {
	limit := j.Policy.Limits.LifetimeCalls
	if limit == 0 {
		return false
	}
	perReading := j.MaxCalls()
	if j.doc.IsSplit() {
		perReading *= j.doc.PartCount() + 1
	}
	return j.history.EarlierCalls+(1+len(j.Policy.Readers.Models))*perReading > limit
}

// endsAllReadings reports whether a person caused the end of a reading, by cancelling the batch or refusing further sends.
func (j *job) endsAllReadings(end End) bool {
	return end.Status == Cancelled || end.Reason == ProviderError && lastOf(j.history.Events, ResendEvent).Result == Denied
}

// seenBy returns the job as one reading of the whole document sees it.
func (j *job) seenBy(n int) *job {
	seen := *j
	seen.Policy, seen.reader = j.Policy.ForReading(n), n
	seen.history.Events = lists.Filter(j.history.Events, func(e Event) bool {
		isVerdict := e.Kind == VerifyEvent || e.Kind == ReviewEvent
		if n == task.LeadReading {
			return !isVerdict || e.Attempt == 0 // a verdict on the combined record must not change the readings behind it
		}
		return !isVerdict && e.Kind != NeighbourEvent
	})
	return &seen
}

// ownHistory returns the history without the attempts of the document's other readers.
func (j *job) ownHistory() History {
	h := j.history
	if j.reader == task.LeadReading && !slices.ContainsFunc(h.Attempts, Attempt.isByReader) {
		return h
	}
	h.Attempts = lists.Filter(h.Attempts, func(a Attempt) bool {
		// If the config has put another model in a reader's place, the earlier replies are not this reader's.
		return a.Reading == j.reader && (!a.isByReader() || strings.HasPrefix(j.Policy.Models[0].Identity, a.ModelIdentity))
	})
	return h
}

func (a Attempt) isByReader() bool { return a.Reading != task.LeadReading }

// label says in a call which reading it belongs to. All the calls of a reader have one purpose, so that
// the figures for re-asks and fallbacks are those of the task's own models.
func (r *reading) label(call *Call) {
	switch call.Reading, call.Part = r.reader, r.part; r.reader {
	case task.LeadReading:
	case task.TieBreakReading:
		call.Purpose = TieBreak
	default:
		call.Purpose = Reader
	}
}

// readingOfCall returns the reading that a call belongs to, if the job has it.
func (j *job) readingOfCall(c Call) (reading, bool) {
	if c.Reading == task.LeadReading {
		return j.readingOf(c.Part)
	}
	if !slices.Contains(j.Policy.Readings(), c.Reading) {
		return reading{}, false
	}
	return j.seenBy(c.Reading).readingOf(c.Part)
}
