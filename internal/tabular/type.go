package tabular

import (
	"slices"

	"winnow/internal/task/schema"
)

// Type is what a column holds. Any value may also be null or absent, and a record of another task version may have anything.
type Type string

// The types.
const (
	// Text is a string. If the schema also allows other scalars, they are taken as JSON spells them.
	Text Type = "text"
	// Integer is a whole number of any size, which JSON may spell as 1.0 or 1e3.
	Integer Type = "integer"
	// Number is an exact number, or a string that spells one, as Pydantic's Decimal allows.
	Number  Type = "number"
	Boolean Type = "boolean"
	// Date and Timestamp are strings in the formats date and date-time. A timestamp has an offset from UTC.
	Date      Type = "date"
	Timestamp Type = "timestamp"
	// JSON is anything else: a list, a tuple, a map, or a value of several kinds.
	JSON Type = "json"
)

// HasMembers reports whether a value is an object with named members, which then have columns of their own.
func HasMembers(shape *schema.Shape) bool {
	return isOnly(shape, schema.Object) && shape.Names() != nil
}

// TypeOf is the type of a column that holds a whole value.
func TypeOf(shape *schema.Shape) Type {
	const numbers = schema.Integer | schema.Number
	switch {
	case isOnly(shape, schema.Boolean):
		return Boolean
	case isOnly(shape, schema.Integer):
		return Integer
	case isOnly(shape, numbers):
		return Number
	case isOnly(shape, schema.String) && allStrings(shape, hasFormat("date")):
		return Date
	case isOnly(shape, schema.String) && allStrings(shape, hasFormat("date-time")):
		return Timestamp
	case shape.IsDecimal() && allStrings(shape, maySpellNumber):
		return Number
	case isOnly(shape, numbers|schema.String|schema.Boolean):
		return Text
	}
	return JSON
}

// isOnly reports whether every value but null has one of the types.
func isOnly(shape *schema.Shape, types schema.Type) bool {
	return shape.Allows(types) && !shape.Allows(^(types | schema.Null))
}

func allStrings(shape *schema.Shape, holds func(*schema.Form) bool) bool {
	return !slices.ContainsFunc(shape.Forms, func(f *schema.Form) bool { return f.Types&schema.String != 0 && !holds(f) })
}

func hasFormat(name string) func(*schema.Form) bool {
	return func(f *schema.Form) bool { return f.Format() == name }
}

// maySpellNumber is false of strings that stand for something else, such as the choice "unknown" beside a number.
func maySpellNumber(f *schema.Form) bool {
	return len(f.Choices) == 0 && (f.Format() == "" || f.Format() == "decimal")
}
