package simulate

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence"
)

const (
	// excerptBytes and maxChoices bound the work for one document.
	excerptBytes = 2048
	maxChoices   = 12
)

// A term is a date, a number or a word.
var term = regexp.MustCompile(`\d{4}-\d\d-\d\d|\d+(?:[.,]\d+)*|\pL{2,20}`)

// ground replaces a record's grounded values with the first of the document's
// terms that the schema allows, or else with null, or else leaves them.
func (t *knownTask) ground(record, document string) string {
	if !t.version.GroundsAnything() {
		return record
	}
	words, numbers := t.termsOf(document)
	root := jsonvalue.Decode([]byte(record))
	fits := func() bool {
		violations, _ := t.version.Schema().Validate(root, 1)
		return len(violations) == 0
	}
	paths := t.version.Grounded
	if t.version.GroundAll {
		paths = []string{""}
	}
	for _, path := range paths {
		eachLeaf(root, nil, strings.FieldsFunc(path, isPathSeparator), func(old any, set func(any)) {
			var choices []any
			switch old.(type) {
			case string:
				choices = words
			case json.Number:
				choices = numbers
			default:
				return
			}
			for _, choice := range slices.Concat(choices, []any{nil}) {
				if set(choice); fits() && isWrittenIn(document, choice) {
					return
				}
			}
			set(old)
		})
	}
	return encode(root)
}

func isPathSeparator(r rune) bool { return r == '.' || r == '[' || r == ']' }

// termsOf skips terms that may come from the task's prompt and not the document.
func (t *knownTask) termsOf(document string) (words, numbers []any) {
	for _, text := range term.FindAllString(document[:min(len(document), excerptBytes)], -1) {
		switch {
		case strings.Contains(t.version.Prompt, text):
		case text[0] <= '9' && json.Valid([]byte(text)):
			numbers = append(numbers, json.Number(text))
		default:
			words = append(words, text)
		}
	}
	// A prompt tends to put the meta first, so the last terms are the safest.
	slices.Reverse(words)
	slices.Reverse(numbers)
	return words[:min(len(words), maxChoices)], numbers[:min(len(numbers), maxChoices)]
}

func isWrittenIn(document string, value any) bool {
	_, missing := evidence.Find(document, map[string]any{"value": value}, []string{"value"})
	return len(missing) == 0
}

// eachLeaf visits the scalars at or below a path, which steps through arrays.
// set replaces value in its parent, and is nil for the root.
func eachLeaf(value any, set func(any), path []string, visit func(old any, set func(any))) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			eachLeaf(item, func(v any) { value[i] = v }, path, visit)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if len(path) == 0 || path[0] == name {
				eachLeaf(value[name], func(v any) { value[name] = v }, path[min(1, len(path)):], visit)
			}
		}
	default:
		if len(path) == 0 && set != nil {
			visit(value, set)
		}
	}
}
