package fold

import (
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// notationMarks can begin the converters' notation, or an escape of XML or JSON.
const notationMarks = "~[^_\\&`-"

// How far to look for the end of a piece of notation, in bytes.
const (
	longestStruck = 4096
	longestMark   = 24
)

// notation folds the piece of notation that text begins with. Its size is 0 if there is none.
func notation(before, text string) (piece string, size int) {
	switch text[0] {
	case '~':
		return omitted(text[:struckSize(before, text)])
	case '[':
		if name, size := enclosed(text, "[Picture", "]"); name == " not shown" || strings.TrimFunc(strings.TrimPrefix(name, " "), unicode.IsUpper) == "" {
			return omitted(text[:size])
		}
	case '^':
		if raised, size := enclosed(text, "^(", ")"); size > 0 {
			return "^" + Text(raised) + string(Separator), size
		}
	case '_':
		return subscript(before, text)
	case '\\':
		return escape(text)
	case '&':
		if _, size := enclosed(text, "&", ";"); size > 0 {
			if plain := html.UnescapeString(text[:size]); utf8.RuneCountInString(plain) == 1 {
				return Text(plain), size
			}
		}
	case '`':
		return "'", 1
	}
	return "", 0
}

// breaksWordInCell reports whether a hyphen ended a line of a cell whose lines were then joined: |manu- facturing|.
// Folded, it has a thin space after it, which tells it from the dash in "Coffee- Dark Roast".
func breaksWordInCell(before, after string) bool {
	const longestCell = 1024
	if !strings.HasPrefix(after, " ") || !unicode.IsLower(FirstRune(after[1:])) || !unicode.IsLetter(LastRune(before)) {
		return false
	}
	line, _, _ := strings.Cut(after[:min(len(after), longestCell)], "\n")
	return strings.Contains(line, "|")
}

// omitted folds text that is no evidence to as many blanks, so that columns stay in line.
func omitted(text string) (piece string, size int) {
	return strings.Repeat(string(Separator), utf8.RuneCountInString(text)), len(text)
}

// struckSize measures the ~~struck text~~ that text begins with. A longer run of tildes is a rule.
func struckSize(before, text string) int {
	const mark = "~~"
	rest, ok := strings.CutPrefix(text[:min(len(text), longestStruck)], mark)
	if !ok || rest == "" || rest[0] == '~' || IsBlank(rest[0]) || strings.HasSuffix(before, "~") {
		return 0
	}
	struck, _, ok := strings.Cut(rest, mark)
	if !ok || strings.ContainsAny(struck, "\n\f") {
		return 0
	}
	return len(struck) + 2*len(mark)
}

func enclosed(text, opening, closing string) (inside string, size int) {
	rest, opens := strings.CutPrefix(text[:min(len(text), longestMark)], opening)
	if !opens {
		return "", 0
	}
	inside, _, closes := strings.Cut(rest, closing)
	if !closes || strings.Contains(inside, "\n") {
		return "", 0
	}
	return inside, len(opening) + len(inside) + len(closing)
}

// subscript folds H_2O to h2o. More than two digits after an underscore belong to a code.
func subscript(before, text string) (piece string, size int) {
	if previous := LastRune(before); !unicode.IsLetter(previous) && previous != ')' {
		return "", 0
	}
	if digits := DigitsAt(text, 1); digits == 1 || digits == 2 {
		return "", 1
	}
	lowered, size := enclosed(text, "_(", ")")
	return Text(lowered), size
}

func escape(text string) (piece string, size int) {
	const codeSize = len(`\u0000`)
	switch {
	case strings.HasPrefix(text, `\|`):
		return string(Separator), 2 // it is no edge of a cell
	case strings.HasPrefix(text, `\"`), strings.HasPrefix(text, `\/`):
		return text[1:2], 2
	case strings.HasPrefix(text, `\u`) && len(text) >= codeSize:
		if code, err := strconv.ParseUint(text[2:codeSize], 16, 16); err == nil {
			return Text(string(rune(code))), codeSize
		}
	}
	return "", 0
}
