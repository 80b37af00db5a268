package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
)

// LineChange is what a JSON line does to a record, of which some values are held now.
func LineChange(given json.RawMessage, cells Cells, held []string) Change {
	if !hasAny(replace(jsonvalue.Place{}, given, setOf(held), json.RawMessage("true")), setOf(held)) {
		held = nil // an export writes null, so a line that omits a field means to
	}
	return cells.keepingLeftOut(Replacing(given), heldColumn, incompleteColumn, held)
}

// RowChange is what a table's row does to a record, of which some values are held now.
func (l *Layout) RowChange(cells Cells, held []string, asTyped bool) Change {
	edit := func(record json.RawMessage) (Edit, error) { return l.Edit(record, cells, asTyped) }
	return cells.keepingLeftOut(edit, l.ownName[heldColumn], l.ownName[incompleteColumn], held)
}

// keepingLeftOut keeps a row from erasing the values that its export left out. Either mark of such a row is enough.
func (c Cells) keepingLeftOut(change Change, heldColumn, incompleteColumn string, heldNow []string) Change {
	switch {
	case c.says(incompleteColumn, "true") || strings.HasPrefix(c.Stamp(), report.IncompleteStampPrefix):
		listed, _ := c.Get(heldColumn)
		return restoring(change, listed)
	case c.Stamp() == "" && heldNow != nil:
		return refusingToEmpty(change, setOf(heldNow))
	default:
		return change
	}
}

// restoring applies a change to the record as its export showed it, and then puts back the values that were left out.
func restoring(change Change, listed string) Change {
	return func(record json.RawMessage) (Edit, error) {
		var leftOut []string
		if json.Unmarshal([]byte(listed), &leftOut) != nil || len(leftOut) == 0 {
			return Edit{}, errors.New(`the row is incomplete, and its "held" no longer says which values were left out; export it again`)
		}
		shown := leaveOut(record, setOf(leftOut))
		edit, err := change(shown)
		if err != nil || !edit.Changed {
			return Edit{Record: record, Retyped: edit.Retyped}, err
		}
		edit.Record, err = restore(jsonvalue.Place{}, record, shown, edit.Record)
		edit.Changed = !jsonvalue.Equal(edit.Record, record)
		return edit, err
	}
}

// restore returns edited, with what shown lacks of stored wherever the person has not filled it in.
func restore(at jsonvalue.Place, stored, shown, edited json.RawMessage) (_ json.RawMessage, err error) {
	kind, isEmpty := jsonvalue.KindOf(stored), jsonvalue.KindOf(edited) == jsonvalue.Null
	switch {
	case bytes.Equal(stored, shown):
		return edited, nil
	case jsonvalue.Equal(shown, edited):
		return stored, nil
	case kind == jsonvalue.Object && (isEmpty || jsonvalue.KindOf(edited) == kind):
		members, all, seen := jsonvalue.Members(edited), jsonvalue.Members(stored), jsonvalue.Members(shown)
		for i, m := range all {
			if m.Value, err = restore(at.Member(m.Name), m.Value, seen[i].Value, jsonvalue.Find(members, m.Name)); err != nil {
				return nil, err
			} else if m.Value != nil {
				members = set(members, m.Name, m.Value)
			}
		}
		return jsonvalue.Join(members), nil
	case kind == jsonvalue.Object, kind == jsonvalue.Array: // the items may have moved, so nothing says where a value belongs
		return nil, Advise("edit an export that was made without --without-held",
			"held values were left out of %s, so it cannot be edited here", cmp.Or(at.Path, "the record"))
	default:
		return edited, nil
	}
}

// refusingToEmpty is for a row with no marks. If it lacks every held value, it may be an incomplete one that has lost them.
func refusingToEmpty(change Change, held map[string]bool) Change {
	return func(record json.RawMessage) (Edit, error) {
		edit, err := change(record)
		if err != nil || !edit.Changed || hasAny(edit.Record, held) {
			return edit, err
		}
		return Edit{}, Advise("to remove them, give --as-typed", "the row has no stamp and none of the held values, as if an export had left them out")
	}
}

func hasAny(record json.RawMessage, paths map[string]bool) bool {
	return slices.ContainsFunc(jsonvalue.Values(record), func(v jsonvalue.Value) bool { return paths[v.Path] })
}
