package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
)

// Option is one of the values that an enum, a const or a boolean offers.
type Option struct {
	Value json.RawMessage
	// Title is the name that the schema gives a const, if any.
	Title string
}

// Options lists the values that a shape allows besides null, or nothing if they are not a fixed list. It is read-only.
func (s *Shape) Options() (options []Option) {
	if s == nil {
		return nil
	}
	for _, form := range s.Forms {
		switch {
		case form.Types == Null:
		case form.options == nil:
			return nil
		case options == nil:
			options = form.options
		default:
			for _, option := range form.options {
				if !slices.ContainsFunc(options, func(o Option) bool { return bytes.Equal(o.Value, option.Value) }) {
					options = append(slices.Clip(options), option)
				}
			}
		}
	}
	return options
}

func optionsOf(form *Form) (options []Option) {
	if form.enum == nil && form.Types&^Null == Boolean {
		return []Option{{Value: json.RawMessage("true")}, {Value: json.RawMessage("false")}}
	}
	for _, value := range form.enum {
		if !value.Is(jsonvalue.Null) {
			options = append(options, Option{json.RawMessage(value.String()), constTitle(value)})
		}
	}
	return options
}

// constTitle names a const that is one branch of a union. Anywhere else, the title is its field's.
func constTitle(value *node) string {
	if branch := value.Info.parent; value.Key == "const" && branch != nil && branch.Info.parent.Is(jsonvalue.Array) {
		return stringAt(branch, "title")
	}
	return ""
}

// Format is the format that all of a shape's strings have, if there is one.
func (s *Shape) Format() (format string) {
	if s == nil {
		return ""
	}
	for _, form := range s.Forms {
		if form.Types&String == 0 {
			continue
		}
		own := form.keyword("format")
		if own == nil || format != "" && format != own.Text {
			return ""
		}
		format = own.Text
	}
	return format
}

// TupleLength is the number of items that have their meaning by position.
func (s *Shape) TupleLength() (length int) {
	if s != nil {
		for _, form := range s.Forms {
			length = max(length, len(form.prefix))
		}
	}
	return length
}

// AllowsKindOf reports whether a value may be of this one's JSON type. It takes all numbers for one type.
func (s *Shape) AllowsKindOf(value json.RawMessage) bool {
	return s.Allows(typesOfKinds[jsonvalue.KindOf(value)])
}

var typesOfKinds = map[jsonvalue.Kind]Type{
	jsonvalue.String: String, jsonvalue.Number: numeric, jsonvalue.True: Boolean, jsonvalue.False: Boolean,
	jsonvalue.Object: Object, jsonvalue.Array: Array, jsonvalue.Null: Null,
}

// ReadTyped reads what a person typed without quotes, in a cell or a form, as a value of a type that the shape
// allows. Where that may be text or something else, text stays text. A blank gives no value.
func (s *Shape) ReadTyped(text string, wasText bool) (value json.RawMessage, ok bool) {
	bare := strings.TrimSpace(text)
	if strings.EqualFold(bare, "true") || strings.EqualFold(bare, "false") {
		bare = strings.ToLower(bare)
	}
	switch value = json.RawMessage(bare); {
	case bare == "":
		return nil, true
	case s.Allows(String) && (wasText || bare == "null"):
		return jsonvalue.Quote(text), true
	case json.Valid(value) && s.AllowsKindOf(value) && jsonvalue.KindOf(value) != jsonvalue.String:
		return value, true
	case s.Allows(String):
		return jsonvalue.Quote(text), true
	default:
		return nil, false
	}
}

// Unite returns the shape that allows what any of the given ones does.
func Unite(shapes ...*Shape) *Shape { return unite(shapes) }
