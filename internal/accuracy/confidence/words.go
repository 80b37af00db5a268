package confidence

import (
	"regexp"
	"strings"
	"unicode"

	"winnow/internal/task/evidence/fold"
)

// mostWords bounds the work for a long value, of which the two ends are kept.
const mostWords = 12

// tokens divides a text into folded words and single marks. A line break or a tab is
// a mark, and each character of a script that has no spaces is a word.
func tokens(text string) (list []string) {
	text = fold.Text(text)
	for text != "" {
		first := fold.FirstRune(text)
		size := len(text) - len(strings.TrimLeftFunc(text, fold.InWord))
		if size == 0 {
			size = min(len(string(first)), len(text))
		}
		if first == fold.LineBreak || first == fold.Tab || !unicode.IsSpace(first) {
			list = append(list, text[:size])
		}
		text = text[size:]
	}
	return list
}

func bothEnds(words []string) []string {
	if len(words) <= mostWords {
		return words
	}
	return append(words[:mostWords/2:mostWords/2], words[len(words)-mostWords/2:]...)
}

// isWord is false for a mark, and for the empty token that stands for an end of the text.
func isWord(token string) bool {
	r := fold.FirstRune(token)
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

// kindOf is a token with each run of letters as "a", and each run of digits as "9".
func kindOf(token string) string {
	return squeeze(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsDigit(r):
			return '9'
		case unicode.IsLetter(r), unicode.IsMark(r):
			return 'a'
		}
		return r
	}, token))
}

// squeeze leaves one of each run of a character.
func squeeze(text string) string {
	previous := rune(-1)
	return strings.Map(func(r rune) rune {
		if r == previous {
			return -1
		}
		previous = r
		return r
	}, text)
}

var (
	numbers = regexp.MustCompile(`[0-9]+( \. [0-9]+)?`)
	digits  = regexp.MustCompile(`[0-9]`)
	letters = regexp.MustCompile(`[\pL\pM]+`)
)

// patternOf is a value's tokens with any number as 9, so that "12 oz" and "8.5 oz" are alike.
func patternOf(words []string) string { return numbers.ReplaceAllString(strings.Join(words, " "), "9") }

// shapeOf keeps only the marks and the number of digits, so that "AB-1234" and "X-5678" are alike.
func shapeOf(words []string) string {
	return digits.ReplaceAllString(letters.ReplaceAllString(strings.Join(words, " "), "a"), "9")
}
