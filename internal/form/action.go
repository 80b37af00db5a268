package form

import (
	"slices"
	"strconv"
	"strings"

	"winnow/internal/jsonvalue"
)

// An action is posted as a verb followed by a key, such as add/lines.
const (
	toJSON   = "json"
	toFields = "fields"
	show     = "show" // turn to the page that has a field
	find     = "find" // the same for a path, as in find/lines[3].qty
	open     = "open"
	redo     = "redo"
	addName  = "name"
	addRow   = "add"
	restore  = "restore" // put back a list's removed rows
	remove   = "remove"
	moveUp   = "up"
	moveDown = "down"
)

// maxActions bounds the work of one request. A page sends several only if they come faster than its answers.
const maxActions = 50

func splitAction(action string) (verb, key string) {
	if at := strings.IndexByte(action, '/'); at >= 0 {
		return action[:at], action[at:]
	}
	return action, ""
}

// act carries out an action. It passes over one that does not suit its field.
func (f *Form) act(verb, key string) {
	field := f.byKey(key)
	if verb == find {
		field = f.first(func(field *Field) bool { return "/"+field.Path == key })
	}
	switch {
	case field == nil, verb == toFields:
		return
	case verb == toJSON:
		// Text that is not JSON would turn into a string there.
		box := f.first(func(field *Field) bool { return field.Kind == JSON && field.fault != "" })
		if box == nil {
			f.showJSON()
			return
		}
		key, f.Notice = box.Key, "The record cannot be shown as JSON until "+box.FullLabel()+" is valid."
	case verb == find:
		key = field.Key
	case verb == open:
		f.edits.add(openName, key)
	case verb == redo:
		f.edits.add(redoName, key)
	case verb == addName && field.TakesNames():
		key = f.edits.addName(field)
	case field.Kind == List && !field.IsFixed() && (verb == addRow || verb == restore):
		key = f.edits.addRows(field, verb)
	case field.CanMove():
		key = f.edits.moveRow(field, verb)
	}
	f.build()
	if field := f.byKey(key); field != nil {
		f.Focus = key
		field.Reveal()
	}
}

func (f *Form) byKey(key string) *Field {
	return f.first(func(field *Field) bool { return field.Key == key })
}

// Reveal turns each list above a field to the page that has it.
func (f *Field) Reveal() {
	for ; f.parent != nil; f = f.parent {
		if f.IsRow() {
			f.parent.turnTo(f.Number() - 1)
		}
	}
}

// addName, addRows and moveRow each return the key of the field that is to get the focus.
func (e edits) addName(group *Field) string {
	name, _ := e.text(group.NameInput())
	if name = strings.TrimSpace(name); name == "" {
		return group.Key
	}
	if !e.has(addedPrefix+group.Key, name) {
		e.add(addedPrefix+group.Key, name)
	}
	return group.childKey(name)
}

func (e edits) addRows(list *Field, verb string) string {
	ids, added := list.ids(), list.Removed()
	if verb == addRow {
		id := len(jsonvalue.Items(list.base))
		for slices.Contains(ids, id) {
			id++
		}
		if id < len(jsonvalue.Items(list.base))+maxNewRows {
			e.setOrder(list.Key, append(ids, id))
		}
		return list.childKey(strconv.Itoa(id))
	}
	if len(added) == 0 {
		return list.Key
	}
	for _, id := range added { // each goes after the row that it followed, which is back by then
		ids = slices.Insert(ids, slices.Index(ids, id-1)+1, id)
	}
	e.setOrder(list.Key, ids)
	return list.childKey(strconv.Itoa(added[0]))
}

func (e edits) moveRow(row *Field, verb string) string {
	list, at, focus := row.parent, row.Number()-1, row
	ids := list.ids()
	switch {
	case verb == moveUp && at > 0:
		ids[at-1], ids[at] = ids[at], ids[at-1]
	case verb == moveDown && !row.IsLast():
		ids[at+1], ids[at] = ids[at], ids[at+1]
	case verb == remove:
		if ids, focus = slices.Delete(ids, at, at+1), list; !row.IsLast() {
			focus = list.Fields[at+1]
		} else if at > 0 {
			focus = list.Fields[at-1]
		}
	}
	e.setOrder(list.Key, ids)
	return focus.Key
}
