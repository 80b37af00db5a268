package export

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
	"winnow/internal/tabular"
)

// The columns that are read back. A JSON line has keys of the same names.
const (
	batchColumn      = "batch"
	exportedAtColumn = "exported_at"
	statusColumn     = "status"
	replacedColumn   = "replaced_revision"
	candidateColumn  = "is_candidate"
	stampColumn      = "stamp"
	heldColumn       = "held"
	incompleteColumn = "incomplete"
	approveColumn    = "approve"
	approvedByColumn = "approved_by"
	checksumColumn   = "row_checksum"
	documentColumn   = "document_text"
	// Only the table of a list has these.
	positionColumn = "position"
	itemPathColumn = "item_path"
)

// A position is where a column stands among those of the record and the meta.
type position int

const (
	first position = iota + 1
	beforeRecord
	afterRecord
	afterMeta
)

// An ownColumn is one that holds no field.
type ownColumn struct {
	Column
	// inReview, if set, takes the place of at in a table for review.
	at, inReview position
	// inLists is set if the table of a list has the column too.
	inLists position
	// wanted is nil if every table has the column.
	wanted func(Options) bool
	// suffix, if set, is added to the name when a field has it. Otherwise the field's column is renamed.
	suffix string
	// isRead keeps the name from any field that the schema lacks. It must be the same in an import, which surveys other records.
	isRead bool
	// cell is nil if the column is empty, or is filled from the row's other cells.
	cell func(report.Outcome) json.RawMessage
	// ofItem takes the place of cell in a column that says where an item stands.
	ofItem func(item) json.RawMessage
}

func (c ownColumn) isIn(o Options) bool { return c.wanted == nil || c.wanted(o) }

const (
	ours       = "_by_winnow"
	costColumn = "cost_usd"
)

func isApprovable(o Options) bool { return !o.Replaced && !o.WithoutHeld }

