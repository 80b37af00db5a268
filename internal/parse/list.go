package parse

import "strings"

func (p *parser) items(n *node, closer rune) {
	var spacing commaSpacing
	p.space()
	for p.err == nil && !p.take(closer) {
		item := p.value(array)
		if p.err != nil {
			return
		}
		p.looksLikeJSON = p.looksLikeJSON || item.Kind != bare
		if add(n, item); closer == ']' && p.lacksCloser(n, '}') {
			break
		}
		end := p.pos
		p.separator(closer, func(gap string) bool { return p.itemsAreApart(item, gap) })
		if item.Kind == number {
			spacing.note(p.src[end:p.pos], p.src[p.pos:])
		}
	}
	if spacing.splitsNumbers() {
		n.Info.flaw = commaInNumber
	}
	if last := len(n.Children) - 1; last > 0 && n.Children[last].Kind == text && isEllipsis(n.Children[last].Text) {
		n.Children[last].Info.flaw = elided
	}
}

// itemsAreApart reports whether two items with no comma between them cannot be one.
func (p *parser) itemsAreApart(item *node, gap string) bool {
	switch next := p.peek(); item.Kind {
	case object, array:
		return next == '{' || next == '['
	case text:
		// A space where the two meet suggests one string that was written in pieces.
		_, size := markAt(p.src, p.pos)
		return gap != "" && quoteFamily(next) != "" && !strings.HasSuffix(item.Text, " ") && !strings.HasPrefix(p.src[p.pos+size:], " ")
	case bare:
		return false
	default:
		return strings.Contains(gap, "\n") && (next == '-' || isWordRune(next))
	}
}

// tuple reads Python's (1, 2). Without a comma, (5) could also be an accountant's way to write -5.
func (p *parser) tuple(n *node) {
	p.repairs |= foreignLiteral
	p.nest(func() { p.items(n, ')') })
	if p.err == nil && len(n.Children) == 1 && !strings.HasSuffix(p.src[:p.pos], ",)") {
		*n = node{Kind: bare, Text: p.src[n.Info.at:p.pos], Info: nodeInfo{at: n.Info.at}}
	}
}

// commaSpacing notices lists such as [1,200, 3,400], whose commas are of two kinds.
type commaSpacing struct{ tight, spaced, beforeZero bool }

func (c *commaSpacing) note(separator, rest string) {
	switch digits := leadingDigits(rest); {
	case digits == "":
	case separator == "," || separator == "，":
		c.tight = true
		c.beforeZero = c.beforeZero || len(digits) > 1 && digits[0] == '0'
	case strings.HasPrefix(separator, ", ") || strings.HasPrefix(separator, ",\n ") || strings.HasPrefix(separator, ",\r\n "):
		c.spaced = true
	}
}

func (c commaSpacing) splitsNumbers() bool { return c.tight && c.spaced || c.beforeZero }
