// Package vote makes one record of several readings of a document, and counts how many of them gave each value.
//
// Values are compared exactly, and lists are lined up by content. The functions take the shape of the
// record's schema, which may be nil, only to know the tuples, which are lined up by position,
// and the decimals, for which "12.50" is 12.5.
package vote

import (
	"encoding/json"
	"slices"

	"winnow/internal/lists"
)

// Role says why a model read a document.
type Role string

// The roles. A job has one Lead, and at most one TieBreak.
const (
	// Lead is the reading of the task's own models: the first, or a fallback.
	Lead     Role = "lead"
	Reader   Role = "reader"
	TieBreak Role = "tiebreak"
)

// Reading is what one reading of a whole document gave. Its JSON form is stored.
type Reading struct {
	Role Role `json:"role"`
	// Model gave the record or, if there is none, the last reply. It is the name in the config.
	Model string `json:"model"`
	// Record is nil if the reading ended without a valid one.
	Record json.RawMessage `json:"record,omitempty"`
	// Unasked has the paths of the values that it was not asked for, in a record that has got its fields at different times.
	Unasked []string `json:"unasked,omitempty"`
}

// WasAsked reports whether the reading was asked for the value at a path.
func (r Reading) WasAsked(path string) bool { return !slices.Contains(r.Unasked, path) }

// CountAsked counts the readings that were asked for the value at a path.
func CountAsked(readings []Reading, path string) int {
	return lists.Count(readings, func(r Reading) bool { return r.WasAsked(path) })
}

// Agreement counts the readings that gave each value of a record, by its path in that record.
type Agreement map[string]int
