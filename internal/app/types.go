package app

import (
	"winnow/internal/jobs"
	"winnow/internal/store"
	"winnow/internal/store/report"
)

// These are the types that use cases take and return as the queue or the ledger has them.
// Naming them here keeps the front ends from importing those packages.
type (
	// Address names a batch of a task.
	Address = jobs.Address
	// BatchSummary is how a batch stands as a whole.
	BatchSummary = report.BatchSummary
	// Funnel counts documents by what it took to end them.
	Funnel = report.Funnel
	// Outcome is how one document stands.
	Outcome = report.Outcome
	// Story is all that the ledger knows of one job.
	Story = report.Story
	// Attempt is one request to a model in a [Story].
	Attempt = report.Attempt
	// Event is a step of a [Story] that is no attempt, such as a tool's call or a question.
	Event = report.PastEvent
	// Growth is a round of a [Story] in which the record was kept under a new version of the task.
	Growth = report.PastGrowth
	// FieldValue is one value of a [Story], with what is known of it.
	FieldValue = report.FieldValue
	// ValueRef names a value of the record that a document has now.
	ValueRef = report.ValueRef
	// Question is what a job waits for from a person.
	Question = store.Question
	// Cause is what some rejects have in common.
	Cause = report.Cause
	// ListFilter picks a list of a batch's rejects or records.
	ListFilter = report.ListFilter
	// RecordFilter is the part of a [ListFilter] that applies to records.
	RecordFilter = report.RecordFilter
	// ListedJob is what a list shows of a job.
	ListedJob = report.ListedJob
	// Position is where a job stands in a list.
	Position = report.Position
	// Located is a job with its [Position].
	Located = report.Located
	// Slot adds up the calls that began in one stretch of time.
	Slot = report.Slot
	// Table receives the rows of a user's query.
	Table = store.Table
	// Cell is one value of such a row.
	Cell = store.Cell
)

const (
	// DefaultBatch is the name of a batch that was given none.
	DefaultBatch = jobs.DefaultBatch
	// JudgedWrong is the status by which an export takes the records that an audit has judged wrong.
	JudgedWrong = report.JudgedWrong
)

// AddressOf is the address of a batch.
func AddressOf(b BatchSummary) Address { return Address{Task: b.Task, Batch: b.Batch} }
