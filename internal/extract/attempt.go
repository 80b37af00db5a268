package extract

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"winnow/internal/llm"
	"winnow/internal/parse"
	"winnow/internal/task/evidence"
)

// Purpose says why a call was made.
type Purpose string

// The purposes of a job's calls. A call that is sent again after a failure keeps its purpose.
const (
	First    Purpose = "first"
	Reask    Purpose = "reask"
	Fallback Purpose = "fallback"
	// Settle is the first call about what the parts of a document dispute.
	Settle Purpose = "settle"
	// AfterTools is a call that brings a model the results of its tool calls.
	AfterTools Purpose = "tool"
	// Embed asks for a document's embedding, for the semantic cache.
	Embed Purpose = "embed"
	// Check is a request with no document, which shows whether the endpoint is in order.
	Check Purpose = "check"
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

	// Checked is a check that passed.
	Checked Outcome = "checked"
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
	// Part is 0 for a document that is not split. Otherwise it counts from 1, or is [Settling].
	Part int
	// Stage is the index in [Policy.Models], or -1 for a call to none of them.
	Stage   int
	Model   string
	Purpose Purpose
	// Cap is the most output tokens that the model was allowed.
	Cap int
	// Blind says that the document was left out.
	Blind bool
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

	// Billed says that the provider may have charged for the call, and MostCost how much at most.
	Billed   bool
	MostCost decimal.NullDecimal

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

	// ParsedReply follows from Reply, so [Task.Restore] can derive it again.
	ParsedReply
}

func (a Attempt) isRunning() bool { return a.Outcome == Running }

func (a Attempt) ended() time.Time { return a.Started.Add(a.Duration) }

// ParsedReply is what a reply means under a version.
type ParsedReply struct {
	// Record, Evidence and Unchecked are set when the reply is accepted.
	Record    json.RawMessage
	Evidence  []evidence.Span
	Unchecked []string
	Repairs   []string

	Problems []parse.Problem
	// Candidate is a record that was read but not accepted.
	Candidate json.RawMessage
	// Decline is a claim that a value is missing. Problems then holds any objection to it.
	Decline *parse.Decline
	// FitsSimple says that the reply is a good answer to the simpler schema only.
	FitsSimple bool
}

func asProblem(d parse.Decline) parse.Problem {
	return parse.Problem{Kind: parse.Kind(Declined), Path: d.Field, Message: cmp.Or(d.Reason, "the document lacks a value that the record needs")}
}

// Summary says on one line why there is no record.
func (r ParsedReply) Summary() string {
	if d := r.Decline; d != nil {
		return asProblem(*d).String()
	}
	lines := make([]string, len(r.Problems))
	for i, p := range r.Problems {
		lines[i] = p.String()
	}
	return strings.Join(lines, "; ")
}
