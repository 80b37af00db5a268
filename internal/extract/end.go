package extract

import (
	"encoding/json"

	"winnow/internal/parse"
	"winnow/internal/task"
	"winnow/internal/task/evidence"
)

// End is the step that ends a job, and the job's outcome.
type End struct {
	Status Status
	// Model gave the record or, for a reject, the last reply.
	Model string

	Record   json.RawMessage
	Evidence []evidence.Span
	// Unchecked lists the grounded values that are not in the text, but may be in an image.
	Unchecked []string
	Fallback  bool
	// Cached says that the record was made for another document.
	Cached bool
	// Voting is nil for a record that had one reading.
	Voting *Voting
	// Score is nil unless a calibration holds for the record.
	Score *Score

	Reason   Reason
	Error    string
	Problems []parse.Problem
	// Candidate is the record that came closest to being accepted, if there is one.
	Candidate json.RawMessage

	// attempt is the N of the attempt that gave the record, or 0 if no single one did.
	attempt int
}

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

// Reject returns the end of a rejected job.
func Reject(reason Reason, message string) End {
	return End{Status: Rejected, Reason: reason, Error: message}
}

func success(accepted task.ParsedReply) End {
	return End{Status: Succeeded, Record: accepted.Record, Evidence: accepted.Evidence, Unchecked: accepted.Unchecked}
}

// succeeded reports whether a step is an End with a record.
func succeeded(step Step) (End, bool) {
	end, _ := step.(End)
	return end, end.Status == Succeeded
}
