package parse

import (
	"strings"
	"unicode/utf8"

	"winnow/internal/jsonvalue"
)

// maxKeyAhead bounds the look ahead for a key, which keeps the search for a string's end linear.
const maxKeyAhead = 256

// quoteFamily returns the marks that may close a string which r opens, or "" if r opens none.
func quoteFamily(r rune) string {
	switch r {
	case '"':
		return `"`
	case '\'':
		return `'`
	case '`':
		return "`"
	case '“', '”', '„', '＂':
		return `“”＂"`
	case '‘', '’':
		return `‘’'`
	case '「':
		return "「」"
	case '«':
		return "«»"
	default:
		return ""
	}
}

// nextQuote finds the next unescaped mark of a family, passing over apostrophes inside words.
// It returns len(src) and 0 if there is none.
func nextQuote(src string, at int, family string) (offset, size int) {
	for ; at < len(src); at += size {
		var r rune
		switch r, size = utf8.DecodeRuneInString(src[at:]); {
		case r == '\\':
			size = 2
		case !strings.ContainsRune(family, r):
		case (r == '\'' || r == '’') && isWordRune(runeBefore(src, at)) && isWordRune(runeAt(src, at+size)):
		default:
			return at, size
		}
	}
	return len(src), 0
}

func runeBefore(src string, at int) rune { r, _ := utf8.DecodeLastRuneInString(src[:at]); return r }
func runeAt(src string, at int) rune     { r, _ := utf8.DecodeRuneInString(src[at:]); return r }

// keyEnd returns the offset just past the quoted or unquoted key at src[at], or at if there is none.
func keyEnd(src string, at int) int {
	first, size := utf8.DecodeRuneInString(src[at:])
	if family := quoteFamily(first); family != "" {
		if name := nameEnd(src, at+size); strings.HasPrefix(src[name:], "”:") || strings.HasPrefix(src[name:], "”：") {
			return name + len("”")
		}
		if end, size := nextQuote(src, at+size, family); size > 0 {
			return end + size
		}
		return at
	}
	if first == '-' {
		return at
	}
	return nameEnd(src, at)
}

func nameEnd(src string, at int) int {
	return len(src) - len(strings.TrimLeftFunc(src[at:], func(r rune) bool { return isWordRune(r) || r == '-' || r == '$' }))
}

// keyFollows reports whether a key and its colon start at src[at].
func keyFollows(src string, at int, orUnquoted bool) bool {
	src = src[:min(len(src), at+maxKeyAhead)]
	end := keyEnd(src, at)
	next, _ := markAt(src, skipBlanks(src, end))
	return end > at && next == ':' && (orUnquoted || quoteFamily(runeAt(src, at)) != "")
}

func (p *parser) key() (string, flaw) {
	start := p.pos
	first, size := utf8.DecodeRuneInString(p.src[start:])
	if p.exact && first == '"' {
		p.looksLikeJSON = true
		return p.exactString()
	}
	end, quoted := keyEnd(p.src, start), quoteFamily(first) != ""
	if quoted && end == start && !p.exact && !p.atEnd() {
		p.pos = len(p.src)
	}
	if p.looksLikeJSON = p.looksLikeJSON || first == '"'; p.exact || end == start {
		p.expected("a key in double quotes")
		return "", noFlaw
	}
	if p.pos = end; !quoted {
		p.repairs |= unquotedKey
		return p.src[start:end], noFlaw
	}
	if first != '"' || p.src[end-1] != '"' {
		p.repairs |= quoteStyle
	}
	key, keyFlaw := p.unescape(p.src[start+size:end-utf8.RuneLen(runeBefore(p.src, end))], first)
	if keyFlaw == markdownOrLiteral { // A field's name never has a backslash, so this is Markdown.
		p.escapeStyle.markdownEscapes, keyFlaw = true, noFlaw
	}
	return key, keyFlaw
}

func (p *parser) exactString() (string, flaw) {
	start, plain := p.pos+1, true
	for p.pos = start; p.pos < len(p.src); p.pos++ {
		switch c := p.src[p.pos]; {
		case c == '"':
			raw := p.src[start:p.pos]
			if p.pos++; plain && utf8.ValidString(raw) {
				return raw, noFlaw
			}
			return p.unescape(raw, '"')
		case c < ' ':
			p.fail(false, `expected an escape such as \n, found a raw line break or control character in a string`)
			return "", noFlaw
		case c == '\\' && p.pos+1 < len(p.src):
			size := jsonEscapeSize(p.src[p.pos:])
			if size == 0 {
				p.fail(false, `expected a JSON escape, found `+p.next()+`; write a real backslash as \\`)
				return "", noFlaw
			}
			p.pos, plain = p.pos+size-1, false
		}
	}
	p.expected("a closing quote")
	return "", noFlaw
}

// quoted reads a string value in any kind of quotes.
func (p *parser) quoted(parent jsonvalue.Kind) (string, flaw) {
	if p.exact {
		return p.exactString()
	}
	if p.atEnd() {
		p.expected("a value")
		return "", noFlaw
	}
	opener, size := utf8.DecodeRuneInString(p.src[p.pos:])
	if opener != '"' {
		p.repairs |= quoteStyle
	}
	if triple := strings.Repeat(string(opener), 3); strings.HasPrefix(p.src[p.pos:], triple) {
		return p.tripleQuoted(triple)
	}
	start := p.pos + size
	end, size := p.stringEnd(start, quoteFamily(opener), parent)
	if p.err != nil {
		return "", noFlaw
	}
	p.pos = end + size
	return p.unescape(p.src[start:end], opener)
}

func (p *parser) tripleQuoted(triple string) (string, flaw) {
	raw, _, closed := strings.Cut(p.src[p.pos+len(triple):], triple)
	if !closed {
		p.pos = len(p.src)
		p.expected("a closing quote")
		return "", noFlaw
	}
	p.repairs |= quoteStyle
	p.pos += len(raw) + 2*len(triple)
	return p.unescape(raw, '\'')
}
