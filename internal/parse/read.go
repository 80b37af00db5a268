// Package parse reads a model's reply into a record that fits a schema, or says why it cannot.
//
// A reply is accepted only if it is unambiguous: every value in it that looks like the record
// is complete, says the same, and fits the schema. docs/reader.md gives the rule in full.
//
// The work has four stages:
//  1. The scanner finds the bracketed values outside the model's reasoning (scan.go).
//  2. The parser reads each one, as exact JSON if it can (syntax.go).
//  3. The reader takes off envelopes and wrappers, and fits what is inside to the schema (answer.go, fit.go).
//  4. The reader checks that all the answers agree (this file).
package parse

import (
	"fmt"
	"slices"
	"strings"

	"winnow/internal/task/schema"
)

// reader holds what has been found in one reply.
type reader struct {
	reply     string
	schema    *schema.Schema
	opts      Options
	speller   speller
	bytesLeft int // how much the parser may still read, which bounds the time
	brackets  int // how many the scanner has looked into

	answers      []answer
	outerRepairs repairs // for the text around the answers
	unrelated    unrelatedValue
	gaveUp       *syntaxError // why the scanner stopped early
}

// unrelatedValue is the largest value that is not an answer. If the reply has no answer, the error is about this value.
type unrelatedValue struct {
	size  int
	value *node
	err   *syntaxError
}

// Read finds the one record in a reply. It is safe for concurrent use, and takes time in
// proportion to the reply's size.
func Read(reply string, s *schema.Schema, opts Options) Result {
	if opts.CutOff {
		return Result{Problems: []Problem{{Kind: Truncated, Message: "the reply was cut off at the output limit before it was finished"}}}
	}
	r := newReader(reply, s, opts)
	return r.result(r.read())
}

func newReader(reply string, s *schema.Schema, opts Options) *reader {
	return &reader{reply: reply, schema: s, opts: opts, bytesLeft: maxRereads * (len(reply) + 1024)}
}

func (r *reader) read() answer {
	if r.opts.NoRepair {
		return r.readExact()
	}
	scan := scanner{reader: r, src: r.reply}
	scan.run()
	return r.choose()
}

func failedAnswer(at int, message string) answer {
	return answer{syntaxErrors: []syntaxError{{at: at, message: message, needsDocument: true}}}
}

func (r *reader) readExact() answer {
	const spaces = " \t\r\n"
	start := len(r.reply) - len(strings.TrimLeft(r.reply, spaces))
	if rest := r.reply[start:]; !strings.HasPrefix(rest, "{") && !strings.HasPrefix(rest, "[") {
		return answer{syntaxErrors: []syntaxError{{at: start, message: "expected JSON alone, found " + excerpt(rest), needsDocument: !strings.ContainsAny(rest, "{[")}}}
	}
	n, p := parseAt(r.reply, start, true)
	if p.space(); p.err == nil && p.pos < len(r.reply) {
		p.fail(false, "expected nothing after the JSON, found "+excerpt(r.reply[p.pos:]))
	}
	if p.err != nil {
		return answer{syntaxErrors: []syntaxError{*p.err}}
	}
	a, ok := r.interpret(n, origin{repairs: p.repairs}, 0)
	if !ok {
		a = r.fitAndValidate(n, origin{repairs: p.repairs})
	}
	if a.valid() && a.decline == nil && a.repairs != 0 {
		return answer{syntaxErrors: []syntaxError{{at: start, message: "expected the record alone and each key once, found a repeated or an extra key"}}}
	}
	return a
}

func (r *reader) noteUnrelated(n *node, size int) {
	inProse := n.Kind == array && !slices.ContainsFunc(n.Children, func(item *node) bool { return item.Kind != bare })
	if size > r.unrelated.size && (!inProse || size == len(strings.TrimSpace(r.reply))) {
		r.unrelated = unrelatedValue{size: size, value: n}
	}
}

