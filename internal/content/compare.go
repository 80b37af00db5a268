package content

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"winnow/internal/llm"
)

// Equivalent reports whether two conversions have the same images, and the same words in any order.
func Equivalent(a, b Content) bool {
	sameData := func(a, b llm.Image) bool { return bytes.Equal(a.Data, b.Data) }
	return slices.Equal(sortedWords(a.Text), sortedWords(b.Text)) && slices.EqualFunc(Images(a.Pictures), Images(b.Pictures), sameData)
}

func sortedWords(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '|' })
	slices.Sort(words)
	return words
}

// MayBeOneFile reports whether two converters may have made these texts of one file. A better converter
// adds numbers or drops them, whereas of two invoices from one sender, each has numbers that the other lacks.
func MayBeOneFile(a, b string) bool { return hasNumbersOf(a, b) || hasNumbersOf(b, a) }

var number = regexp.MustCompile(`[0-9]+`)

// hasNumbersOf allows for numbers that a converter has joined or parted.
func hasNumbersOf(text, other string) bool {
	const mostChecked, mayLackOneIn = 1000, 10
	digits, numbers, lacking := strings.Join(number.FindAllString(text, -1), ""), number.FindAllString(other, mostChecked), 0
	for _, n := range numbers {
		if !strings.Contains(digits, n) {
			lacking++
		}
	}
	return lacking*mayLackOneIn <= len(numbers)
}
