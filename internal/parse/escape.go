package parse

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// jsonEscapeSize returns the length of the JSON escape that s starts with, or 0.
func jsonEscapeSize(s string) int {
	switch {
	case len(s) < 2:
		return 0
	case strings.IndexByte(`"\/bfnrt`, s[1]) >= 0:
		return 2
	case s[1] == 'u' && hexAt(s, 2, 4) >= 0:
		return 6
	default:
		return 0
	}
}

// hexAt reads a fixed number of hexadecimal digits, or returns -1.
func hexAt(s string, at, digits int) rune {
	if len(s) < at+digits {
		return -1
	}
	code, err := strconv.ParseUint(s[at:at+digits], 16, 31)
	if err != nil {
		return -1
	}
	return rune(code)
}

// unescaper decodes one string. A backslash that starts no escape is a stray, and shows that
// the writer did not escape backslashes; \t and \n beside it are then decided one by one.
type unescaper struct {
	raw            string
	python         bool // in single quotes, where \xe9 is an escape
	hasStrays      bool
	drivePath      bool // it has no strays, yet holds a path such as C:\temp\new
	wordBoundaries bool // \b is a regular expression's word boundary, not a backspace
	inPath         bool
	segment        int  // where the text since the last backslash starts
	pattern        bool // a stray such as \d suggests a regular expression, in which \n is two characters

	out     []byte
	flaw    flaw
	repairs repairs
}

func (p *parser) unescape(raw string, opener rune) (string, flaw) {
	u := unescaper{raw: raw, python: opener == '\'', out: make([]byte, 0, len(raw))}
	u.hasStrays = u.findStrays()
	u.wordBoundaries = strings.Contains(raw, `\b`) && (u.hasStrays || wholeWord.MatchString(raw))
	if u.hasStrays {
		u.inPath = relativePath.MatchString(raw)
	} else if mayBePath(raw) && validPath.MatchString(raw) {
		u.drivePath = strings.Contains(raw, `:\`)
		u.inPath = !u.drivePath
	}
	for at := 0; at < len(raw); {
		if c := raw[at]; c != '\\' {
			if c < ' ' {
				u.repairs |= rawControl
			}
			u.out = append(u.out, c)
			at++
			continue
		}
		at += u.escape(at)
		u.segment = at
	}
	decoded := string(u.out)
	switch {
	case !utf8.ValidString(decoded):
		u.flaw = notUnicode
	case strings.IndexByte(decoded, 0) >= 0:
		u.flaw = holdsNUL
	}
	p.repairs |= u.repairs
	p.escapeStyle.rawBackslashes = p.escapeStyle.rawBackslashes || u.hasStrays
	return decoded, u.flaw
}

// findStrays looks for a backslash that can only be meant as itself. Markdown's \_ and \$ may not be.
func (u *unescaper) findStrays() bool {
	for at := 0; at < len(u.raw)-1; at++ {
		if u.raw[at] != '\\' {
			continue
		}
		if _, size := u.foreignEscape(at); size == 0 && jsonEscapeSize(u.raw[at:]) == 0 && !isMarkdownEscape(u.raw[at+1]) && !isByteEscape(u.raw[at:]) {
			return true
		}
		at++
	}
	return false
}

func isMarkdownEscape(c byte) bool { return strings.IndexByte("_*$%&#!~`<>\n\r", c) >= 0 }

func isByteEscape(s string) bool { return strings.HasPrefix(s, `\x`) && hexAt(s, 2, 2) >= 0 }

// foreignEscape reads an escape of Python's or JavaScript's.
func (u *unescaper) foreignEscape(at int) (r rune, size int) {
	switch rest := u.raw[at:]; {
	case strings.HasPrefix(rest, `\'`):
		return '\'', 2
	case strings.HasPrefix(rest, `\U`) && utf8.ValidRune(hexAt(rest, 2, 8)):
		return hexAt(rest, 2, 8), 10
	case u.python && isByteEscape(rest):
		return hexAt(rest, 2, 2), 4
	case strings.HasPrefix(rest, `\u{`):
		digits := strings.IndexByte(rest[:min(len(rest), 10)], '}') - 3
		if digits < 2 || !utf8.ValidRune(hexAt(rest, 3, digits)) { // \u{a} is LaTeX's breve
			return 0, 0
		}
		return hexAt(rest, 3, digits), digits + 4
	default:
		return 0, 0
	}
}

// addFlaw records a flaw. A definite flaw replaces an ambiguity, which the rest of the reply might resolve.
func (u *unescaper) addFlaw(f flaw) {
	if u.flaw == noFlaw || f != controlOrBackslash && f != markdownOrLiteral {
		u.flaw = f
	} else if u.flaw != f && (u.flaw == controlOrBackslash || u.flaw == markdownOrLiteral) {
		u.flaw = unclearBackslash
	}
}

// keep takes a backslash as itself.
func (u *unescaper) keep() int {
	u.repairs |= badEscape
	u.out = append(u.out, '\\')
	return 1
}

// escape decodes the escape at raw[at] and returns its length.
func (u *unescaper) escape(at int) int {
	rest := u.raw[at:]
	if len(rest) == 1 {
		return u.keep()
	}
	u.trackPath(at)
	switch c := rest[1]; {
	case c == '\\':
		// Among strays, \\server and LaTeX's line break may be meant as two backslashes.
		if u.hasStrays && (at == 0 && isWordRune(runeAt(rest, 2)) && !strings.ContainsAny(rest, "{^") || isBlank(runeAt(rest, 2))) {
			u.addFlaw(unclearBackslash)
		}
		u.out = append(u.out, c)
		return 2
	case c == '"' || c == '/':
		u.out = append(u.out, c)
		return 2
	case strings.IndexByte("bfnrt", c) >= 0:
		return u.control(at)
	case u.inPath && u.hasStrays && c != '\'' && jsonEscapeSize(rest) == 0:
		return u.keep()
	}
	if r, size := u.foreignEscape(at); size > 0 {
		u.repairs |= badEscape
		u.out = utf8.AppendRune(u.out, r)
		return size
	}
	switch c := rest[1]; {
	case c == 'u':
		return u.unicode(rest)
	case c == '_' && !u.hasStrays:
		u.addFlaw(markdownOrLiteral)
		u.repairs |= badEscape
		return 1
	case isMarkdownEscape(c) && !u.hasStrays, c == '\n', c == '\r', isByteEscape(rest), c == '0':
		u.addFlaw(unclearBackslash)
	case strings.IndexByte("()[]", c) < 0 && len(commandAt(rest)) < 2:
		u.pattern = u.pattern || c != ',' && c != ' '
	}
	return u.keep()
}

func (u *unescaper) unicode(rest string) int {
	r, size := hexAt(rest, 2, 4), 6
	if r < 0 {
		if hexAt(rest, 2, 1) >= 0 || len(commandAt(rest)) < 2 { // unlike \underline
			u.addFlaw(badUnicodeEscape)
		}
		return u.keep()
	}
	if utf16.IsSurrogate(r) {
		second := rune(-1)
		if strings.HasPrefix(rest[size:], `\u`) {
			second, size = hexAt(rest, size+2, 4), 12
		}
		if r = utf16.DecodeRune(r, second); r == utf8.RuneError {
			u.addFlaw(notUnicode)
			size = 6
		}
	}
	u.out = utf8.AppendRune(u.out, r)
	return size
}
