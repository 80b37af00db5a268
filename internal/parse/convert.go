package parse

import (
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// convert gives a scalar the type that the schema asks for, if it has one meaning in that type.
func (f *fitter) convert(n *node, shape *schema.Shape) {
	const numeric = schema.Integer | schema.Number
	switch {
	case n.Kind == text && shape.AllowsString(n.Text):
	case n.Kind == text:
		_ = f.asChoice(n, shape) || f.asLiteral(n, shape) || f.asNumber(n, shape, numberInString)
	case n.Kind == bare && n.Text == leadingDigits(n.Text) && shape.Allows(numeric) && shape.Allows(schema.String):
		// 007 may be a code or a number.
	case n.Kind == bare:
		if f.asChoice(n, shape) {
			f.repairs |= unquotedValue
		} else if !f.asNumber(n, shape, numberSpelling) && n.Text == leadingDigits(n.Text) {
			f.asString(n, shape)
		}
	case n.Kind == number && !shape.Allows(numeric):
		f.asString(n, shape)
	}
}

func (f *fitter) asChoice(n *node, shape *schema.Shape) bool {
	choice, ok := f.speller.choice(shape, n.Text)
	if n.Kind == bare && !ok && shape != nil && slices.ContainsFunc(shape.Forms, func(form *schema.Form) bool { return slices.Contains(form.Choices, n.Text) }) {
		choice, ok = n.Text, true
	}
	if !ok {
		return false
	}
	if choice != n.Text {
		f.repairs |= enumCase
	}
	n.Kind, n.Text = text, choice
	return true
}

func (f *fitter) asLiteral(n *node, shape *schema.Shape) bool {
	switch word := strings.ToLower(strings.TrimSpace(n.Text)); {
	case (word == "true" || word == "yes") && shape.Allows(schema.Boolean):
		n.SetLiteral("true")
	case (word == "false" || word == "no") && shape.Allows(schema.Boolean):
		n.SetLiteral("false")
	case word == "null" && shape.Allows(schema.Null):
		n.SetLiteral(word)
	default:
		return false
	}
	f.repairs |= literalInString
	return true
}

func (f *fitter) asNumber(n *node, shape *schema.Shape, repair repairs) bool {
	if !shape.Allows(schema.Integer|schema.Number) || len(n.Text) > 2*jsonvalue.MaxNumberLength {
		return false
	}
	digits, unit, ok := readQuantity(n.Text)
	if !ok || unit != "" && (shape == nil || !namesUnit(f.fieldName(), shape.Description, unit)) {
		return false
	}
	if unit != "" {
		repair |= unitRemoved
	}
	if whole, fraction, _ := strings.Cut(digits, "."); strings.Trim(fraction, "0") == "" && !shape.Allows(schema.Number) {
		digits = whole // so that SQL can cast it to an integer
	}
	n.Kind, n.Text = number, digits
	f.repairs |= repair
	return true
}

// fieldName is the name of the nearest field around the current value.
func (f *fitter) fieldName() string {
	for _, s := range slices.Backward(f.path) {
		if s.index < 0 {
			return s.key
		}
	}
	return ""
}

func (f *fitter) asString(n *node, shape *schema.Shape) {
	if shape.AllowsString(n.Text) {
		n.Kind = text
		f.repairs |= numberAsString
	}
}

// fitEncoded replaces a string by the object or array that it holds.
func (f *fitter) fitEncoded(n *node, shape *schema.Shape) bool {
	outer := f.origin
	inner, from, ok := f.decodeString(n, outer)
	if !ok || inner.Kind == object && !shape.Allows(schema.Object) || inner.Kind == array && !shape.Allows(schema.Array) {
		return false
	}
	inner.Key, f.origin = n.Key, from
	f.fit(inner, shape)
	*n, f.escapeStyle, f.encodings = *inner, outer.escapeStyle, outer.encodings
	return true
}