// choose returns the one answer that the reply gives, or an answer whose problems say why there is none.
func (r *reader) choose() answer {
	if r.gaveUp != nil {
		return answer{syntaxErrors: []syntaxError{*r.gaveUp}}
	}
	answers := r.answers
	if slices.ContainsFunc(answers, func(a answer) bool { return !a.onlyPlaceholders && !a.inSentence }) {
		if answers = slices.DeleteFunc(answers, func(a answer) bool { return a.onlyPlaceholders }); len(answers) < len(r.answers) {
			r.outerRepairs |= schemaEcho
		}
	}
	first := slices.IndexFunc(answers, func(a answer) bool { return a.valid() && !a.inSentence })
	if first < 0 {
		return r.bestFailure(answers)
	}
	chosen := answers[first]
	if chosen.onlyPlaceholders && chosen.decline == nil && r.outerRepairs&prose != 0 {
		return failedAnswer(chosen.at, "expected the document's values, found only blanks in their place")
	}
	for i := range answers {
		switch other := &answers[i]; {
		case i == first:
		case other.inSentence && !chosen.trivial:
			chosen.repairs |= prose
		case other.broken:
			return *other
		case !r.agrees(other, &chosen):
			return failedAnswer(max(other.at, chosen.at), "expected one answer, found a second that differs from the first; send only the right one")
		default:
			chosen.repairs |= repeated
		}
	}
	return chosen
}

// agrees reports whether another answer is consistent with the chosen one. An answer that
// fails the schema may only be quoting some of the chosen fields.
func (r *reader) agrees(other, chosen *answer) bool {
	switch {
	case other.decline != nil && chosen.decline != nil:
		return other.valid()
	case other.decline != nil || chosen.decline != nil:
		return false
	case other.valid() || !other.record.Is(object) || !chosen.record.Is(object):
		return other.record != nil && equal(other.record, chosen.record) && len(other.syntaxErrors) == 0
	case slices.ContainsFunc(other.syntaxErrors, func(f syntaxError) bool { return f.path == "" }) || other.hasRecordAndDecline():
		return false
	}
	fields := byKey(chosen.record)
	return !slices.ContainsFunc(other.record.Children, func(member *node) bool {
		same := fields[member.Key] != nil && member.Info.flaw == noFlaw && equal(member, fields[member.Key])
		return !same && (r.fields().Declares(member.Key) || r.fields().IsMap())
	})
}

// hasRival reports whether the reply has an answer that says something else than a failed one.
func (r *reader) hasRival(failed *answer) bool {
	return slices.ContainsFunc(r.answers, func(other answer) bool {
		isAnswer := other.broken || other.record != nil || other.decline != nil // choose leaves zeros in place of those it drops
		return isAnswer && !other.inSentence && (other.record == nil || !equal(other.record, failed.record))
	})
}

func (a *answer) hasRecordAndDecline() bool {
	return len(a.violations) == 1 && a.violations[0].Message == bothAnswers
}

// bestFailure picks, when nothing can be accepted, the failure that is most useful to report.
func (r *reader) bestFailure(answers []answer) answer {
	for _, a := range slices.Backward(answers) {
		if !a.inSentence {
			return a
		}
	}
	switch {
	case r.outerRepairs&schemaEcho != 0:
		return answer{violations: []schema.Violation{{Message: echoedSchema}}}
	case r.unrelated.err != nil:
		return answer{syntaxErrors: []syntaxError{*r.unrelated.err}}
	case r.unrelated.size > 0:
		if a := r.fitAndValidate(r.unrelated.value, origin{}); !a.valid() {
			return a
		}
	}
	expected := "expected a JSON object, found "
	if r.schema.IsArray() {
		expected = "expected a JSON array, found "
	}
	if strings.TrimSpace(r.reply) == "" {
		return failedAnswer(0, expected+"an empty reply")
	}
	return failedAnswer(0, expected+"none in the reply")
}

func (r *reader) result(a answer) Result {
	var result Result
	for _, f := range a.syntaxErrors {
		result.Problems = append(result.Problems, f.problem(r.reply))
	}
	for _, v := range a.violations {
		result.Problems = append(result.Problems, Problem{Kind: Schema, Path: v.Path, Message: v.Message})
	}
	if a.more > 0 && !a.valid() {
		last := result.Problems[len(result.Problems)-1]
		result.Problems = append(result.Problems, Problem{Kind: last.Kind, Message: fmt.Sprintf("and %d more problems", a.more), NeedsDocument: last.Kind == Syntax})
	}
	switch {
	case a.valid() && a.decline != nil:
		result.Decline = a.decline
	case a.valid():
		result.Record, result.Value = a.record.AppendJSON(make([]byte, 0, min(len(r.reply), 4096)), appendString), a.value
	case len(a.syntaxErrors) == 0 && a.record.IsContainer():
		result.Candidate = a.record.AppendJSON(nil, appendString)
		result.Unclear = a.onlyPlaceholders || r.hasRival(&a)
	default:
		return result
	}
	result.Repairs = (a.repairs | r.outerRepairs).names()
	return result
}
