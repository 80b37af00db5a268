// Package numfmt shows a number by one of Excel's number formats, but never without its sign or a digit.
package numfmt

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Format is a number format. Its sections are for positive numbers, negative ones, zero and text, unless they have conditions.
type Format struct {
	numbers []section
	text    *section
}

// A section is one way to show a value.
type section struct {
	// operator and bound are its condition, as in [>=1000].
	operator string
	bound    float64

	tokens []token
	digits digitPattern
	clock  clockPattern
}

// A token is a literal text, or a symbol of the format's language in lower case, such as 0, y or [h].
type token struct{ symbol, text string }

const general = "general"

// builtInFormats are those that a file names by number alone. The dates and times among them are only
// for what excelize cannot show, and for those whose spelling depends on the reader's country.
var builtInFormats = map[string][]int{
	`0`: {1, 59}, `0.00`: {2, 60}, `#,##0`: {3, 61}, `#,##0.00`: {4, 62}, `0%`: {9, 67}, `0.00%`: {10, 68},
	`0.00E+00`: {11, 48}, `# ?/?`: {12, 69}, `# ??/??`: {13, 70},
	`$#,##0;($#,##0)`: {5, 6}, `$#,##0.00;($#,##0.00)`: {7, 8}, `$#,##0;$(#,##0)`: {42}, `$#,##0.00;$(#,##0.00)`: {44},
	`#,##0;(#,##0)`: {23, 24, 37, 38, 41}, `#,##0.00;(#,##0.00)`: {25, 26, 39, 40, 43},
	`yyyy-mm-dd`:       {14, 15, 16, 17, 27, 28, 29, 30, 31, 34, 35, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58, 71, 72, 73, 74, 81},
	`yyyy-mm-dd hh:mm`: {22, 77}, `hh:mm`: {18, 20, 32, 75}, `hh:mm:ss`: {19, 21, 33, 76},
	`mm:ss`: {45, 47, 78, 80}, `[h]:mm:ss`: {46, 79},
}

// BuiltIn returns the code of the format with some number.
func BuiltIn(id int) string {
	for code, ids := range builtInFormats {
		if slices.Contains(ids, id) {
			return code
		}
	}
	return general
}

var (
	formatToken = regexp.MustCompile(`(?is)"[^"]*"?|[\\_*].|\[[^\]]*\]|general|G/標準|G/通用格式|G/표준|e[+-][0#?]+|.`)
	condition   = regexp.MustCompile(`^\[(<>|<=|>=|<|>|=) *([-+.\deE]+)\]$`)
)

// Parse reads a format's code. "" is General.
func Parse(code string) *Format {
	const longest = 1024 // Excel allows 255 characters
	if len(code) > longest {
		code = general
	}
	sections := make([]section, 1)
	for _, text := range formatToken.FindAllString(cmp.Or(code, general), -1) {
		if text == ";" {
			sections = append(sections, section{})
		} else {
			sections[len(sections)-1].add(text)
		}
	}
	f := &Format{numbers: sections[:min(len(sections), 3)]}
	if last := len(sections) - 1; last >= 3 || sections[last].has("@") {
		f.numbers, f.text = sections[:min(last, 3)], &sections[last]
	}
	if len(f.numbers) == 0 {
		f.numbers = []section{{tokens: []token{{symbol: general}}}}
	}
	for i := range f.numbers {
		s := &f.numbers[i]
		s.digits, s.clock = parseDigits(s.tokens), parseClock(s.tokens)
	}
	return f
}

func (s *section) add(text string) {
	t := token{symbol: strings.ToLower(text), text: text}
	switch match := condition.FindStringSubmatch(text); {
	case match != nil:
		s.operator = match[1]
		s.bound, _ = strconv.ParseFloat(match[2], 64)
		return
	case text[0] == '*': // fills the cell's width
		return
	case text[0] == '_':
		t = token{text: " "}
	case text[0] == '"':
		t = token{text: strings.Trim(text, `"`)}
	case text[0] == '\\':
		t = token{text: text[1:]}
	case strings.HasPrefix(text, "[$"): // a currency, a locale, or both
		t.text, _, _ = strings.Cut(strings.TrimSuffix(text[2:], "]"), "-")
	case text[0] == '[':
		t.text = ""
	case t.symbol == general, strings.HasPrefix(t.symbol, "g/"):
		t = token{symbol: general}
	}
	s.tokens = append(s.tokens, t)
}

func (s *section) has(symbols ...string) bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return slices.Contains(symbols, t.symbol) })
}

func (s *section) isEmpty() bool { return !s.has(general) && strings.TrimSpace(textOf(s.tokens)) == "" }

func textOf(tokens []token) string {
	var text strings.Builder
	for _, t := range tokens {
		text.WriteString(t.text)
	}
	return text.String()
}

// A Number is a value to be shown.
type Number struct {
	Stored     string
	IsComputed bool // by a formula
	From1904   bool // its days count from 1904, not 1900
	// Spelled is the value as excelize shows it, or "". It is used for a date, whose words depend on a language.
	Spelled string
}

// Show returns "" if the format hides the number, and not ok if what is stored is no number.
func (f *Format) Show(n Number) (text string, ok bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(n.Stored), 64)
	if err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
		return "", false
	}
	switch s := f.sectionFor(number); {
	case s.isEmpty() && (number != 0 || f.sectionFor(1).isEmpty()):
		return "", true
	case s.clock.isSet() && (math.Abs(number) > lastDay || number < 0 && s.clock.date && !n.From1904):
		f = Parse(general) // no calendar has such a day
	case s.clock.isSet():
		return s.clock.show(number, n.trustedSpelling(number), n.From1904), true
	}
	return f.showNumber(exactly(n.Stored, number), number, n.IsComputed), true
}

// sectionFor returns the section that shows a number.
func (f *Format) sectionFor(number float64) *section {
	last := len(f.numbers) - 1
	for i := range last {
		s := &f.numbers[i]
		operator := s.operator
		switch {
		case operator != "":
		case i == 1:
			operator = "<"
		case last == 1:
			operator = ">="
		default:
			operator = ">"
		}
		if strings.Contains(operator, [...]string{"<", "=", ">"}[cmp.Compare(number, s.bound)+1]) {
			return s
		}
	}
	return &f.numbers[last]
}

// HidesText reports whether a text is not shown, as with the format ;;;.
func (f *Format) HidesText() bool { return f.text != nil && f.text.isEmpty() }

// AddsToText reports whether a text is shown with padding or words around it.
func (f *Format) AddsToText() bool { return f.text != nil && len(f.text.tokens) > 1 }
