package extract

import (
	"time"

	"github.com/shopspring/decimal"

	"winnow/internal/llm"
	"winnow/internal/task"
)

// Purpose says why a call was made.
type Purpose string

// The purposes of a job's calls. A call that is sent again after a failure keeps its purpose.
const (
	First    Purpose = "first"
	Reask    Purpose = "reask"
	Fallback Purpose = "fallback"
	// TieBreak is the first call about what the parts of a document dispute.
	TieBreak Purpose = "settle"
	// AfterTools is a call that brings a model the results of its tool calls.
	AfterTools Purpose = "tool"
	// Embed asks for a document's embedding, for the semantic cache.
	Embed Purpose = "embed"
	// HealthCheck is a request with no document, which shows whether the endpoint is in order.
	HealthCheck Purpose = "check"
)

// Outcome is how an attempt ended: one of the values below, or a [llm.Class].
type Outcome string

// The outcomes of answered calls, and of calls with no known end.
const (
	Accepted   Outcome = "accepted"
	Syntax     Outcome = "syntax"
	Schema     Outcome = "schema"
	BrokenRule Outcome = "rule"
	Ungrounded Outcome = "ungrounded"
	Truncated  Outcome = "truncated"
	Declined   Outcome = "declined"
	Refusal    Outcome = "refused"
	ToolCall   Outcome = "tool_call"
	Embedded   Outcome = "embedded"

	// Healthy is a check that passed.
	Healthy Outcome = "checked"
	// Unconfirmed is a response that blamed the document while the endpoint was in doubt.
	Unconfirmed Outcome = "unconfirmed"

	Running     Outcome = "running"
	Interrupted Outcome = "interrupted"
)

// Answered reports whether the model replied, well or badly.
func (o Outcome) Answered() bool { return o == Refusal || o == ToolCall || o.wasRead() }

func (o Outcome) wasRead() bool {
	switch o {
	case Accepted, Syntax, Schema, BrokenRule, Ungrounded, Truncated, Declined:
		return true
	default:
		return false
	}
}

// usesATry reports whether a failure counts in the backoff. The others are
// rate limits and faults of configuration, which the model's gate waits out.
func (o Outcome) usesATry() bool {
	return o.is(llm.Transient) || o.is(llm.Unknown) || o.is(llm.BadRequest)
}

func (o Outcome) is(class llm.Class) bool { return o == Outcome(class) }

// Call is what was decided about a request before it was sent.
type Call struct {
	// Part is 0 for a document that is not split. Otherwise it counts from 1, or is [TieBreakPart].
	Part int
	// Stage is the index in [task.Policy.Models], or -1 for a call to none of them.
	Stage   int
	Model   string
	Purpose Purpose
	// Cap is the most output tokens that the model was allowed.
	Cap int
	// OmitsDocument says that the document was left out.
	OmitsDocument bool
}

// Attempt is one request to a model and what came of it.
type Attempt struct {
	Call
	// N is the attempt's place among all of its job's, from 1.
	N int
	// ModelIdentity says what the model was when it was asked. It may be the start of an identity, or empty.
	ModelIdentity string
	Mode          llm.Mode
	Started       time.Time
	Duration      time.Duration

	Outcome Outcome
	Reply   string
	// Error says in words why the outcome is not Accepted.
	Error string
	// CutOff says that the reply reached Cap.
	CutOff bool

	// Billed says that the provider may have charged for the call, and MaxCost how much at most.
	Billed  bool
	MaxCost decimal.NullDecimal

	// RetryAfter is the wait that the provider asked for.
	RetryAfter time.Duration
	// Isolated says that the call failed, or its reply was bad, while the model answered other requests.
	Isolated bool
	// CapTooLarge says that the context overflowed on account of Cap.
	CapTooLarge bool
	// WorkerDied says that the attempt was Interrupted by a crash, and not by a stop.
	WorkerDied bool

	// sentBack says that a person has objected to the reply's record.
	sentBack bool

	// ParsedReply follows from Reply, so [Restore] can derive it again.
	task.ParsedReply
}

func (a Attempt) isRunning() bool { return a.Outcome == Running }

func (a Attempt) ended() time.Time { return a.Started.Add(a.Duration) }

// outcomeOf is the outcome of an attempt that had this reply.
func outcomeOf(reply task.ParsedReply) Outcome {
	switch {
	case reply.Record != nil:
		return Accepted
	case reply.Decline != nil:
		return Declined
	default:
		return Outcome(reply.Problems[0].Kind)
	}
}
