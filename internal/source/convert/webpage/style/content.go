package style

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"unicode"

	"github.com/tdewolff/parse/v2/css"

	"winnow/internal/source/convert/numeral"
)

// Counters are the CSS counters in scope, each with its instances from the outermost.
type Counters map[string][]counter

type counter struct {
	value *int
	depth int // of the element that made it
}

// Count resets and increments counters for an element at some depth.
// It returns those for its content and its following siblings.
func (c Counters) Count(s *Style, depth int) Counters {
	const most = 20 // bounds what is copied
	reset := func(name string, value int) {
		stack := c[name]
		if stack == nil && len(c) >= most {
			return
		}
		if len(stack) > 0 && stack[len(stack)-1].depth == depth { // a sibling's ends here
			stack = stack[:len(stack)-1]
		}
		c = maps.Clone(c)
		c[name] = append(stack[:len(stack):len(stack)], counter{&value, depth})
	}
	eachCounter(s.counterReset, 0, reset)
	eachCounter(s.counterIncrement, 1, func(name string, step int) {
		if stack := c[name]; stack == nil {
			reset(name, step)
		} else {
			*stack[len(stack)-1].value += step
		}
	})
	return c
}

// eachCounter reads a list such as "part 3 clause".
func eachCounter(list string, otherwise int, do func(name string, number int)) {
	for words := strings.Fields(list); len(words) > 0; words = words[1:] {
		name, number := words[0], otherwise
		if len(words) > 1 {
			if given, err := strconv.Atoi(words[1]); err == nil {
				number, words = given, words[1:]
			}
		}
		do(name, number)
	}
}

// Content returns the text that is added before or after an element, without the glyphs of icon fonts.
func (s *Style) Content(counters Counters, attribute func(name string) string) string {
	const longest = 1000
	var text strings.Builder
	for rest := lex(s.content); len(rest) > 0 && text.Len() < longest && string(rest[0].Data) != "/"; {
		end := len(rest)
		for i := range rest.outermost {
			end = i + 1
			break
		}
		var arguments []string
		for _, t := range rest[:end] {
			if t.TokenType == css.IdentToken || t.TokenType == css.StringToken {
				arguments = append(arguments, unquote(t))
			}
		}
		switch arguments = append(arguments, "", "", ""); strings.ToLower(string(rest[0].Data)) {
		case "attr(":
			text.WriteString(attribute(arguments[0]))
		case "counter(":
			stack := counters[arguments[0]]
			text.WriteString(numerals(stack[max(len(stack)-1, 0):], "", arguments[1]))
		case "counters(":
			text.WriteString(numerals(counters[arguments[0]], arguments[1], arguments[2]))
		default:
			if rest[0].TokenType == css.StringToken {
				text.WriteString(arguments[0])
			}
		}
		rest = rest[end:]
	}
	return strings.TrimFunc(text.String(), func(r rune) bool { return unicode.Is(unicode.Co, r) })
}

func unquote(t css.Token) string {
	if t.TokenType == css.StringToken && len(t.Data) > 1 {
		return unescape(string(t.Data[1 : len(t.Data)-1]))
	}
	return string(t.Data)
}

func numerals(stack []counter, separator, listStyle string) string {
	const deepest = 10
	var all []string
	for _, c := range stack[max(len(stack)-deepest, 0):] {
		all = append(all, spell(*c.value, listStyle))
	}
	return strings.Join(all, separator)
}

// Marker returns what stands before the list item with some number.
func (s *Style) Marker(number int) string {
	switch {
	case s.ListStyle == "none":
		return ""
	case strings.HasPrefix(s.ListStyle, "decimal"), strings.HasPrefix(s.ListStyle, "lower-"), strings.HasPrefix(s.ListStyle, "upper-"),
		strings.HasPrefix(s.ListStyle, "cjk-"):
		return spell(number, s.ListStyle) + ". "
	default:
		return "- "
	}
}

func spell(n int, listStyle string) string {
	text := strconv.Itoa(n)
	switch letterCase, kind, _ := strings.Cut(listStyle, "-"); {
	case kind == "leading-zero":
		return fmt.Sprintf("%02d", n)
	case letterCase == "lower":
		return strings.ToLower(spell(n, "upper-"+kind))
	case n > 0 && (kind == "alpha" || kind == "latin"):
		for text = ""; n > 0; n = (n - 1) / 26 {
			text = string(rune('A'+(n-1)%26)) + text
		}
	case kind == "roman":
		return numeral.Format("upperRoman", n)
	}
	return text
}
