package style

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

type tokens []css.Token

func lex(text string) (all tokens) {
	lexer := css.NewLexer(parse.NewInputString(text))
	for kind, data := lexer.Next(); kind != css.ErrorToken; kind, data = lexer.Next() {
		all = append(all, css.Token{TokenType: kind, Data: data})
	}
	return all
}

func (ts tokens) String() string {
	var text strings.Builder
	for _, t := range ts {
		text.Write(t.Data)
	}
	return strings.TrimSpace(text.String())
}

// outermost yields the tokens that are not inside brackets, with their indexes. A closing bracket is one of them.
func (ts tokens) outermost(yield func(int, css.Token) bool) {
	depth := 0
	for i, t := range ts {
		switch t.TokenType {
		case css.FunctionToken, css.LeftParenthesisToken, css.LeftBracketToken:
			depth++
		case css.RightParenthesisToken, css.RightBracketToken:
			depth--
		default:
		}
		if depth == 0 && !yield(i, t) {
			return
		}
	}
}

// split returns the parts, other than empty ones, between the separators that are not inside brackets.
func (ts tokens) split(separator css.TokenType) (parts []tokens) {
	start := 0
	for i, t := range ts.outermost {
		if t.TokenType == separator {
			if i > start {
				parts = append(parts, ts[start:i])
			}
			start = i + 1
		}
	}
	if start < len(ts) {
		parts = append(parts, ts[start:])
	}
	return parts
}

var escape = regexp.MustCompile(`(?s)\\([0-9a-fA-F]{1,6}\s?|.)`)

func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(escaped string) string {
		if code, err := strconv.ParseInt(strings.TrimSpace(escaped[1:]), 16, 32); err == nil {
			return string(rune(code))
		}
		return escaped[1:]
	})
}

// The screen that a page is laid out for, and the size of its text, in pixels.
const screenWidth, screenHeight, normalSize = 1280, 800, 16

// pixels reads a length, given the size of an em. It fails for a percentage, a keyword or a formula.
func pixels(length string, em float64) (float64, bool) {
	digits := strings.TrimRight(length, "abcdefghijklmnopqrstuvwxyz")
	if digits == "" {
		return 0, false
	}
	number, err := strconv.ParseFloat(digits, 64)
	unit, known := units[length[len(digits):]]
	if strings.HasSuffix(length, "em") && !known {
		unit, known = em, true
	}
	return number * unit, err == nil && known
}

var units = map[string]float64{
	"": 1, "px": 1, "pt": 96.0 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4,
	"rem": normalSize, "vw": screenWidth / 100.0, "vh": screenHeight / 100.0,
}
