package content

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"winnow/internal/llm"
)

// Likeness says how far two conversions may be of one file, although two converters made them.
type Likeness int

// The degrees of likeness.
const (
	Different Likeness = iota
	// Similar conversions have as many pages, and one has nearly all the numbers of the other. A better
	// converter adds numbers or drops them, whereas of two invoices from one sender, each has its own.
	Similar
	// Reordered conversions have the same images, and the same words in another order.
	Reordered
	// Same conversions differ in white space and the borders of cells alone.
	Same
)

// Compare judges a stored conversion and a new one.
func Compare(stored, now Content) Likeness {
	a, b := wordsOf(stored.Text), wordsOf(now.Text)
	sameData := func(a, b llm.Image) bool { return bytes.Equal(a.Data, b.Data) }
	sameImages := slices.EqualFunc(Images(stored.Pictures), Images(now.Pictures), sameData) && now.NotShown() == nil
	switch {
	case sameImages && slices.Equal(a, b):
		return Same
	case sameImages && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))):
		return Reordered
	case strings.Count(stored.Text, "\f") != strings.Count(now.Text, "\f"):
		return Different
	case now.Text == "" && len(now.Pictures) == 1 && now.Pictures[0].Name == ImageName:
		return Different // an image file is shown as it always was
	case hasNumbersOf(stored.Text, now.Text) || hasNumbersOf(now.Text, stored.Text):
		return Similar
	default:
		return Different
	}
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '|' })
}

var number = regexp.MustCompile(`[0-9]+`)

// hasNumbersOf allows for two numbers that a converter has run together, and for one in ten that is missing.
func hasNumbersOf(text, other string) bool {
	has, last := map[string]bool{}, ""
	for _, n := range number.FindAllString(text, -1) {
		has[n], has[last+n], last = true, true, n
	}
	wanted := number.FindAllString(other, -1)
	all := len(wanted)
	return 10*len(slices.DeleteFunc(wanted, func(n string) bool { return has[n] })) <= all
}
