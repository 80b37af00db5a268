// Package recordview decides what the typed views of a task's records are, and writes their SQL. It does no I/O.
//
// The views cover every version of the task that is in use. So they depend on what the ledger
// holds, and not on which process looks or on its config.
package recordview

import (
	"slices"
)

// maxFields leaves room for a view's own columns within Postgres's 1,600.
const maxFields = 1400

// A View has a row for each record of a task, or for each item of one list. Its JSON form is stored.
type View struct {
	Task string `json:"task"`
	// Field is the place of a row in a record, such as lines[].
	Field string `json:"field"`
	// Lists lead from a record to a row. Each holds the keys from one row to the next list.
	Lists [][]string `json:"lists"`
	// Name and WithoutHeld name the two views in Postgres, which have the same columns.
	Name        string   `json:"name"`
	WithoutHeld string   `json:"without_held"`
	Description string   `json:"description"`
	Columns     []Column `json:"columns"`
	// Appended counts the last of Columns, which came later and so stand after the view's own.
	Appended int `json:"appended"`
	// Omitted counts the fields for which there was no room.
	Omitted int `json:"omitted"`
	// Given has the field of every name that a column has ever had, in lower case.
	Given map[string]string `json:"given"`
	// Digest is that of the SQL that made the views.
	Digest string `json:"digest"`
}

// A Column shows the values of one field as one type.
type Column struct {
	Name        string   `json:"name"`
	Field       string   `json:"field"`
	Keys        []string `json:"keys"`
	Type        string   `json:"type"`
	Description string   `json:"description"`
	// Outdated says that no version in use has the field with this type.
	Outdated bool `json:"outdated,omitempty"`
}

func (c Column) sameField(other Column) bool { return c.Field == other.Field }
func (c Column) sameType(other Column) bool  { return c.Field == other.Field && c.Type == other.Type }

// Follow returns the view that takes the place of old, which is the zero View at first. Postgres can add
// columns to a view that is in use, but any other change takes a new view. Follow makes none unless mayRebuild.
func Follow(old, want View, mayRebuild bool) (next View, rebuild bool) {
	next = want
	next.Name, next.WithoutHeld, next.Columns = old.Name, old.WithoutHeld, nil
	for _, c := range old.Columns {
		kept, ok := successor(c, want.Columns, next.Columns, mayRebuild)
		if rebuild = rebuild || kept.Type != c.Type; ok {
			next.Columns = append(next.Columns, kept)
		}
	}
	kept := len(next.Columns)
	for _, c := range want.Columns {
		switch {
		case slices.ContainsFunc(next.Columns, c.sameType):
		case len(next.Columns) < maxFields:
			next.Columns = append(next.Columns, c)
		default:
			next.Omitted++
		}
	}
	if old.Digest != "" && !rebuild {
		next.Appended = old.Appended + len(next.Columns) - kept
	}
	next.nameColumns(old.Given)
	return next, rebuild
}

// successor says what becomes of a column. Only a field's first column is given another type.
func successor(c Column, wanted, before []Column, mayRebuild bool) (_ Column, stays bool) {
	i := slices.IndexFunc(wanted, c.sameType)
	if i < 0 && !mayRebuild {
		c.Outdated = true
		return c, true
	}
	if i < 0 && !slices.ContainsFunc(before, c.sameField) {
		i = slices.IndexFunc(wanted, c.sameField)
	}
	if i < 0 {
		return Column{}, false
	}
	next := wanted[i]
	next.Name = c.Name
	return next, true
}

// SecondTypes returns the columns that old lacks, and whose field has an earlier column of another type.
func (v View) SecondTypes(old View) (added []Column) {
	for i, c := range v.Columns {
		if slices.ContainsFunc(v.Columns[:i], c.sameField) && !slices.ContainsFunc(old.Columns, c.sameType) {
			added = append(added, c)
		}
	}
	return added
}
