package extract

import (
	"cmp"
	"slices"

	"winnow/internal/lists"
)

// A reading is the attempts that give one record: for a whole document, for one part of
// a long one, or to settle what the parts dispute. Every reading follows the same rules,
// which are in [reading.next], and has at most one attempt awaited.
type reading struct {
	// job is the job as this reading sees it: the version to ask under, the text to
	// show, and only the history that concerns this reading.
	job
	// part is the [Call.Part] of its attempts.
	part int
	// adapt turns a step of the reading into a step of the whole job.
	adapt func(Step) Step

	// The fields below are worked out by next.

	// attempts are those of the history, after [withObjections].
	attempts []Attempt
	// message is the document as the model sees it.
	message     string
	toolReplies []toolReply
}

// next decides the reading's own next step. lifetimeCalls is [History.lifetimeCalls] of the whole job.
func (r *reading) next(lifetimeCalls int) Step {
	// A record that has been paid for is kept, whatever has happened to the batch since.
	r.attempts = withObjections(r.history)
	if end, ok := firstAccepted(r.attempts); ok {
		return end
	}
	if slices.ContainsFunc(r.attempts, Attempt.isAwaited) {
		return AwaitCalls{}
	}

	var err error
	if r.message, err = r.Version.Render(r.doc); err != nil {
		return Reject(Unreadable, err.Error())
	}
	r.toolReplies = r.readToolReplies()
	stages := r.stages()

	if why := cmp.Or(allGaveUp(stages), r.overLimit(lifetimeCalls), crashesWorkers(r.attempts)); why != nil {
		return r.reject(*why)
	}
	if step := r.now.halt(); step != nil {
		return step
	}
	if step := r.nextToolStep(); step != nil {
		return step
	}
	return r.route(stages)
}

// firstAccepted returns the record of the first attempt that was accepted.
func firstAccepted(attempts []Attempt) (End, bool) {
	i := slices.IndexFunc(attempts, func(a Attempt) bool { return a.Outcome == Accepted })
	if i < 0 {
		return End{}, false
	}
	a := attempts[i]
	end := success(a.ParsedReply)
	end.Model, end.Fallback, end.attempt = a.Model, a.Stage > 0, a.N
	return end, true
}

// isFailing reports whether the reading's last call to have ended was live, and failed at the model's endpoint.
// A reading that has since gone to a provider batch is not failing, or the others would wait for hours.
func (r *reading) isFailing() bool {
	last := lastOrZero(lists.Filter(r.attempts, func(a Attempt) bool { return !a.isRunningLive() && a.Purpose != HealthCheck }))
	return !last.Batched && (last.Outcome.countsInBackoff() || last.Outcome == Unconfirmed)
}
