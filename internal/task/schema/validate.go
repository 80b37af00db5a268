package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"winnow/internal/jsonvalue"
)

// Violation is one way in which a value fails the schema.
type Violation struct {
	// Path is the place, such as lines[2].sku. It is empty for the record as a whole.
	Path string
	// Message says what was expected and what was found.
	Message string
}

// Validate checks a value made of map[string]any, []any, string, bool, json.Number and nil.
// It returns at most limit violations, ordered by path, and how many more there are.
func (s *Schema) Validate(value any, limit int) (violations []Violation, more int) {
	findings, err := s.check(value)
	if err != nil {
		return []Violation{{Message: err.Error()}}, 0
	}
	slices.SortFunc(findings, compareFindings)
	findings = slices.CompactFunc(findings, func(a, b finding) bool { return compareFindings(a, b) == 0 })
	for _, f := range findings[:min(limit, len(findings))] {
		violations = append(violations, Violation{Path: pathIn(value, f.at), Message: f.message()})
	}
	return violations, len(findings) - len(violations)
}

// check lists what is wrong with a value, or says why it cannot.
func (s *Schema) check(value any) (findings []finding, err error) {
	defer func() {
		if cause := recover(); cause != nil { // The validator panics on, among others, huge exponents.
			findings, err = nil, errors.New("the record could not be checked: "+shorten(fmt.Sprint(cause)))
		}
	}()
	if s.recursive && !isCheapToValidate(s.root, value) {
		return nil, errors.New("the record is nested too deeply to be checked against this schema")
	}
	if err = s.validator.Validate(value); err == nil {
		return nil, nil
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return s.findings(invalid, value), nil
	}
	return nil, errors.New(shorten(err.Error()))
}

// finding is a violation in parts, so that those of a union's branches can be joined.
type finding struct {
	at       []string
	keyword  string
	expected []string // any one of them would do
	found    string
	bound    string // the keyword's value, if that is a scalar
}

func (f finding) message() string {
	return "expected " + joinLimited(f.expected, " or ") + ", found " + f.found
}

func compareFindings(a, b finding) int {
	if order := slices.CompareFunc(a.at, b.at, compareTokens); order != 0 {
		return order
	}
	return cmp.Or(slices.Compare(a.expected, b.expected), cmp.Compare(a.found, b.found))
}

// compareTokens puts indexes in numeric order, ahead of names.
func compareTokens(a, b string) int {
	width := func(token string) int {
		if strings.Trim(token, "0123456789") == "" {
			return len(token)
		}
		return jsonvalue.MaxNumberLength
	}
	return cmp.Or(cmp.Compare(width(a), width(b)), cmp.Compare(a, b))
}

// findings flattens the validator's tree of errors.
func (s *Schema) findings(invalid *jsonschema.ValidationError, record any) []finding {
	if len(invalid.Causes) == 0 || strings.HasPrefix(invalid.Message, "valid must be") { // the latter is "contains"
		return s.explain(invalid, record)
	}
	branches := make([][]finding, len(invalid.Causes))
	for i, cause := range invalid.Causes {
		branches[i] = s.findings(cause, record)
	}
	if invalid.Message == "anyOf failed" || invalid.Message == "oneOf failed" {
		return nearestBranch(branches, len(splitPointer(invalid.InstanceLocation)))
	}
	return slices.Concat(branches...)
}

// nearestBranch reports a failed union by the branch that the value was evidently meant for.
func nearestBranch(branches [][]finding, depth int) []finding {
	for _, keywords := range []struct {
		depth int
		names []string
	}{
		{depth, []string{"type"}},              // another kind of value altogether
		{depth + 1, []string{"const", "enum"}}, // another member of a tagged union
	} {
		rulesOut := func(f finding) bool { return len(f.at) == keywords.depth && slices.Contains(keywords.names, f.keyword) }
		var reasons []finding
		var left [][]finding
		for _, branch := range branches {
			if i := slices.IndexFunc(branch, rulesOut); i >= 0 {
				reasons = append(reasons, branch[i])
			} else {
				left = append(left, branch)
			}
		}
		if len(left) > 0 {
			branches = left
		} else if joined, ok := join(reasons); ok && len(branches) > 1 {
			return joined
		}
	}
	all := slices.Concat(branches...)
	if joined, ok := join(all); ok && len(all) == len(branches) {
		return joined
	}
	return slices.MinFunc(branches, func(a, b []finding) int { return cmp.Compare(len(a), len(b)) })
}

// join makes one finding of several about the same place.
func join(findings []finding) ([]finding, bool) {
	joined := findings[0]
	joined.expected = nil
	for _, f := range findings {
		if !slices.Equal(f.at, joined.at) {
			return nil, false
		}
		joined.expected = appendNew(joined.expected, f.expected...)
	}
	return []finding{joined}, true
}

func valueAt(value any, at []string) any {
	for _, token := range at {
		switch container := value.(type) {
		case map[string]any:
			value = container[token]
		case []any:
			i, err := strconv.Atoi(token)
			if err != nil || i < 0 || i >= len(container) {
				return nil
			}
			value = container[i]
		}
	}
	return value
}

func pathIn(value any, at []string) string {
	path := ""
	for i, token := range at {
		if _, inArray := value.([]any); inArray {
			path += "[" + token + "]"
		} else {
			path = JoinPath(path, token)
		}
		value = valueAt(value, at[i:i+1])
	}
	return path
}

// JoinPath adds a property's name to a path, in brackets if a dot would mislead.
func JoinPath(path, name string) string {
	switch quoted := quote(shorten(name)); {
	case quoted != `"`+name+`"` || name == "" || strings.ContainsAny(name, ".[]"):
		return path + "[" + quoted + "]"
	case path == "":
		return name
	default:
		return path + "." + name
	}
}
