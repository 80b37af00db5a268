package extract

import (
	"strings"
	"time"
)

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
	// InterruptionEvent asks a person what to do about a call to the tool Name that may or may not have run.
	InterruptionEvent EventKind = "interruption"
	// ReviewEvent asks a person to approve a record.
	ReviewEvent EventKind = "review"
	// QuestionEvent puts a model's question to a person.
	QuestionEvent EventKind = "question"
	// ResendEvent asks a person whether a document may be sent again, after the wasted calls up to its Attempt.
	ResendEvent EventKind = "resend"

	// CacheEvent is a look in the exact cache. A hit has the record that the model Name gave.
	CacheEvent EventKind = "cache"
	// NeighbourEvent is a look in the semantic cache. A hit also has the similar document as its Input.
	NeighbourEvent EventKind = "neighbour"
	// ExamplesEvent is the choice of a job's examples, from their keys to a JSON list of where they are from.
	ExamplesEvent EventKind = "examples"
	// RecoveryEvent carries a record from a stored reply into a new round, to be checked there.
	RecoveryEvent EventKind = "recovery"
)

// Result is the state of an Event.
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

// Event is a step of a job that is not a call to a model.
type Event struct {
	// N is the event's place among all of its job's, from 1. It is 0 until it is stored.
	N    int
	Kind EventKind
	// Attempt is the N of the attempt whose reply it is about, or 0, and Slot is the index among that reply's tool calls.
	Attempt, Slot int
	Name, Input   string
	// Prompt is what a person is asked, and Schema is what the arguments must fit if the person edits them.
	Prompt, Schema string

	Result Result
	Output string
	// By is the person who answered.
	By string
	// Fallback says that the record in Output came from a fallback model.
	Fallback bool
	// Voting holds the readings behind the record that a cache has given, or that is put to a person.
	Voting *Voting

	Started    time.Time
	Duration   time.Duration
	RetryAfter time.Duration
}

func (e Event) ended() time.Time { return e.Started.Add(e.Duration) }

// personAndReason names the person who answered, and adds their reason if they gave one.
func (e Event) personAndReason() string { return strings.TrimSuffix(e.By+": "+e.Output, ": ") }
