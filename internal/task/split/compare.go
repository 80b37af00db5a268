package split

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"winnow/internal/jsonvalue"
)

// same reports whether two values are equal, apart from the case of letters and the spelling of numbers.
func same(a, b any) bool {
	switch a := a.(type) {
	case string:
		b, ok := b.(string)
		return ok && strings.EqualFold(a, b)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && jsonvalue.SameNumber(string(a), string(b))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, same)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, same)
	default:
		return a == b
	}
}

// compatible reports whether two values may be one that was spelled in two ways, or that a
// boundary has cut through. Their lists may differ, since a list is what is most often cut.
func compatible(a, b any) bool {
	if isBlank(a) || isBlank(b) {
		return true
	}
	switch a := a.(type) {
	case string:
		b, ok := b.(string)
		return ok && respelled(a, b)
	case []any:
		_, ok := b.([]any)
		return ok
	case map[string]any:
		b, ok := b.(map[string]any)
		for name, value := range a {
			ok = ok && compatible(value, b[name])
		}
		return ok
	default:
		return same(a, b)
	}
}

// shareValue reports whether two values are alike, or have such values in one place or in one list.
func shareValue(a, b any) bool {
	switch a := a.(type) {
	case nil:
		return false
	case string:
		b, ok := b.(string)
		return ok && respelled(a, b)
	case []any:
		b, _ := b.([]any)
		return slices.ContainsFunc(a, func(x any) bool {
			return slices.ContainsFunc(b, func(y any) bool { return compatible(x, y) && shareValue(x, y) })
		})
	case map[string]any:
		b, _ := b.(map[string]any)
		for name, value := range a {
			if shareValue(value, b[name]) {
				return true
			}
		}
		return false
	default:
		return same(a, b)
	}
}

// completes reports whether an object has a value that another lacks.
func completes(a, b any) bool {
	x, _ := a.(map[string]any)
	y, _ := b.(map[string]any)
	for name, value := range x {
		if !isBlank(value) && isBlank(y[name]) {
			return true
		}
	}
	return false
}

func isBlank(value any) bool { return value == nil || isAllNull(value) }

// respelled reports whether two strings differ only in case, punctuation, abbreviations and the order of their words.
func respelled(a, b string) bool {
	x, y := words(a), words(b)
	if len(x) == 0 || len(x) != len(y) {
		return strings.EqualFold(a, b)
	}
	if !slices.Equal(numbersAmong(x), numbersAmong(y)) {
		return false // 4 x 20 is not 20 x 4
	}
	for _, word := range x {
		i := slices.Index(y, word)
		if i < 0 {
			i = slices.IndexFunc(y, func(other string) bool { return abbreviates(word, other) || abbreviates(other, word) })
		}
		if i < 0 {
			return false
		}
		y = slices.Delete(y, i, i+1)
	}
	return true
}

// abbreviates reports whether short is the first letter of a word and some of its later ones.
func abbreviates(short, word string) bool {
	letters := []rune(short)
	if len(letters) < 2 || !unicode.IsLetter(letters[0]) || !strings.HasPrefix(word, string(letters[0])) {
		return false
	}
	for _, letter := range word {
		if len(letters) > 0 && letter == letters[0] {
			letters = letters[1:]
		}
	}
	return len(letters) == 0
}
