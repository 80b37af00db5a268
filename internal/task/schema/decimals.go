package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
)

// IsDecimal reports whether a value may be a fraction or a string, as with Pydantic's Decimal.
// A numeral in a string is then one more spelling of a number.
func (s *Shape) IsDecimal() bool {
	return s != nil && s.Allows(Number) && s.Allows(String) && !s.Allows(Boolean|Object|Array)
}

// WithNumbers returns a value in which each decimal that is a numeral in a string has become a number.
// It is for checking and comparing records, which keep their own spelling.
func (s *Shape) WithNumbers(value json.RawMessage) json.RawMessage {
	if s == nil {
		return value
	}
	changed := false
	inner := func(shape *Shape, old json.RawMessage) json.RawMessage {
		converted := shape.WithNumbers(old)
		changed = changed || !bytes.Equal(converted, old)
		return converted
	}
	switch jsonvalue.KindOf(value) {
	case jsonvalue.String:
		if s.IsDecimal() {
			return numberIn(value)
		}
	case jsonvalue.Object:
		members := jsonvalue.Members(value)
		for i, m := range members {
			members[i].Value = inner(s.Member(m.Name), m.Value)
		}
		if changed {
			return jsonvalue.Join(members)
		}
	case jsonvalue.Array:
		items := jsonvalue.Items(value)
		for i, item := range items {
			items[i] = inner(s.Item(i), item)
		}
		if changed {
			return jsonvalue.JoinItems(items)
		}
	}
	return value
}

// numberIn returns the number that a string spells, or else the string. JSON has no +5, 05, .5 or 5.
func numberIn(quoted json.RawMessage) json.RawMessage {
	numeral := jsonvalue.Text(quoted)
	if _, ok := jsonvalue.ParseDecimal(numeral); !ok || !jsonvalue.IsWithinLimits(numeral) {
		return quoted
	}
	sign, exponent := "", ""
	if numeral[0] == '-' {
		sign = "-"
	}
	if i := strings.IndexAny(numeral, "eE"); i >= 0 {
		numeral, exponent = numeral[:i], numeral[i:]
	}
	digits := strings.TrimSuffix(strings.TrimLeft(numeral, "+-0"), ".")
	if digits == "" || digits[0] == '.' {
		digits = "0" + digits
	}
	return json.RawMessage(sign + digits + exponent)
}

// WithNumbers is [Shape.WithNumbers] for a decoded record. It costs nothing if the schema has no decimal.
func (s *Schema) WithNumbers(record any) any {
	if !s.hasDecimals {
		return record
	}
	return jsonvalue.Decode(s.shape.WithNumbers(jsonvalue.Encode(record)))
}

func hasDecimals(s *Shape, seen map[*Shape]bool) bool {
	if s == nil || seen[s] {
		return false
	}
	seen[s] = true
	within := func(inner *Shape) bool { return hasDecimals(inner, seen) }
	return s.IsDecimal() || slices.ContainsFunc(s.Forms, func(f *Form) bool {
		return within(f.others) || within(f.items) || slices.ContainsFunc(f.prefix, within) ||
			slices.ContainsFunc(f.Properties, func(p Property) bool { return within(p.Shape) })
	})
}
