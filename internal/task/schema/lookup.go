package schema

import (
	"strings"

	"winnow/internal/jsonvalue"
)

// Field describes the values at one place in a record. For a list, these are its items.
type Field struct {
	// Types holds "null" only if the field itself may be null.
	Types       []string
	Format      string
	Description string
	// Enum says that the values come from a fixed list.
	Enum bool
}

// Field finds a field by its dotted path, such as "lines.sku" or "lines[].sku".
func (s *Schema) Field(path string) (Field, bool) {
	shape, ok := findField(s.shape, strings.TrimPrefix(strings.ReplaceAll(path, "[]", ""), "."))
	if !ok {
		return Field{}, false
	}
	nullable, outer := shape.Allows(Null), shape
	if shape = insideLists(shape); shape == nil {
		return Field{Types: anyType.names()}, true
	}
	field := Field{Description: outer.Description}
	var types Type
	for _, form := range shape.Forms {
		types |= form.Types
		field.Enum = field.Enum || form.enum != nil && form.Types != Null
		if format := form.keyword("format"); format != nil {
			field.Format = format.Text
		}
	}
	if types &^= Null; nullable {
		types |= Null
	}
	field.Types = types.names()
	return field, true
}

func findField(shape *Shape, path string) (*Shape, bool) {
	if shape = insideLists(shape); shape == nil || path == "" {
		return nil, path != ""
	}
	if shape.Declares(path) { // Tried whole first, as a name may hold a dot.
		return shape.Member(path), true
	}
	name, rest, nested := strings.Cut(path, ".")
	switch {
	case !shape.Declares(name) && !shape.IsMap():
		return nil, false
	case nested:
		return findField(shape.Member(name), rest)
	default:
		return shape.Member(name), true
	}
}

// insideLists steps through arrays to the values that they hold.
func insideLists(shape *Shape) *Shape {
	for range jsonvalue.MaxNesting {
		if shape == nil || !shape.Allows(Array) || shape.Allows(anyType&^(Array|Null)) {
			break
		}
		shape = shape.Item(0)
	}
	return shape
}
