package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// JSON Schema's patterns are those of ECMA-262. Go's regexp agrees with it on $, \d, \w and \b.
// This file rewrites the rest, and keeps what Go alone allows, such as (?i) and [[:alpha:]].

// The insides of the classes \s and \S, and of the one that a dot stands for.
const (
	ecmaSpace = `\t-\r \x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`
	ecmaOther = `\x00-\x08\x0e-\x1f!-\x{9f}\x{a1}-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
		`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`
	ecmaDot = `^\n\r\x{2028}\x{2029}`
)

const (
	escapeSyntax = `\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|\\u[[:xdigit:]]{4}|\\u\{[[:xdigit:]]+\}|\\[pP]\{[^}]*\}|\\c[[:alpha:]]|\\.`
	memberSyntax = escapeSyntax + `|\[:\^?[a-z]+:\]|[^\]]`
)

var (
	// patternToken matches what may need rewriting. In [^]a], the first ] is a member, or else the last would stand alone.
	patternToken = regexp.MustCompile(`(?s)\\Q.*?\\E|` + escapeSyntax + `|\[\^?\](?:\\.|[^\[\]\\])*\]|\[\^?(?:` + memberSyntax + `)*\]|\.`)
	classMember  = regexp.MustCompile(`(?s)` + memberSyntax + `|\]`)
	classEscape  = regexp.MustCompile(`^\\[dDsSwWpP]`)
	dotAllFlag   = regexp.MustCompile(`\(\?[imU]*s`)
)

// asRE2 gives an ECMA-262 pattern in Go's syntax, or fails if it needs backtracking.
func asRE2(pattern string) (string, error) {
	dotAll := dotAllFlag.MatchString(pattern)
	pattern = patternToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token == "." && !dotAll:
			return "[" + ecmaDot + "]"
		case token == `\s`, token == `\S`:
			return "[" + memberAsRE2(token) + "]"
		case token == "[]":
			return `[^\s\S]`
		case token == "[^]":
			return `[\s\S]`
		case token[0] == '[':
			return rewriteClass(token, memberAsRE2)
		default:
			return escapeAsRE2(token)
		}
	})
	_, err := regexp.Compile(pattern)
	return pattern, err
}

func memberAsRE2(member string) string {
	switch member {
	case `\s`:
		return ecmaSpace
	case `\S`:
		return ecmaOther
	case `\b`:
		return `\x08`
	default:
		return escapeAsRE2(member)
	}
}

func escapeAsRE2(token string) string {
	switch {
	case len(token) == 3 && strings.HasPrefix(token, `\c`):
		return fmt.Sprintf(`\x%02x`, token[2]%32)
	case len(token) <= 2 || !strings.HasPrefix(token, `\u`):
		return token
	}
	high, low, isPair := strings.Cut(token[2:], `\u`)
	if !isPair {
		return `\x{` + strings.Trim(high, "{}") + "}"
	}
	first, _ := strconv.ParseUint(high, 16, 16) // escapeSyntax has checked the digits
	second, _ := strconv.ParseUint(low, 16, 16)
	return fmt.Sprintf(`\x{%x}`, utf16.DecodeRune(rune(first), rune(second)))
}

// rewriteClass rewrites each member of a class. A hyphen beside the likes of \s is a member too, and makes no range.
func rewriteClass(class string, rewrite func(member string) string) string {
	members := classMember.FindAllString(class[1:len(class)-1], -1)
	var out strings.Builder
	for i, member := range members {
		if member == "-" && slices.ContainsFunc(members[max(i-1, 0):min(i+2, len(members))], classEscape.MatchString) {
			out.WriteString(`\x2d`)
		} else {
			out.WriteString(rewrite(member))
		}
	}
	return "[" + out.String() + "]"
}

// forUnicodeMode respells what authors write and ECMA-262's Unicode mode refuses: needless escapes such as \_,
// the hyphen of [\w-.], and \p{Han}. Outside that mode, \p{L} would silently stand for the letters "p{L}".
func forUnicodeMode(pattern string) string {
	respell := func(token string) string {
		switch {
		case token[0] != '\\':
		case len(token) == 2 && !unicode.IsLetter(rune(token[1])) && !unicode.IsDigit(rune(token[1])):
			return fmt.Sprintf(`\x%02x`, token[1])
		case len(token) > 4 && classEscape.MatchString(token) && unicode.Scripts[token[3:len(token)-1]] != nil:
			return token[:3] + "Script=" + token[3:]
		case token[1] > unicode.MaxASCII:
			return token[1:]
		}
		return token
	}
	return patternToken.ReplaceAllStringFunc(pattern, func(token string) string {
		if token[0] == '[' {
			return rewriteClass(token, respell)
		}
		return respell(token)
	})
}
