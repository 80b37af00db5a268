package schema

import (
	"slices"

	"winnow/internal/jsonvalue"
)

// Type is a set of JSON types.
type Type uint8

// The JSON types. Number stands for fractions, so a schema's "number" is Integer|Number.
const (
	String Type = 1 << iota
	Integer
	Number
	Boolean
	Object
	Array
	Null

	anyType = Null<<1 - 1
)

var typeNames = []string{"string", "integer", "number", "boolean", "object", "array", "null"}

func (t Type) names() []string {
	if t&Number != 0 {
		t &^= Integer
	}
	var names []string
	for i, name := range typeNames {
		if t&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Shape outlines what a schema allows at one place in a record, with $ref, allOf, anyOf and
// oneOf worked out into a flat list of alternatives. It ignores bounds and conditions, so
// it may allow more than the schema does. A nil Shape allows anything. Shapes are read-only.
type Shape struct {
	Forms       []*Form
	Description string
	examples    *node
}

// Form is one alternative of a Shape.
type Form struct {
	Types Type
	// Properties are in the author's order.
	Properties []Property
	// Closed says that no other property is allowed.
	Closed bool
	// Map says that other properties are expected: the schema describes them, or names none.
	Map bool
	// Choices are the strings of its enum or const.
	Choices []string

	positions map[string]int // in Properties
	others    *Shape
	prefix    []*Shape
	items     *Shape
	enum      []*node // nil when any value will do
	options   []Option
	parts     []*node // the subschemas that it joins
}

// Property is a named member of an object.
type Property struct {
	Name     string
	Required bool
	Shape    *Shape
	// Title is the property's own. That of a schema which it refers to names a type, and not the property.
	Title, Description string
}

// Allows reports whether a value may have one of the given types.
func (s *Shape) Allows(t Type) bool {
	return s == nil || slices.ContainsFunc(s.Forms, func(f *Form) bool { return f.Types&t != 0 })
}

// AllowsString reports whether a value may be a string and, if there is an enum, this one.
func (s *Shape) AllowsString(text string) bool {
	return s == nil || slices.ContainsFunc(s.Forms, func(f *Form) bool {
		return f.Types&String != 0 && (f.enum == nil || slices.Contains(f.Choices, text))
	})
}

// IsChosen reports whether a scalar of a decoded record is one that the schema offers in an enum or a const,
// or is in a format that only machines write.
func (s *Shape) IsChosen(scalar any) bool {
	text, isString := scalar.(string)
	return s != nil && slices.ContainsFunc(s.Forms, func(f *Form) bool {
		if !isString {
			return f.enum != nil && f.Types&(Integer|Number) != 0
		}
		return slices.Contains(f.Choices, text) || f.Format() == "duration"
	})
}

// IsMap reports whether an object may have members that the schema does not name, and is expected to.
func (s *Shape) IsMap() bool {
	return s == nil || slices.ContainsFunc(s.Forms, func(f *Form) bool { return f.Map })
}

// Property finds a property by its exact name.
func (f *Form) Property(name string) (Property, bool) {
	i, ok := f.positions[name]
	if !ok {
		return Property{}, false
	}
	return f.Properties[i], true
}

// Format is that of the form's strings, such as "date". It is empty if the schema gives none.
func (f *Form) Format() string {
	if format := f.keyword("format"); format != nil {
		return format.Text
	}
	return ""
}

// Declares reports whether some alternative names the property.
func (s *Shape) Declares(name string) bool {
	return s != nil && slices.ContainsFunc(s.Forms, func(f *Form) bool { _, ok := f.positions[name]; return ok })
}

// Names lists the properties of every alternative, in the author's order.
func (s *Shape) Names() []string {
	if s == nil {
		return nil
	}
	var names []string
	for _, form := range s.Forms {
		for _, property := range form.Properties {
			names = append(names, property.Name)
		}
	}
	return names
}

// HasUniqueItems reports whether an array may hold no item twice.
func (s *Shape) HasUniqueItems() bool {
	return s != nil && slices.ContainsFunc(s.Forms, func(f *Form) bool { return f.keyword("uniqueItems").Is(jsonvalue.True) })
}

// IsTuple reports whether the schema gives an array's items their meaning by position.
func (s *Shape) IsTuple() bool {
	return s != nil && slices.ContainsFunc(s.Forms, func(f *Form) bool { return len(f.prefix) > 0 })
}

// MayOmit reports whether a property is declared, and required by no alternative.
func (s *Shape) MayOmit(name string) bool {
	return s.Declares(name) && !slices.ContainsFunc(s.Forms, func(f *Form) bool {
		property, _ := f.Property(name)
		return property.Required
	})
}

// Member returns the shape of an object's member.
func (s *Shape) Member(name string) *Shape {
	return s.step(Object, func(f *Form) *Shape {
		if property, ok := f.Property(name); ok {
			return property.Shape
		}
		return f.others
	})
}

// Item returns the shape of an array's item.
func (s *Shape) Item(index int) *Shape {
	return s.step(Array, func(f *Form) *Shape {
		if index < len(f.prefix) {
			return f.prefix[index]
		}
		return f.items
	})
}

// step unites what lies one level inside each alternative of the given type.
func (s *Shape) step(t Type, inside func(*Form) *Shape) *Shape {
	if s == nil {
		return nil
	}
	var buffer [4]*Shape
	shapes := buffer[:0]
	for _, form := range s.Forms {
		if form.Types&t != 0 {
			shapes = append(shapes, inside(form))
		}
	}
	return unite(shapes)
}

func unite(shapes []*Shape) *Shape {
	if slices.Contains(shapes, nil) {
		return nil
	}
	if len(shapes) == 1 {
		return shapes[0]
	}
	union := &Shape{}
	for _, shape := range shapes {
		union.Forms = appendNew(union.Forms, shape.Forms...)
	}
	return union
}

// keyword returns the first value that the form's subschemas give a keyword.
func (f *Form) keyword(name string) *node {
	for _, part := range f.parts {
		if value := part.Get(name); value != nil {
			return value
		}
	}
	return nil
}
