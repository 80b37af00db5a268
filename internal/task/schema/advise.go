package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/jsonvalue"
)

// Advise is [Schema.Validate] for a person who sees each message beside its field, and knows neither JSON
// nor the schema. Its paths are those of [jsonvalue.Place].
func (s *Schema) Advise(value any) (violations []Violation) {
	findings, err := s.check(value)
	if err != nil {
		return []Violation{{Message: err.Error()}}
	}
	slices.SortFunc(findings, compareFindings)
	for _, f := range findings {
		violations = append(violations, Violation{Path: placeIn(value, f.at).Path, Message: f.advice(valueAt(value, f.at))})
	}
	return slices.Compact(violations)
}

func placeIn(value any, at []string) (place jsonvalue.Place) {
	for i, token := range at {
		if _, inArray := value.([]any); inArray {
			index, _ := strconv.Atoi(token) // the validator wrote it
			place = place.Item(index)
		} else {
			place = place.Member(token)
		}
		value = valueAt(value, at[i:i+1])
	}
	return place
}

// plainTerms puts a finding's expectations in everyday words.
var plainTerms = map[string]string{
	"a string": "text", "an integer": "a whole number", "a boolean": "yes or no", "an object": "a group of fields", "an array": "a list",
	"a valid date, written like 2024-01-31":                "a real date, written year first, like 2024-01-31",
	"a valid time, written like 14:30:00Z":                 "a time with its zone, like 14:30:00+01:00",
	"a valid date-time, written like 2024-01-31T14:30:00Z": "a date and a time with its zone, like 2024-01-31T14:30:00+01:00",
	"a valid email": "an e-mail address, like name@example.com",
	"a valid uri":   "a full web address, like https://example.com",
}

// countAdvice has the start of a sentence and what is counted, for each bound on a count.
var countAdvice = map[string][2]string{
	"minLength": {"Needs at least", "character"}, "maxLength": {"Can have at most", "character"},
	"minItems": {"Needs at least", "row"}, "maxItems": {"Can have at most", "row"},
	"minProperties": {"Needs at least", "field"}, "maxProperties": {"Can have at most", "field"},
}

func (f finding) advice(value any) string {
	const mostNamed = 4
	expected := slices.DeleteFunc(slices.Clone(f.expected), func(e string) bool { return e == "null" })
	for i, e := range expected {
		expected[i] = cmp.Or(plainTerms[e], e)
	}
	isChoice := f.keyword == "enum" || f.keyword == "const"
	switch count, counts := countAdvice[f.keyword]; {
	case f.keyword == "additionalProperties" || slices.Equal(expected, []string{nothingHere}):
		return "Does not belong in this record. Empty it."
	case len(expected) == 0:
		return "Must be empty."
	case value == nil && len(f.at) > 0:
		return "Needs a value."
	case counts && f.bound == "1":
		return count[0] + " 1 " + count[1] + "."
	case counts:
		return count[0] + " " + f.bound + " " + count[1] + "s."
	case isChoice && len(expected) > mostNamed:
		return "Is not one of the allowed values."
	case f.keyword == "pattern" || f.keyword == backtrackingKeyword:
		return "Is not written in the required way. It must match " + strings.TrimPrefix(expected[0], matching)
	case f.keyword == "uniqueItems":
		return "Has the same row twice."
	case f.keyword == "oneOf":
		return "Fits several kinds of entry, and must fit only one."
	case f.keyword == "not":
		return "Is not allowed here."
	default:
		return "Must be " + joinLimited(expected, " or ") + "."
	}
}
