package fold

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Folded text has several blanks, because they mean different things beside digits.
const (
	Space     = ' '  // may group thousands, or separate two numbers
	ThinSpace = '\v' // a no-break or thin space, which groups thousands
	Tab       = '\t'
	LineBreak = '\n'
	// PageBreak stands before the line break that ends a page.
	PageBreak = '\f'
	// Separator keeps its neighbours apart, and says nothing of the layout.
	Separator = '\r'
)

// Range is a range of bytes in folded text. End is exclusive.
type Range struct{ Start, End int }

// Overlaps reports whether two ranges have a byte in common.
func (r Range) Overlaps(other Range) bool { return r.Start < other.End && other.Start < r.End }

// Occurrence is a place where a text has a value.
type Occurrence struct {
	Range
	// Whole says that it is no part of a longer token, as 47 is in Brand47 and 4 in 1/4-28.
	Whole bool
}

// OccurrenceAt describes the value at r.
func OccurrenceAt(text string, r Range) Occurrence {
	const joiners = "-/.:_"
	before, after := text[:r.Start], text[r.End:]
	if strings.HasSuffix(before, ":") && !IsDigit(LastRune(before[:len(before)-1])) { // after a label, not in a time
		before = ""
	}
	if before != "" && strings.IndexByte(joiners, before[len(before)-1]) >= 0 {
		before = before[:len(before)-1]
	}
	if after != "" && strings.IndexByte(joiners, after[0]) >= 0 {
		after = after[1:]
	}
	return Occurrence{r, !InWord(LastRune(before)) && !InWord(FirstRune(after))}
}

// IsBlank reports whether c is one of those blanks.
func IsBlank(c byte) bool {
	return c == Space || c == ThinSpace || c == Tab || c == LineBreak || c == PageBreak || c == Separator
}

// IsDigit reports whether c is a digit. Folding makes every script's digits ASCII.
func IsDigit[T byte | rune](c T) bool { return '0' <= c && c <= '9' }

// DigitsAt counts the digits from text[i] on.
func DigitsAt(text string, i int) int {
	n := 0
	for i+n < len(text) && IsDigit(text[i+n]) {
		n++
	}
	return n
}

// IsMark reports whether r only completes the character before it. Folding takes
// Hangul syllables apart, so their vowels and finals count too.
func IsMark(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.IsMark(r) || 0x1160 <= r && r <= 0x11FF)
}

// IsUnspaced reports whether r is of a script that has no spaces between words.
func IsUnspaced(r rune) bool {
	return r >= 0x0E00 && (0x4E00 <= r && r <= 0x9FFF || r == 'ー' || r == 0x3099 || r == 0x309A || unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan))
}

// IsLetter reports whether r is part of a word in a script that has spaces between words.
func IsLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r && r <= 'z'
	}
	return !IsUnspaced(r) && (unicode.IsLetter(r) || IsMark(r))
}

// InWord reports whether r is such a letter, or a digit.
func InWord(r rune) bool { return IsDigit(r) || IsLetter(r) }

// FirstRune returns the character that text begins with, or U+FFFD if it is empty.
func FirstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

// LastRune returns the character that text ends with, or U+FFFD if it is empty.
func LastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

// FirstWord returns the letters that text begins with.
func FirstWord(text string) string {
	for i, r := range text {
		if !IsLetter(r) {
			return text[:i]
		}
	}
	return text
}

// LastWord returns the letters that text ends with.
func LastWord(text string) string { return text[len(strings.TrimRightFunc(text, IsLetter)):] }

// CutSpace removes the one space, of either width, that text may begin with.
func CutSpace(text string) string {
	if text != "" && (text[0] == Space || text[0] == ThinSpace) {
		return text[1:]
	}
	return text
}

// Vocabulary maps the folded form of each word, in lists with spaces between words, to the key of its list.
func Vocabulary[T comparable](lists map[T]string) map[string]T {
	meanings := map[string]T{}
	for meaning, list := range lists {
		for word := range strings.FieldsSeq(list) {
			meanings[Text(word)] = meaning
		}
	}
	return meanings
}

// Set holds the folded form of each word in a list.
func Set(list string) map[string]bool { return Vocabulary(map[bool]string{true: list}) }
