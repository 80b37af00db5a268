package schema

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"winnow/internal/jsonvalue"
	"winnow/internal/texts"
)

// Messages go back to a model and into the ledger, so what they quote is bounded.
const (
	maxQuoted = 80
	maxListed = 50
)

const (
	nothingHere = "nothing here"
	matching    = "a string that matches "
)

// boundWording says what each bound expects, given its value.
var boundWording = map[string]string{
	"minimum":          "at least %s",
	"maximum":          "at most %s",
	"exclusiveMinimum": "more than %s",
	"exclusiveMaximum": "less than %s",
	"multipleOf":       "a multiple of %s",
	"minLength":        "a length of at least %s",
	"maxLength":        "a length of at most %s",
	"minItems":         "at least %s item(s)",
	"maxItems":         "at most %s item(s)",
	"minProperties":    "at least %s field(s)",
	"maxProperties":    "at most %s field(s)",
	"not":              "a value that does not fit %s",
}

var formatExamples = map[string]string{
	"date": "2024-01-31", "time": "14:30:00Z", "date-time": "2024-01-31T14:30:00Z", "duration": "P3DT4H",
}

// explain rewords one of the validator's errors, whose own messages omit the value and often the field.
func (s *Schema) explain(invalid *jsonschema.ValidationError, record any) []finding {
	location := splitPointer(invalid.AbsoluteKeywordLocation)
	f := finding{at: splitPointer(invalid.InstanceLocation)}
	value := valueAt(record, f.at)
	if strings.Contains(invalid.KeywordLocation, "/propertyNames") && len(f.at) > 0 {
		f.found = "the field name " + quote(shorten(f.at[len(f.at)-1]))
	} else {
		f.found = describeValue(value)
	}
	keyword := follow(s.root, location)
	switch {
	case invalid.Message == "not allowed":
		f.expected = []string{nothingHere}
	case len(location) > 0 && location[len(location)-1] == "minContains":
		owner := follow(s.root, location[:len(location)-1])
		f.expected = []string{"more items that fit " + shorten(asWritten(owner.Get("contains")))}
	case keyword == nil:
		f.expected = []string{"a value that fits the schema (" + shorten(invalid.Message) + ")"}
	case keyword.Key == "required" || keyword.Key == "additionalProperties":
		object, _ := value.(map[string]any)
		return fieldFindings(keyword, object, f.at)
	case keyword.Info.parent.Is(jsonvalue.Array) && keyword.Is(jsonvalue.String): // a name in dependentRequired
		f.at, f.found = append(f.at, keyword.Text), "it missing"
		f.expected = []string{"this field, which is required with " + quote(keyword.Info.parent.Key)}
	default:
		f.keyword, f.bound, f.expected = keyword.Key, keyword.Text, s.expectation(keyword, invalid.Message)
		if text, ok := value.(string); ok && strings.HasSuffix(keyword.Key, "Length") {
			f.found += fmt.Sprintf(" of length %d", utf8.RuneCountInString(text))
		}
	}
	return []finding{f}
}

func (s *Schema) expectation(keyword *node, fallback string) (expected []string) {
	switch keyword.Key {
	case "type":
		for _, name := range oneOrMany(keyword) {
			expected = append(expected, withArticle(name.Text))
		}
	case "enum":
		for _, value := range keyword.Children {
			expected = append(expected, shorten(value.String()))
		}
	case "const":
		expected = []string{shorten(keyword.String())}
	case "format":
		expected = []string{"a valid " + keyword.Text}
		if example := formatExamples[keyword.Text]; example != "" {
			expected[0] += ", written like " + example
		}
	case "pattern", backtrackingKeyword:
		expected = []string{matching + texts.Truncate(s.patterns[keyword.Info.parent], 4*maxQuoted)}
	case "uniqueItems":
		expected = []string{"no item twice (" + fallback + ")"}
	case "oneOf":
		expected = []string{"a value that fits exactly one alternative (it fits several)"}
	default:
		if wording := boundWording[keyword.Key]; wording != "" {
			return []string{fmt.Sprintf(wording, shorten(asWritten(keyword)))}
		}
		expected = []string{"a value that fits " + keyword.Key + " (" + shorten(fallback) + ")"}
	}
	return expected
}

// fieldFindings names each missing or unknown field, where the validator reports only their object.
func fieldFindings(keyword *node, object map[string]any, at []string) []finding {
	var findings []finding
	add := func(name, expected, found string) {
		findings = append(findings, finding{at: append(slices.Clip(at), name), keyword: keyword.Key, expected: []string{expected}, found: found})
	}
	if keyword.Key == "required" {
		for _, name := range keyword.Children {
			if _, present := object[name.Text]; !present {
				add(name.Text, "this required field", "it missing")
			}
		}
		return findings
	}
	unknown := maps.Clone(object)
	var known []string
	for _, property := range keyword.Info.parent.Get("properties").List() {
		delete(unknown, property.Key)
		known = append(known, shorten(property.Key))
	}
	for _, property := range keyword.Info.parent.Get("patternProperties").List() {
		pattern := regexp.MustCompile(property.Key) // It compiled when the schema was loaded.
		maps.DeleteFunc(unknown, func(name string, _ any) bool { return pattern.MatchString(name) })
		known = append(known, "names that match "+shorten(property.Info.written.Key))
	}
	expected := "only the schema's fields (" + texts.Truncate(joinLimited(known, ", "), 4*maxQuoted) + ")"
	for name := range unknown {
		add(name, expected, "this unknown field")
	}
	return findings
}

func withArticle(typeName string) string {
	switch typeName {
	case "null":
		return typeName
	case "integer", "object", "array":
		return "an " + typeName
	default:
		return "a " + typeName
	}
}

func describeValue(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case bool:
		return fmt.Sprint(value)
	case string:
		return "the string " + quote(shorten(value))
	case map[string]any:
		return fmt.Sprintf("an object with %d field(s)", len(value))
	case []any:
		return fmt.Sprintf("an array of %d item(s)", len(value))
	default:
		return "the number " + shorten(fmt.Sprint(value))
	}
}

func shorten(text string) string { return texts.Truncate(text, maxQuoted) }

func joinLimited(items []string, separator string) string {
	if extra := len(items) - maxListed; extra > 0 {
		return strings.Join(items[:maxListed], separator) + fmt.Sprintf("%s%d others", separator, extra)
	}
	return strings.Join(items, separator)
}
