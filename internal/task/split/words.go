package split

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// wordPattern matches a number, a character of a script that has no spaces, or a run of other letters.
var wordPattern = regexp.MustCompile(`\p{Nd}+(?:[.,']\p{Nd}+)*|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|` +
	`[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+`)

// words returns the words and numbers of a text, in forms that most respellings leave alone.
// Unlike evidence, they only have to tell one line from its neighbours.
func words(text string) (found []string) {
	for _, word := range wordPattern.FindAllString(strings.ToLower(norm.NFKC.String(text)), -1) {
		found = append(found, digitsOf(word))
		// What looks like one number may be several cells of a CSV file, or a date.
		pieces := strings.Split(word, ",")
		if len(pieces) == 1 && strings.Count(word, ".") > 1 {
			pieces = strings.Split(word, ".")
		}
		for i := 0; len(pieces) > 1 && i < len(pieces); i++ {
			found = append(found, digitsOf(pieces[i]))
		}
	}
	return found
}

// digitsOf drops a number's separators, and the zeros that start it or end its fraction. It leaves any other word alone.
func digitsOf(word string) string {
	const separators, thousands = ".,'", 3
	if last := strings.LastIndexAny(word, separators); last >= 0 && len(word)-last-1 != thousands {
		word = strings.TrimRight(word, "0")
	}
	word = strings.Join(strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(separators, r) }), "")
	if word = strings.TrimLeft(word, "0"); word == "" {
		return "0"
	}
	return word
}

func numbersAmong(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		first, _ := utf8.DecodeRuneInString(word)
		return !unicode.IsDigit(first)
	})
}

// wordsIn returns the words of an item's own values, and those of the lists inside it.
func wordsIn(value any) (own, listed []string) {
	switch value := value.(type) {
	case string:
		return words(value), nil
	case json.Number:
		return words(string(value)), nil
	case []any:
		for _, item := range value {
			a, b := wordsIn(item)
			listed = append(append(listed, a...), b...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			a, b := wordsIn(value[name])
			own, listed = append(own, a...), append(listed, b...)
		}
	}
	return own, listed
}

// distinct returns each word once, in sorted order.
func distinct(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

// containsAll reports whether words has each of some others.
func containsAll(words, others []string) bool {
	return !slices.ContainsFunc(others, func(word string) bool { return !slices.Contains(words, word) })
}
