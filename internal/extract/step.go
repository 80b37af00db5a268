package extract

import (
	"encoding/json"
	"time"

	"winnow/internal/parse"
	"winnow/internal/task/evidence"
)

// Conditions is the state of the world at the moment of a decision.
type Conditions struct {
	Now time.Time
	// Random is in [0, 1). It must stay the same until the job's next attempt,
	// or a jittered wait would move each time it is looked at.
	Random float64
	Batch  BatchState
	// Models holds the health of each model by name. One that is absent is up.
	Models map[string]Health
	// Unavailable holds the tools that take no calls for now, and [Checker] if it takes none.
	Unavailable map[string]bool
}

// BatchState is whether a job's batch may go on.
type BatchState int

// The states of a batch.
const (
	BatchActive BatchState = iota
	BatchParked
	BatchCancelled
)

// Health is whether a model takes calls.
type Health struct {
	Down bool
	// Until is when a model that is down will be tried again. It is zero while
	// another job is finding out.
	Until time.Time
	// MaxIsolatedFailures is how many isolated failures prove that a document is at fault.
	MaxIsolatedFailures int
}

// A Step is one of [CallModel], [CallTool], [LookUpExact], [LookUpSimilar], [AwaitCalls], [AwaitPerson], [Wait], [Shelve], [Park] and [End].
type Step interface{ step() }

// Wait holds the job in its worker. The decision may be taken again at any time.
type Wait struct {
	// Until is zero when the end of the wait is not known.
	Until time.Time
	// Blocking says that any new job would be waiting too, so none should be fetched.
	Blocking bool
}

// AwaitCalls holds the job in its worker until one of its running attempts completes, or until
// Until if that is not zero. As with [Wait], the decision may be taken again at any time.
type AwaitCalls struct{ Until time.Time }

// Shelve puts the job away in the ledger, where it holds no worker and no message.
type Shelve struct {
	Until time.Time
	// Model is the model that the job waits for, if it waits for one.
	Model string
}

// Park returns the job to its queue, which nobody pulls until the batch goes on.
type Park struct{}

// End is a job's outcome.
type End struct {
	Status Status
	// Model gave the record or, for a reject, the last reply.
	Model string

	Record   json.RawMessage
	Evidence []evidence.Span
	// Unchecked lists the grounded values that only an image could bear out.
	Unchecked []string
	Fallback  bool
	// Cached says that the record was made for another document.
	Cached bool

	Reason    Reason
	Error     string
	Problems  []parse.Problem
	Candidate json.RawMessage

	// attempt is the N of the attempt that gave the record, or 0 if no single one did.
	attempt int
}

// CallTool calls a tool or the checker. Its event is stored before the call is sent.
type CallTool struct{ Event }

// AwaitPerson puts the job away until a person has answered its event. One with an N is stored already.
type AwaitPerson struct{ Event }

func (CallModel) step()     {}
func (CallTool) step()      {}
func (LookUpExact) step()   {}
func (LookUpSimilar) step() {}
func (AwaitPerson) step()   {}
func (AwaitCalls) step()    {}
func (Wait) step()          {}
func (Shelve) step()        {}
func (Park) step()          {}
func (End) step()           {}

// Status is where a job stands.
type Status string

// The statuses of a job.
const (
	Queued    Status = "queued"
	Pending   Status = "pending"
	Waiting   Status = "waiting"
	Succeeded Status = "succeeded"
	Rejected  Status = "rejected"
	Cancelled Status = "cancelled"
)

// Reason is why a job was rejected.
type Reason string

// The reasons for a reject.
const (
	InvalidOutput Reason = "invalid_output"
	NotInDocument Reason = "not_in_document"
	Refused       Reason = "refused"
	TooLong       Reason = "too_long"
	Unreadable    Reason = "unreadable"
	OverLimit     Reason = "limit"
	ProviderError Reason = "provider_error"
	Internal      Reason = "internal"
)

// Reasons lists every Reason.
var Reasons = []Reason{InvalidOutput, NotInDocument, Refused, TooLong, Unreadable, OverLimit, ProviderError, Internal}

// Reject is the end of a job that no reply had a part in.
func Reject(reason Reason, message string) End {
	return End{Status: Rejected, Reason: reason, Error: message}
}
