package form

import (
	"encoding/json"
	"iter"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
	"winnow/internal/texts"
)

// Kind is the control that a field gets.
type Kind string

// The kinds of field. A JSON box holds a value that no other control fits.
const (
	Text     Kind = "text"
	LongText Kind = "long"
	Number   Kind = "number"
	Date     Kind = "date"
	Choice   Kind = "choice"
	JSON     Kind = "json"
	Group    Kind = "group"
	List     Kind = "list"
)

// Field is one value of a record, or one that the schema names and the record lacks.
type Field struct {
	Kind Kind
	// Key is such as /lines/3/qty, in ASCII. It stays the same when rows are moved.
	Key string
	// Path is the field's place in the edited record, as [jsonvalue.Values] gives it. An empty row has none.
	Path               string
	Label, Description string
	Required           bool
	// Text is what the control shows, and Options are what a Choice offers.
	Text    string
	Options []Option
	// Fields are a group's members or a list's rows.
	Fields []*Field
	// IsClosed says that a group or a tuple has no value, and shows its fields only when asked.
	IsClosed bool

	// Problems keep the record from being saved, and Cautions do not.
	Problems, Cautions []string
	// Fix is the wording of the button for the action Redo, where typing cannot solve a problem.
	Fix string
	// Held and Note are for the caller to set: they say how far the stored value is trusted.
	Held bool
	Note string

	parent *Field
	name   string
	shape  *schema.Shape
	// An absent value is nil.
	stored, base, value json.RawMessage
	// place is in the stored record, if isStored: a new row has none.
	place    jsonvalue.Place
	isStored bool
	// fault says why the typed text cannot be read.
	fault string
	// isTyped says that the control's text is not the base's.
	isTyped bool
	// id is a row's index in the base, or a higher number for a new row.
	id int
	// from is the first row that a list shows.
	from int
}

// Option is one entry of a Choice. Its Value is JSON, or empty for no value.
type Option struct{ Value, Label string }

// Name is the name of the field's control. Its prefix says how the text is read, since a field's kind can change.
func (f *Field) Name() string {
	switch f.Kind {
	case Choice:
		return choicePrefix + f.Key
	case JSON:
		return jsonPrefix + f.Key
	default:
		return textPrefix + f.Key
	}
}

// StoredPath is the field's Path in the stored record. A new row has none.
func (f *Field) StoredPath() string {
	if !f.isStored {
		return ""
	}
	return f.place.Path
}

// HasControl is false for a group and a list.
func (f *Field) HasControl() bool { return f.Kind != Group && f.Kind != List }

// IsRow reports whether the field is an item of a list.
func (f *Field) IsRow() bool { return f.parent != nil && f.parent.Kind == List }

// IsCell reports whether the field is a row's one control, or one of its controls.
func (f *Field) IsCell() bool {
	return f.HasControl() && (f.IsRow() || f.parent != nil && f.parent.IsRow())
}

// MustBeFilled reports whether the field may not be left empty.
func (f *Field) MustBeFilled() bool {
	return f.Required && f.HasControl() && !f.shape.Allows(schema.Null)
}

// Changed reports whether a control's value differs from the stored one.
func (f *Field) Changed() bool { return f.HasControl() && !jsonvalue.Equal(f.value, f.stored) }

// Was is the stored value in short, or nothing if there was none.
func (f *Field) Was() string { return texts.Truncate(f.labelOf(f.stored), longestLine) }

// noValue is what an emptied field holds: null where the schema requires the field and allows that, and
// otherwise nothing. A cell of a spreadsheet has the same rule.
func (f *Field) noValue() json.RawMessage {
	if f.Required && f.shape.Allows(schema.Null) {
		return null
	}
	return nil
}

// blank is what a field of a new group holds until it is filled in.
func (f *Field) blank() json.RawMessage {
	switch options := f.shape.Options(); {
	case !f.Required || f.shape.Allows(schema.Null):
		return f.noValue()
	case f.Kind == List:
		return emptyList
	case f.Kind == Group && !f.IsClosed:
		return f.joinMembers()
	case len(options) == 1:
		return options[0].Value
	default:
		return nil
	}
}

func (f *Field) setPaths(at jsonvalue.Place) {
	f.Path = at.Path
	index := 0
	for _, child := range f.Fields {
		if f.Kind == Group {
			child.setPaths(at.Member(child.name))
		} else if child.value != nil || f.IsFixed() {
			child.setPaths(at.Item(index))
			index++
		}
	}
}

func (f *Field) childKey(step string) string { return f.Key + "/" + url.QueryEscape(step) }

// shown yields the fields that are drawn, which leaves out the rows on other pages.
func (f *Field) shown() iter.Seq[*Field] { return f.walk((*Field).Page) }

func (f *Field) walk(children func(*Field) []*Field) iter.Seq[*Field] {
	return func(yield func(*Field) bool) {
		var visit func(*Field) bool
		visit = func(field *Field) bool {
			return yield(field) && !slices.ContainsFunc(children(field), func(child *Field) bool { return !visit(child) })
		}
		if f != nil {
			visit(f)
		}
	}
}

// fill chooses a field's control, and works out its value from its base and the edits.
func (e edits) fill(f *Field) {
	if e.has(redoName, f.Key) && !isNone(f.base) && f.needsBox() {
		f.base = nil
	}
	switch f.Kind = f.chooseKind(); f.Kind {
	case Group:
		e.fillGroup(f)
	case List:
		e.fillList(f)
	default:
		e.fillControl(f)
	}
}

const scalars = schema.String | schema.Integer | schema.Number | schema.Boolean

// needsBox reports whether the base is of a type that the schema's controls cannot show.
func (f *Field) needsBox() bool {
	if isContainer(f.base) {
		return f.parent != nil && !f.shape.AllowsKindOf(f.base)
	}
	return !isNone(f.base) && !f.shape.Allows(scalars) && f.shape.Allows(schema.Object|schema.Array)
}

func (f *Field) chooseKind() Kind {
	kind, isScalar := jsonvalue.KindOf(f.base), f.shape.Allows(scalars) || !f.shape.Allows(schema.Object|schema.Array)
	switch text := jsonvalue.Text(f.base); {
	case f.needsBox():
		return JSON
	case f.parent != nil && (f.shape.Options() != nil || f.shape == nil && (kind == jsonvalue.True || kind == jsonvalue.False)):
		return Choice
	case kind == jsonvalue.Object, kind == jsonvalue.Null && !isScalar && f.shape.Allows(schema.Object):
		return Group
	case kind == jsonvalue.Array, !isScalar:
		return List
	case strings.ContainsAny(text, "\r\n"): // a control of one line would drop these
		return LongText
	case f.shape.Format() == "date":
		return Date
	case f.isNumeric():
		return Number
	case utf8.RuneCountInString(text) > longestLine:
		return LongText
	default:
		return Text
	}
}

// isNumeric reports whether what is typed is meant as a number.
func (f *Field) isNumeric() bool {
	return f.shape.Allows(schema.Integer|schema.Number) && (jsonvalue.KindOf(f.base) == jsonvalue.Number || !f.shape.Allows(schema.String))
}
