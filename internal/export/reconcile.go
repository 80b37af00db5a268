package export

import (
	"encoding/json"
	"errors"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
)

// Change is what a row that has been read back does to a record.
type Change func(record json.RawMessage) (Edit, error)

// Replacing is the edit of a row that holds a whole record. A row with none changes nothing.
func Replacing(given json.RawMessage) Change {
	return func(record json.RawMessage) (Edit, error) {
		return Edit{Record: given, Changed: jsonvalue.KindOf(given) != jsonvalue.Null && !jsonvalue.Equal(given, record)}, nil
	}
}

// IsReplaced reports whether a row was exported from a revision that had been replaced. Either mark is enough.
func (c Cells) IsReplaced() bool {
	revision, _ := c.Get(replacedColumn)
	stamp, _ := c.Get(stampColumn)
	return fold(revision) != "" || strings.HasPrefix(fold(stamp), report.ReplacedStampPrefix)
}

// IsExported reports whether a row still has a mark that an export gave it.
func (c Cells) IsExported() bool {
	stamp, _ := c.Get(stampColumn)
	held, _ := c.Get(heldColumn)
	return fold(stamp) != "" || fold(held) != ""
}

// Reconcile finds what a person has changed in an exported row. The document may have
// been replayed, corrected or submitted anew since, and an old row must not undo that.
func Reconcile(now report.LatestOutcome, cells Cells, apply Change) (Edit, error) {
	says := func(column, value string) bool {
		cell, _ := cells.Get(column)
		return strings.EqualFold(strings.TrimSpace(cell), value)
	}
	exported := now.Record
	if exported == nil && says(candidateColumn, "true") {
		exported = now.Candidate
	}
	edit, err := apply(exported)
	if err == nil && !edit.Changed || says(stampColumn, now.Stamp) || says(stampColumn, incompleteStamp(now.Stamp)) || says(stampColumn, "") {
		return edit, err
	}

	// The row is old. If it shows an earlier record, or none, it has not been edited.
	for _, record := range append(now.Replaced, nil) {
		if old, err := apply(record); err == nil && !old.Changed {
			return Edit{}, nil
		}
	}
	return Edit{}, errors.New("the document has changed since the export, or the export is of another batch; export it again, or give --batch")
}
