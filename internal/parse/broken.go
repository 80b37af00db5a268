package parse

import (
	"strings"

	"winnow/internal/task/schema"
)

const closedEarly = `expected nothing more of the JSON after its closing bracket, found that it goes on; check the brackets, and write a quote inside a string as \"`

// rejectLastAnswer gives the latest answer an error because of what follows it.
func (s *scanner) rejectLastAnswer(at int, message string) {
	if last := &s.answers[len(s.answers)-1]; len(last.syntaxErrors) == 0 {
		last.syntaxErrors = []syntaxError{{at: at, message: message, needsDocument: true}}
	}
}

// strayCloser tells a spare bracket, which is harmless, from the end of an answer that was closed too early.
func (s *scanner) strayCloser() {
	switch {
	case s.open > 0:
		s.open--
	case len(s.answers) == 0:
	case s.pos-s.proseFrom < nearProse && strings.Trim(s.src[s.proseFrom:s.pos], " \t\r\n,") == "":
		s.outerRepairs |= extraBracket
		_, size := markAt(s.src, s.pos)
		s.proseFrom = s.pos + size
	case s.endsLeftoverJSON():
		s.rejectLastAnswer(s.pos, closedEarly)
	}
}

// endsLeftoverJSON reports whether the closing bracket here follows a piece of JSON, and not a sentence.
func (s *scanner) endsLeftoverJSON() bool {
	if s.src[s.pos] == ']' && s.answers[len(s.answers)-1].record.Is(object) {
		return false
	}
	before := strings.TrimSpace(tail(s.src[s.proseFrom:s.pos]))
	last := runeBefore(before, len(before))
	word := before[len(strings.TrimRightFunc(before, isWordRune)):]
	return quoteFamily(last) != "" || strings.ContainsRune(",.}]", last) || isJSONWord(word)
}

// membersFollow reports whether an answer's closing bracket is followed by more of its members.
func (s *scanner) membersFollow(after string) bool {
	rest := strings.TrimLeft(head(after), " \t\r\n}]")
	rest, comma := strings.CutPrefix(rest, ",")
	at := skipBlanks(rest, 0)
	return keyFollows(rest, at, comma) && (comma && rest[at] == '"' || s.namesField(rest[at:keyEnd(rest, at)]))
}

// broken handles text that opens a bracket but cannot be parsed.
func (s *scanner) broken(p *parser, size int) {
	start := s.pos
	s.pos = max(p.pos, start+size)
	if p.looksLikeJSON {
		s.pos = brokenEnd(s.src, s.pos, p.depth)
	} else {
		s.open += p.depth
	}
	extent := s.src[start:s.pos]
	if at := reasoningEndInside(extent); at >= 0 {
		s.pos = start + at
		return
	}
	if !p.looksLikeJSON {
		return
	}
	if s.mentionsField(extent) || s.acceptsAnyKeys(extent) {
		s.add(answer{at: start, broken: true, syntaxErrors: []syntaxError{*p.err}}, start)
	} else if len(extent) > s.unrelated.size {
		s.unrelated = unrelatedValue{size: len(extent), err: p.err}
	}
}

// brokenEnd estimates where a broken value ends: at its closing bracket, a blank line or a fence.
func brokenEnd(src string, at, depth int) int {
	for at < len(src) && depth > 0 {
		mark, size := markAt(src, at)
		switch mark {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '\n':
			if next := strings.TrimLeft(src[at+1:], " \t\r"); strings.HasPrefix(next, "\n") || strings.HasPrefix(next, "```") {
				return at
			}
		}
		at += size
	}
	return at
}

// acceptsAnyKeys reports whether the schema has no field names by which to tell this text from a record.
func (s *scanner) acceptsAnyKeys(extent string) bool {
	shape := s.schema.Shape()
	if mark, _ := markAt(extent, 0); mark == '[' && shape.Allows(schema.Array) {
		return true
	}
	return s.fields().Allows(schema.Object) && s.fields().IsMap()
}

// mentionsField reports whether text has one of the record's fields before a colon.
func (s *scanner) mentionsField(extent string) bool {
	for {
		at := strings.IndexAny(extent, ":：")
		if at < 0 {
			return false
		}
		before := strings.TrimRight(extent[max(0, at-maxKeyAhead):at], " \\\"'”’")
		if s.namesField(before[strings.LastIndexAny(before, "\"'{,\n")+1:]) ||
			s.namesField(before[len(strings.TrimRightFunc(before, isWordRune)):]) {
			return true
		}
		_, size := markAt(extent, at)
		extent = extent[at+size:]
	}
}
