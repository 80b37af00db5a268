package parse

import (
	"slices"
	"strings"

	"winnow/internal/task/schema"
)

// convert gives a scalar the type that the schema asks for, if it has one meaning in that type.
func (f *fitter) convert(n *node, shape *schema.Shape) {
	const numeric = schema.Integer | schema.Number
	switch {
	case n.kind == text && shape.AllowsString(n.text):
	case n.kind == text:
		_ = f.asChoice(n, shape) || f.asLiteral(n, shape) || f.asNumber(n, shape, numberInString)
	case n.kind == bare && n.text == leadingDigits(n.text) && shape.Allows(numeric) && shape.Allows(schema.String):
		// 007 may be a code or a number.
	case n.kind == bare:
		if f.asChoice(n, shape) {
			f.repairs |= unquotedValue
		} else if !f.asNumber(n, shape, numberSpelling) && n.text == leadingDigits(n.text) {
			f.asString(n, shape)
		}
	case n.kind == number && !shape.Allows(numeric):
		f.asString(n, shape)
	}
}

func (f *fitter) asChoice(n *node, shape *schema.Shape) bool {
	choice, ok := f.speller.choice(shape, n.text)
	if n.kind == bare && !ok && shape != nil && slices.ContainsFunc(shape.Forms, func(form *schema.Form) bool { return slices.Contains(form.Choices, n.text) }) {
		choice, ok = n.text, true
	}
	if !ok {
		return false
	}
	if choice != n.text {
		f.repairs |= enumCase
	}
	n.kind, n.text = text, choice
	return true
}

func (f *fitter) asLiteral(n *node, shape *schema.Shape) bool {
	switch word := strings.ToLower(strings.TrimSpace(n.text)); {
	case (word == "true" || word == "yes") && shape.Allows(schema.Boolean):
		n.kind, n.text = boolean, "true"
	case (word == "false" || word == "no") && shape.Allows(schema.Boolean):
		n.kind, n.text = boolean, "false"
	case word == "null" && shape.Allows(schema.Null):
		n.kind, n.text = null, word
	default:
		return false
	}
	f.repairs |= literalInString
	return true
}

func (f *fitter) asNumber(n *node, shape *schema.Shape, repair repairs) bool {
	if !shape.Allows(schema.Integer|schema.Number) || len(n.text) > 2*f.opts.Limits.NumberLength {
		return false
	}
	digits, unit, ok := readQuantity(n.text)
	if !ok || unit != "" && (shape == nil || !namesUnit(f.fieldName(), shape.Description, unit)) {
		return false
	}
	if unit != "" {
		repair |= unitRemoved
	}
	if whole, fraction, _ := strings.Cut(digits, "."); strings.Trim(fraction, "0") == "" && !shape.Allows(schema.Number) {
		digits = whole // so that SQL can cast it to an integer
	}
	n.kind, n.text = number, digits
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
	if shape.AllowsString(n.text) {
		n.kind = text
		f.repairs |= numberAsString
	}
}

// fitEncoded replaces a string by the object or array that it holds.
func (f *fitter) fitEncoded(n *node, shape *schema.Shape) bool {
	outer := f.origin
	inner, from, ok := f.decodeString(n, outer)
	if !ok || inner.kind == object && !shape.Allows(schema.Object) || inner.kind == array && !shape.Allows(schema.Array) {
		return false
	}
	inner.key, f.origin = n.key, from
	f.fit(&inner, shape)
	*n, f.habits, f.encodings = inner, outer.habits, outer.encodings
	return true
}