// ownColumns are in their order within each position.
var ownColumns = []ownColumn{
	{
		Column: Column{Name: batchColumn, Text: true}, at: first, inLists: first,
		wanted: func(o Options) bool { return o.Batches }, suffix: ours, isRead: true,
		cell: func(o report.Outcome) json.RawMessage { return text(o.Batch) },
	},
	{Column: Column{Name: "id", Text: true}, at: first, inLists: first, cell: func(o report.Outcome) json.RawMessage { return text(o.ID) }},
	{
		Column: Column{Name: statusColumn, Text: true, Width: 12}, at: beforeRecord, inLists: afterRecord,
		cell: func(o report.Outcome) json.RawMessage { return text(o.Status) },
	},
	{
		Column: Column{Name: replacedColumn, Type: tabular.Integer}, at: beforeRecord, inLists: afterRecord, wanted: func(o Options) bool { return o.Replaced },
		cell: func(o report.Outcome) json.RawMessage { return strconv.AppendInt(nil, o.ReplacedRevision, 10) },
	},
	{
		Column: Column{Name: candidateColumn, Type: tabular.Boolean, Description: "True if the row shows a record that has not been accepted."},
		at:     beforeRecord, inReview: afterMeta, inLists: afterRecord, wanted: func(o Options) bool { return o.Candidates }, cell: isCandidate,
	},
	{
		Column: Column{Name: documentColumn, Text: true, Width: documentWidth, Description: "The document's text. Changes to it are ignored."},
		at:     beforeRecord, wanted: func(o Options) bool { return o.Documents }, suffix: ours, isRead: true,
	},
	{Column: Column{Name: "reason", Text: true}, at: afterMeta, cell: func(o report.Outcome) json.RawMessage { return text(o.Reason) }},
	{
		Column: Column{Name: "error", Text: true, Width: 40, Description: "Why the document was rejected, or what it waits for."},
		at:     afterMeta, inReview: afterRecord, cell: func(o report.Outcome) json.RawMessage { return text(o.Error) },
	},
	{Column: Column{Name: "model", Text: true}, at: afterMeta, cell: func(o report.Outcome) json.RawMessage { return text(o.Model) }},
	{
		Column: Column{Name: "fallback", Type: tabular.Boolean}, at: afterMeta,
		cell: func(o report.Outcome) json.RawMessage { return strconv.AppendBool(nil, o.Fallback) },
	},
	{Column: Column{Name: "unchecked", Text: true}, at: afterMeta, cell: func(o report.Outcome) json.RawMessage { return o.Unchecked }},
	{Column: Column{Name: "corrected_by", Text: true}, at: afterMeta, cell: func(o report.Outcome) json.RawMessage { return text(o.CorrectedBy) }},
	{
		Column: Column{Name: "attempts", Type: tabular.Integer}, at: afterMeta,
		cell: func(o report.Outcome) json.RawMessage { return strconv.AppendInt(nil, o.Attempts, 10) },
	},
	{Column: Column{Name: costColumn, Type: tabular.Number}, at: afterMeta, cell: costOf},
	{
		Column: Column{Name: stampColumn, Text: true, Description: "Leave this as it is. It keeps the row from overwriting newer work."},
		at:     afterMeta, inLists: afterMeta, cell: func(o report.Outcome) json.RawMessage { return text(o.Stamp) },
	},
	{
		Column: Column{Name: "audit_verdict", Text: true}, at: afterMeta, inLists: afterMeta,
		cell: func(o report.Outcome) json.RawMessage { return text(o.Verdict) },
	},
	{
		Column: Column{Name: "unread", Text: true}, at: afterMeta, wanted: func(o Options) bool { return o.Unread }, suffix: "_in_file",
		cell: func(o report.Outcome) json.RawMessage { return o.Unread },
	},
	{
		Column: Column{Name: "lowest_confidence", Type: tabular.Number}, at: afterMeta, inLists: afterMeta,
		wanted: func(o Options) bool { return o.Marks.Confidence }, suffix: ours, cell: lowestConfidence,
	},
	{
		Column: Column{Name: heldColumn, Text: true, Description: "The values that nobody vouches for yet. Their cells are yellow, bold and boxed."},
		at:     afterMeta, inReview: afterRecord, inLists: afterMeta, wanted: func(o Options) bool { return o.Marks.Held }, suffix: ours, cell: heldPaths,
	},
	{
		Column: Column{Name: incompleteColumn, Type: tabular.Boolean}, at: afterMeta, inLists: afterMeta,
		wanted: func(o Options) bool { return o.Marks.Held && o.WithoutHeld }, suffix: ours,
		cell: func(o report.Outcome) json.RawMessage { return strconv.AppendBool(nil, o.Incomplete) },
	},
	{
		Column: Column{Name: exportedAtColumn, Type: tabular.Timestamp, Text: true}, at: afterMeta, inLists: afterMeta,
		wanted: func(o Options) bool { return o.Increment }, suffix: ours, isRead: true,
		cell: func(o report.Outcome) json.RawMessage { return text(o.ExportedAt) },
	},
	{
		Column: Column{Name: checksumColumn, Text: true, Description: "Leave this as it is. It tells whether the row has been edited."},
		at:     afterMeta, wanted: func(o Options) bool { return o.Candidates }, suffix: ours, isRead: true,
	},
	{
		Column: Column{Name: approvedByColumn, Text: true, Description: "Who has approved this record already."},
		at:     afterMeta, inReview: afterRecord, wanted: isApprovable, suffix: ours, isRead: true,
		cell: func(o report.Outcome) json.RawMessage { return text(o.ApprovedBy) },
	},
	{
		Column: Column{
			Name: approveColumn, Text: true, Width: 12, Choices: []string{"yes", "no"},
			Description: "Put yes or x here if you have checked the whole row, and it is right as it now stands.",
		},
		at: afterMeta, inReview: first, wanted: isApprovable, suffix: ours, isRead: true,
	},
}

// isBlankIn reports whether a row says nothing in the column. That of a withdrawn document only names it.
func (c ownColumn) isBlankIn(o report.Outcome) bool {
	return o.Status == report.Withdrawn && !slices.Contains([]string{batchColumn, "id", statusColumn, exportedAtColumn}, c.Name)
}

func text[S ~string](s S) json.RawMessage {
	if s == "" {
		return nil
	}
	return jsonvalue.Quote(string(s))
}

func costOf(o report.Outcome) json.RawMessage {
	cost, _ := o.Cost.MarshalJSON() // it cannot fail
	return cost
}

func isCandidate(o report.Outcome) json.RawMessage {
	if o.Record != nil || o.Candidate == nil {
		return nil
	}
	return json.RawMessage("true")
}

func lowestConfidence(o report.Outcome) json.RawMessage {
	if len(o.Confidence) == 0 {
		return nil
	}
	return jsonvalue.Encode(slices.Min(slices.Collect(maps.Values(o.Confidence))))
}

func heldPaths(o report.Outcome) json.RawMessage {
	if o.Held == nil {
		return nil
	}
	return jsonvalue.Encode(o.Held)
}
