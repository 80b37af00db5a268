package parse

import (
	"slices"
	"strings"
	"unicode/utf8"

	"winnow/internal/jsonvalue"
)

// parser reads one value. It knows nothing of the schema, never goes back, and never
// supplies a value or an ending that the text lacks.
type parser struct {
	src   string
	pos   int
	exact bool // take nothing but JSON
	depth int

	repairs       repairs
	escapeStyle   escapeStyle
	looksLikeJSON bool // the text has shown itself to be JSON rather than prose in brackets
	reached       int  // how far any search went
	err           *syntaxError
	last          jsonvalue.Kind // of the value just read
	lastEnd       int

	block []node // nodes are allocated in blocks, of which this is the latest
}

// escapeStyle is how the model has treated backslashes in a value. It resolves ambiguities in the value's other strings.
type escapeStyle struct {
	rawBackslashes  bool
	markdownEscapes bool
}

// parseAt reads the value that starts at src[start], as exact JSON if it is that, so that no
// repair can change what valid JSON means. On failure the parser's err is set.
func parseAt(src string, start int, exact bool) (*node, parser) {
	p := parser{src: src, pos: start, last: null, exact: true}
	n := p.value(array)
	if p.err != nil && !exact {
		p = parser{src: src, pos: start, last: null, block: p.block[:0]}
		n = p.value(array)
	}
	p.reached = max(p.reached, p.pos)
	return n, p
}

// fail records the first error. Every loop checks for it.
func (p *parser) fail(needsDocument bool, message string) {
	if p.err == nil {
		p.err = &syntaxError{at: p.pos, message: message, needsDocument: needsDocument}
	}
}

func (p *parser) expected(what string) { p.fail(p.atEnd(), "expected "+what+", found "+p.next()) }

func (p *parser) atEnd() bool { return p.pos == len(p.src) || strings.HasPrefix(p.src[p.pos:], "```") }

// next describes what stands at the current position.
func (p *parser) next() string {
	if p.atEnd() {
		return "the end of the JSON before all its brackets were closed"
	}
	line, _, _ := strings.Cut(p.src[p.pos:min(len(p.src), p.pos+8*maxQuoted)], "\n")
	return excerpt(line)
}

// markAt returns the character at an offset and its size, with full-width punctuation as its ASCII equivalent.
func markAt(src string, at int) (rune, int) {
	if at >= len(src) {
		return 0, 0
	}
	if src[at] < utf8.RuneSelf {
		return rune(src[at]), 1
	}
	r, size := utf8.DecodeRuneInString(src[at:])
	switch r {
	case '｛', '｝', '［', '］', '，', '：':
		r -= '｛' - '{'
	case '、':
		r = ','
	}
	return r, size
}

func (p *parser) peek() rune {
	mark, _ := markAt(p.src, p.pos)
	return mark
}

// take steps over the given punctuation mark, if it is next.
func (p *parser) take(mark rune) bool {
	next, size := markAt(p.src, p.pos)
	if next != mark || size > 1 && p.exact {
		return false
	}
	if size > 1 {
		p.repairs |= fullWidth
	}
	p.pos += size
	return true
}

// newNode returns a node that starts at the current position. Until it is filled in, it is null.
func (p *parser) newNode() *node {
	if len(p.block) == cap(p.block) {
		p.block = make([]node, 0, min(2*cap(p.block)+8, 128))
	}
	p.block = append(p.block, node{Kind: null, Info: nodeInfo{at: p.pos}})
	return &p.block[len(p.block)-1]
}

// add appends a child. It makes room for several at once, which saves the smallest allocations.
func add(parent, child *node) {
	if parent.Children == nil {
		parent.Children = make([]*node, 0, 4)
	}
	parent.Children = append(parent.Children, child)
}

func (p *parser) value(parent jsonvalue.Kind) *node {
	n := p.newNode()
	switch next := p.peek(); {
	case p.take('{'):
		n.Kind = object
		p.nest(func() { p.members(n) })
	case p.take('['):
		n.Kind = array
		p.nest(func() { p.items(n, ']') })
	case !p.exact && p.take('('):
		n.Kind = array
		p.tuple(n)
	case next == '"' || !p.exact && quoteFamily(next) != "":
		n.Kind, p.looksLikeJSON = text, true
		n.Text, n.Info.flaw = p.quoted(parent)
	default:
		p.word(n)
	}
	p.last, p.lastEnd, n.Info.size = n.Kind, p.pos, uint32(p.pos-n.Info.at)
	return n
}

func (p *parser) nest(read func()) {
	if p.depth++; p.depth > jsonvalue.MaxNesting+maxWrappers { // The fitter applies the exact limit to the record itself.
		p.looksLikeJSON = true
		p.fail(true, tooDeep)
		return
	}
	if read(); p.err == nil {
		p.depth--
	}
}

func (p *parser) members(n *node) {
	p.space()
	for p.err == nil && !p.take('}') {
		if !p.exact && p.take(',') { // Members have names, so a spare comma cannot stand for a missing one.
			p.repairs |= extraComma
			p.space()
			continue
		}
		if add(n, p.member()); p.lacksCloser(n, ']') {
			break
		}
		p.separator('}', func(string) bool { return keyFollows(p.src, p.pos, true) })
	}
	p.repairs |= mergeDuplicates(n)
}

func (p *parser) member() *node {
	if at := p.pos; !p.exact && p.takeEllipsis() {
		return &node{Kind: bare, Key: "...", Text: "...", Info: nodeInfo{at: at, flaw: elided}}
	}
	key, keyFlaw := p.key()
	if p.space(); p.err != nil || !p.take(':') {
		p.expected("a colon after the key")
		return p.newNode()
	}
	p.looksLikeJSON = true
	p.space()
	member := p.value(object)
	if member.Key = key; keyFlaw != noFlaw {
		member.Info.flaw = keyFlaw
	}
	if isEllipsis(key) && isEllipsis(member.Text) {
		member.Info.flaw = elided
	}
	return member
}

// lacksCloser reports whether n lacks its own closing bracket, as in {"a": [1, 2}. The bracket
// has one possible place only if n holds no other bracket and nothing but closers is left.
func (p *parser) lacksCloser(n *node, outer byte) bool {
	at := skipBlanks(p.src, p.pos)
	if p.exact || p.err != nil || p.depth < 2 || at == len(p.src) || p.src[at] != outer ||
		slices.ContainsFunc(n.Children, (*node).IsContainer) {
		return false
	}
	for range p.depth - 1 {
		if at == len(p.src) || p.src[at] != '}' && p.src[at] != ']' {
			return false
		}
		at = skipBlanks(p.src, at+1)
	}
	p.repairs |= missingBracket
	return true
}

// separator reads what lies between a member or item and the next, or the closing bracket.
func (p *parser) separator(closer rune, mayLackComma func(gap string) bool) {
	end := p.pos
	switch p.space(); {
	case p.err != nil:
	case p.take(','):
		if p.space(); p.peek() == closer {
			p.repairs |= extraComma
			if p.exact {
				p.expected("another value after the comma")
			}
		}
	case p.peek() == closer && (!p.exact || p.src[p.pos] == byte(closer)):
	case !p.exact && p.pos < len(p.src) && mayLackComma(p.src[end:p.pos]):
		p.repairs |= missingComma
	default:
		p.expected("a comma or " + string(closer))
	}
}
