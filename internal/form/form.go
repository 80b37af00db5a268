// Package form lays a record out as the fields of a form, and turns what a person typed into exact JSON.
//
// A form holds no state. What a browser posts is the record that the form started from, called the base, and the
// edits to it: the text of each control, the order of each list's rows, and a few flags. A value whose control
// still shows the same text keeps its bytes. So a form that is saved untouched, or whose edits were undone, gives
// the very record that it was given, whatever a browser does to line ends or to characters that it cannot show.
//
// A value has three addresses, which differ once rows are moved. Its key names its control, and is its place in the
// base. Its Path is its place in the edited record, which problems and evidence refer to. Its StoredPath is the one
// that confidence and verdicts refer to.
package form

import (
	"bytes"
	"encoding/json"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// maxControls keeps a form quick to draw, and well within the 10,000 fields that net/url accepts.
const maxControls = 3000

// Form is a record with its edits, shown either as fields or as JSON.
type Form struct {
	// Text is the edited record. In the JSON view it is as typed, and so may not be JSON.
	Text string
	// Root is nil in the JSON view.
	Root *Field
	// Focus is the key of the field that the posted action leads to, if any.
	Focus string
	// Notice says why the view is not the one that was asked for.
	Notice string

	schema       *schema.Schema
	stored, base json.RawMessage
	edits        edits
}

// New applies what a browser posted, which may be nil, to a stored record. Without a schema, anything fits.
func New(s *schema.Schema, stored json.RawMessage, posted url.Values) *Form {
	f := &Form{schema: s, stored: compact(stored), edits: newEdits(posted)}
	actions := posted[actionName]
	switch typed := lineEnds.Replace(posted.Get(recordName)); {
	case posted.Has(recordName) && !slices.Contains(actions, toFields):
		f.Text = typed
	case posted.Has(recordName):
		f.start(typed)
	case posted.Has(baseName):
		f.start(posted.Get(baseName))
	default:
		f.start(string(stored))
	}
	for _, action := range actions[:min(len(actions), maxActions)] {
		f.act(splitAction(action))
	}
	return f
}

// start lays out a record, or shows it as JSON if that cannot be done.
func (f *Form) start(record string) {
	f.base = compact(json.RawMessage(record))
	if !jsontext.Value(record).IsValid() || !isContainer(f.base) || nesting(f.base) > jsonvalue.MaxNesting {
		f.Text, f.Notice = record, "This cannot be shown as fields until it is a record in valid JSON."
		return
	}
	f.build()
	controls := 0
	for range f.Root.shown() {
		controls++
	}
	if controls > maxControls {
		f.showJSON()
		f.Notice = "This record has too many fields to be shown as a form."
	}
}

func (f *Form) build() {
	var shape *schema.Shape
	if f.schema != nil {
		shape = f.schema.Shape()
	}
	f.Root = &Field{Required: true, shape: shape, base: f.base, stored: f.stored, isStored: true}
	f.edits.fill(f.Root)
	f.Root.setPaths(jsonvalue.Place{})
	f.Text = string(f.Root.value)
}

func (f *Form) showJSON() { f.Text, f.Root = indent(f.Root.value), nil }

// Changed reports whether the record differs from the stored one in more than spacing, spelling and the order of keys.
func (f *Form) Changed() bool {
	text := json.RawMessage(strings.TrimSpace(f.Text))
	return !jsontext.Value(text).IsValid() || !jsonvalue.Equal(text, f.stored)
}

// Fields yields every field from the root down, on whichever page of its list. The JSON view has none.
func (f *Form) Fields() iter.Seq[*Field] {
	return f.Root.walk(func(parent *Field) []*Field { return parent.Fields })
}

// Find returns the field of a path in the stored record, or nil.
func (f *Form) Find(path string) *Field {
	return f.first(func(field *Field) bool { return field.isStored && field.StoredPath() == path })
}

func (f *Form) first(matches func(*Field) bool) *Field {
	for field := range f.Fields() {
		if matches(field) {
			return field
		}
	}
	return nil
}

// Blank is a record with the schema's required fields, to be filled in.
func Blank(s *schema.Schema) json.RawMessage {
	if s.IsArray() {
		return emptyList
	}
	root := New(s, emptyObject, nil).Root
	if root == nil {
		return emptyObject
	}
	var members []jsonvalue.Member
	for _, field := range root.Fields {
		if value := field.blank(); value != nil {
			members = append(members, jsonvalue.Member{Name: field.name, Value: value})
		} else if field.Required {
			members = append(members, jsonvalue.Member{Name: field.name, Value: null})
		}
	}
	return jsonvalue.Join(members)
}

var null, emptyList, emptyObject = json.RawMessage("null"), json.RawMessage("[]"), json.RawMessage("{}")

func compact(value json.RawMessage) json.RawMessage {
	var out bytes.Buffer
	if json.Compact(&out, value) != nil {
		return nil
	}
	return out.Bytes()
}

func isContainer(value json.RawMessage) bool {
	kind := jsonvalue.KindOf(value)
	return kind == jsonvalue.Object || kind == jsonvalue.Array
}

// isNone reports whether a value is null or absent.
func isNone(value json.RawMessage) bool { return jsonvalue.KindOf(value) == jsonvalue.Null }

func nesting(value json.RawMessage) (deepest int) {
	for decoder := jsontext.NewDecoder(bytes.NewReader(value)); ; deepest = max(deepest, decoder.StackDepth()) {
		if _, err := decoder.ReadToken(); err != nil {
			return deepest
		}
	}
}
