package extract

import (
	"encoding/json"
	"slices"
	"time"

	"winnow/internal/task"
)

// History is all that has happened to a job, oldest first.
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

// lifetimeCalls counts the answered attempts of all rounds and readings. It counts
// the running ones too, so that attempts in flight together cannot pass a limit.
func (h History) lifetimeCalls() int {
	n := h.EarlierCalls
	for _, a := range h.Attempts {
		if a.Outcome.Answered() || a.isRunning() {
			n++
		}
	}
	return n
}

// EventKind says what an Event is about, and so what its Name, Input and Output hold.
type EventKind string

// The kinds of event.
const (
	// ToolEvent is a call to the tool Name, from arguments to a result.
	ToolEvent EventKind = "tool"
	// VerifyEvent is a call to the checker, from a record to a list of problems.
	VerifyEvent EventKind = "verify"

	// ApprovalEvent asks a person whether the tool Name may run with some arguments.
	ApprovalEvent EventKind = "approval"
	// InterruptionEvent asks a person what to do about such a call that may or may not have run.
	InterruptionEvent EventKind = "interruption"
	// ReviewEvent asks a person whether a record may stand.
	ReviewEvent EventKind = "review"
	// QuestionEvent puts a model's question to a person.
	QuestionEvent EventKind = "question"
	// ResendEvent asks a person whether a document may be sent again, after wasted sends up to its Attempt.
	ResendEvent EventKind = "resend"

	// CacheEvent is a look in the exact cache. A hit has the record that the model Name gave.
	CacheEvent EventKind = "cache"
	// NeighbourEvent is a look in the semantic cache. A hit also has the similar document as its Input.
	NeighbourEvent EventKind = "neighbour"
	// RecoveryEvent carries a record from a stored reply into a new round, to be checked there.
	RecoveryEvent EventKind = "recovery"
)

// Result is how an Event stands.
type Result string

// The results of a call to a tool or the checker.
const (
	InFlight Result = "running"
	// Lost is a call whose worker stopped before the answer was stored.
	Lost Result = "interrupted"
	Good Result = "ok"
	// Objected is a tool's own error, or the checker's objections.
	Objected Result = "error"
	// Failed is a call with no usable answer, and Unsent one that provably never arrived.
	Failed Result = "failed"
	Unsent Result = "unsent"
)

// The results of a question to a person.
const (
	Unanswered Result = "waiting"
	Approved   Result = "approved"
	Edited     Result = "edited"
	Denied     Result = "refused"
	Replied    Result = "replied"
)

// The results of a look in a cache.
const (
	Hit      Result = "hit"
	Miss     Result = "miss"
	Bypassed Result = "bypassed"
)

// Event is a step of a job that is not a request to a model.
type Event struct {
	// N is the event's place among all of its job's, from 1. It is 0 until it is stored.
	N    int
	Kind EventKind
	// Attempt is the N of the attempt whose reply it is about, or 0, and Slot counts that reply's tool calls.
	Attempt, Slot int
	Name, Input   string
	// Prompt is what a person is asked, and Schema what arguments that they edit must fit.
	Prompt, Schema string

	Result Result
	Output string
	// By is the person who answered.
	By string
	// Fallback says that the record in Output came from a fallback model.
	Fallback bool

	Started    time.Time
	Duration   time.Duration
	RetryAfter time.Duration
}

func (e Event) ended() time.Time { return e.Started.Add(e.Duration) }

// filter returns the events that keep wants.
func filter(events []Event, keep func(Event) bool) []Event {
	return slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return !keep(e) })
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

func countOf(events []Event, results ...Result) int {
	return len(filter(events, func(e Event) bool { return slices.Contains(results, e.Result) }))
}

// invoke sends a call to a service once that is up, and once the backoff after its earlier tries is over.
func (c Conditions) invoke(service string, call Event, tries []Event, backoff task.Backoff) Step {
	if c.Unavailable[service] {
		return Wait{Blocking: true}
	}
	var at time.Time
	if failures := countOf(tries, Failed, Unsent); failures > 0 {
		last := tries[len(tries)-1]
		at = last.ended().Add(max(backoff.Delay(failures, c.Random), last.RetryAfter))
	}
	return c.notBefore(at, CallTool{call})
}
