package extract

import (
	"encoding/json"
	"slices"
	"strings"

	"winnow/internal/lists"
)

// History is all that has happened to a job, oldest first.
// A job starts a new round each time that it is replayed or run again.
type History struct {
	// Attempts and Events are those of the job's current round, in the order of their N.
	Attempts []Attempt
	Events   []Event
	// EarlierCalls and EarlierWasted count the answered and the wasted calls of the rounds before, and EarlierEvents lists their events.
	EarlierCalls, EarlierWasted int
	EarlierEvents               []Event
	// Record is nil unless the round has ended with one.
	Record json.RawMessage
}

// With returns a copy of the history in which an attempt replaces the one with the same N, or is added.
func (h History) With(a Attempt) History {
	h.Attempts = slices.Clone(h.Attempts)
	i, found := slices.BinarySearchFunc(h.Attempts, a.N, func(other Attempt, n int) int { return other.N - n })
	if found {
		h.Attempts[i] = a
	} else {
		h.Attempts = slices.Insert(h.Attempts, i, a)
	}
	return h
}

// DecidingModels returns the identities of the lead's models that a job's outcome came from, by stage. They are the
// configured ones, unless the config has changed since another model gave a reply that decided the job.
func (h History) DecidingModels(configured []string) []string {
	answers := lists.Filter(h.Attempts, func(a Attempt) bool {
		return a.Outcome.Answered() && a.Purpose != Embed && a.Purpose != HealthCheck && !a.isByReader()
	})
	deciding := lists.Filter(answers, func(a Attempt) bool { return a.Outcome == Accepted && !a.sentBack })
	if len(deciding) == 0 && len(answers) > 0 {
		deciding = answers[len(answers)-1:]
	}
	models := slices.Clone(configured)
	for _, a := range deciding {
		if !slices.ContainsFunc(configured, func(identity string) bool { return strings.HasPrefix(identity, a.ModelIdentity) }) {
			models[min(a.Stage, len(models)-1)] = a.ModelIdentity
		}
	}
	return models
}

// lifetimeCalls counts the answered attempts of all rounds and readings. It counts
// the awaited ones too, so that attempts in flight together cannot pass a limit.
func (h History) lifetimeCalls() int {
	n := h.EarlierCalls
	for _, a := range h.Attempts {
		if a.Outcome.Answered() || a.isAwaited() {
			n++
		}
	}
	return n
}

func (h History) ofPart(part int) []Attempt {
	return lists.Filter(h.Attempts, func(a Attempt) bool { return a.Part == part })
}

func (h History) byPart() map[int][]Attempt {
	byPart := map[int][]Attempt{}
	for _, a := range h.Attempts {
		byPart[a.Part] = append(byPart[a.Part], a)
	}
	return byPart
}

// lastOrZero returns the last item, or the zero value if there is none.
func lastOrZero[T any](items []T) (last T) {
	if len(items) > 0 {
		last = items[len(items)-1]
	}
	return last
}

// lastOf returns the latest event of a kind, or the zero Event.
func lastOf(events []Event, kind EventKind) Event {
	for _, e := range slices.Backward(events) {
		if e.Kind == kind {
			return e
		}
	}
	return Event{}
}

// countOf counts the events that have one of the results.
func countOf(events []Event, results ...Result) int {
	return lists.Count(events, func(e Event) bool { return slices.Contains(results, e.Result) })
}
