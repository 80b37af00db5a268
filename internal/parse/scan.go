package parse

import (
	"encoding/json"
	"regexp"
	"strings"
)

const (
	// maxAnswers is far more than any finished reply has.
	maxAnswers = 256
	// maxBrackets is far more than any prose has.
	maxBrackets = 10_000
	// maxRereads bounds how often the scanner may read the same text, which keeps its time linear.
	maxRereads = 8
)

// scanner walks a reply from left to right. It hands every bracketed value to the reader, passes
// over reasoning, and takes the rest as prose. It never looks inside a value, whole or broken.
type scanner struct {
	*reader
	src       string
	pos       int
	encodings int
	proseFrom int // where the prose since the last answer starts
	open      int // brackets opened in that prose
}

func (s *scanner) run() {
	for s.pos < len(s.src) && s.gaveUp == nil {
		if s.skipReasoning() {
			continue
		}
		switch mark, size := markAt(s.src, s.pos); mark {
		case '{', '[':
			s.bracket(size)
		case '}', ']':
			s.strayCloser()
			s.pos += size
		default:
			s.pos += size
		}
	}
	if rest := s.src[s.proseFrom:]; len(s.answers) > 0 && strings.TrimSpace(rest) != "" {
		s.outerRepairs |= classifyProse(rest)
		if at := retraction.FindStringIndex(head(rest)); at != nil {
			s.rejectLastAnswer(s.proseFrom+at[1], "expected only the final answer, found JSON that the text after it takes back")
		}
	}
}

func (s *scanner) bracket(size int) {
	start := s.pos
	if s.brackets++; s.brackets > maxBrackets || s.bytesLeft < 0 {
		s.gaveUp = &syntaxError{at: start, message: "expected one JSON value, found a tangle of brackets and quotes", needsDocument: true}
		return
	}
	if s.encodings < maxEncodings && s.encodedValue() {
		return
	}
	n, p := parseAt(s.src, start, false)
	s.bytesLeft -= p.reached - start
	if p.err != nil {
		s.broken(&p, size)
		return
	}
	s.pos = p.pos
	a, ok := s.interpret(n, origin{p.repairs, p.escapeStyle, s.encodings}, 0)
	if !ok {
		s.noteUnrelated(n, p.pos-start)
		return
	}
	before, after := s.src[s.proseFrom:start], s.src[p.pos:]
	a.at = start
	a.inSentence = a.trivial && !isOnItsOwnLine(s.src[:start], after)
	if isObjectMember(before, after) {
		a.syntaxErrors = append(a.syntaxErrors, syntaxError{at: start, message: "expected one whole JSON value, found a part of one whose opening bracket is missing", needsDocument: true})
	} else if strings.TrimSpace(before) != "" && exampleIntro.MatchString(tail(before)) {
		a.syntaxErrors = append(a.syntaxErrors, syntaxError{at: start, message: "expected the record of this document, found JSON that is offered as an example", needsDocument: true})
	}
	s.add(a, start)
	if s.membersFollow(after) {
		s.rejectLastAnswer(p.pos, closedEarly)
	}
}

func (s *scanner) add(a answer, start int) {
	if len(s.answers) == maxAnswers {
		s.gaveUp = &syntaxError{at: start, message: "expected one JSON value, found hundreds", needsDocument: true}
	}
	s.outerRepairs |= classifyProse(s.src[s.proseFrom:start])
	s.answers = append(s.answers, a)
	s.proseFrom, s.open = s.pos, 0
}

var escapedStart = regexp.MustCompile(`^(?:[\[{\s]|\\+[nrt])+\\+"`)

// encodedValue reads a value that was written as the content of a JSON string, with or without the outer quotes.
func (s *scanner) encodedValue() bool {
	rest := s.src[s.pos:]
	opening := rest[:min(len(rest), 64)]
	escaped := strings.Contains(opening, `\"`) && escapedStart.MatchString(opening)
	if !escaped && (s.pos == 0 || s.src[s.pos-1] != '"') {
		return false
	}
	end, _ := nextQuote(rest, 0, `"`)
	s.bytesLeft -= end
	body := rest[:end]
	if !escaped && (end == len(rest) || !strings.HasSuffix(body, "}") && !strings.HasSuffix(body, "]")) {
		return false
	}
	// Line breaks are not escaped where the outer quotes are missing.
	encoded := `"` + strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(body) + `"`
	if !json.Valid([]byte(encoded)) {
		return false
	}
	decoded, _ := parseAt(encoded, 0, true)
	if decoded.Info.flaw != noFlaw {
		return false
	}
	known := len(s.answers)
	s.outerRepairs |= classifyProse(strings.TrimSuffix(s.src[s.proseFrom:s.pos], `"`))
	inner := scanner{reader: s.reader, src: decoded.Text, encodings: s.encodings + 1}
	inner.run()
	for i := range s.answers[min(known, len(s.answers)):] {
		a := &s.answers[known+i]
		a.repairs |= doubleEncoded
		a.at = s.pos
		for j := range a.syntaxErrors {
			a.syntaxErrors[j].at = s.pos
		}
	}
	s.pos = min(len(s.src), s.pos+end+1)
	s.proseFrom = s.pos
	return true
}
