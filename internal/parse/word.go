package parse

import (
	"strings"
	"unicode/utf8"
)

func (p *parser) takeEllipsis() bool {
	rest := p.src[p.pos:]
	dots := len(rest) - len(strings.TrimLeft(rest, ".…"))
	if !isEllipsis(rest[:dots]) {
		return false
	}
	p.pos += dots
	return true
}

func isEllipsis(s string) bool { return s == "..." || s == "…" || s == "……" || s == "...." }

// word reads a number, a literal, or bare text up to the next punctuation.
func (p *parser) word(n *node) {
	start, end := p.pos, p.pos
	for !p.atWordEnd(start) {
		r, size := utf8.DecodeRuneInString(p.src[p.pos:])
		if p.pos += size; !isBlank(r) {
			end = p.pos
		}
	}
	n.Text, p.pos = p.src[start:end], end
	switch literal, foreign := literalFor(n.Text); {
	case isJSONNumber(n.Text):
		n.Kind = number
	case literal != "" && !foreign, literal != "" && !p.exact:
		n.SetLiteral(literal)
		if foreign {
			p.repairs |= foreignLiteral
		}
	case p.exact || n.Text == "":
		p.pos = start
		p.fail(true, "expected a value, found "+p.next())
	default:
		if n.Kind = bare; strings.HasPrefix(n.Text, "...") || strings.HasPrefix(n.Text, "…") {
			n.Info.flaw = elided
		}
	}
}

func (p *parser) atWordEnd(start int) bool {
	switch r, size := markAt(p.src, p.pos); r {
	case ',', '{', '}', '[', ']', '"', '\n', '\r', '`':
		return true
	case ' ', '\t':
		return p.exact
	case ')':
		return p.pos > start && isJSONWord(p.src[start:p.pos])
	case '\\':
		return strings.HasPrefix(p.src[p.pos:], `\n`)
	case '/', '#':
		// 4#5 and 1//2 are not a number and a comment.
		attached := p.pos > start && p.src[p.pos-1] != ' '
		return commentAt(p.src, p.pos) && (!attached || leadingDigits(strings.TrimLeft(p.src[p.pos:min(len(p.src), p.pos+3)], "/#")) == "")
	default:
		return size == 0 || p.pos > start && p.src[p.pos-1] == ' ' && quoteFamily(r) != ""
	}
}

func isJSONWord(word string) bool {
	word = word[max(0, len(word)-64):] // This runs at every parenthesis, so its cost is bounded.
	literal, _ := literalFor(word)
	return literal != "" || isJSONNumber(word)
}

// literalFor gives the JSON literal that a word stands for, and whether it is spelt otherwise.
func literalFor(word string) (literal string, foreign bool) {
	switch word {
	case "true", "false", "null":
		return word, false
	case "True", "TRUE", "False", "FALSE", "Null", "NULL":
		return strings.ToLower(word), true
	case "None":
		return "null", true
	default:
		return "", false
	}
}
