// Package parse reads a model's reply into a record that fits a schema, or says why it cannot.
//
// A reply is accepted only if it has one reading: every value in it that claims to be the record
// is whole, says the same, and fits the schema. docs/reader.md gives the rule in full.
//
// The work has four stages. The scanner finds the bracketed values outside reasoning (scan.go).
// The parser reads each, as exact JSON if it can (syntax.go). The reader takes off envelopes and
// wrappers, and fits what is inside to the schema (answer.go, fit.go). Last, it checks that the
// answers agree (this file).
package parse

import (
	"fmt"
	"slices"
	"strings"

	"winnow/internal/task/schema"
)

// reader holds what has been found in one reply.
type reader struct {
	reply    string
	schema   *schema.Schema
	opts     Options
	speller  speller
	fuel     int // bytes that the parser may still read
	brackets int // how many the scanner has looked into

	answers  []answer
	around   repairs // for what stood around the answers
	other    other
	obstacle *fault // what made the scanner give up
}

// other is the largest value that is no answer. If there is no answer, it explains why.
type other struct {
	size  int
	value *node
	fault *fault
}

// Read finds the one record in a reply. It is safe for concurrent use, and takes time in
// proportion to the reply's size.
func Read(reply string, s *schema.Schema, opts Options) Result {
	if opts.CutOff {
		return Result{Problems: []Problem{{Kind: Truncated, Message: "the reply was cut off at the output limit before it was finished"}}}
	}
	r := &reader{reply: reply, schema: s, opts: opts, fuel: rereads * (len(reply) + 1024)}
	if opts.NoRepair {
		return r.result(r.readExact())
	}
	scan := scanner{reader: r, src: reply}
	scan.run()
	return r.result(r.choose())
}

func refusal(at int, message string) answer {
	return answer{faults: []fault{{at: at, message: message, lossy: true}}}
}

func (r *reader) readExact() answer {
	const spaces = " \t\r\n"
	start := len(r.reply) - len(strings.TrimLeft(r.reply, spaces))
	if rest := r.reply[start:]; !strings.HasPrefix(rest, "{") && !strings.HasPrefix(rest, "[") {
		return answer{faults: []fault{{at: start, message: "expected JSON alone, found " + excerpt(rest), lossy: !strings.ContainsAny(rest, "{[")}}}
	}
	n, p := parseAt(r.reply, start, true)
	if p.space(); p.fault == nil && p.pos < len(r.reply) {
		p.fail(false, "expected nothing after the JSON, found "+excerpt(r.reply[p.pos:]))
	}
	if p.fault != nil {
		return answer{faults: []fault{*p.fault}}
	}
	a, claims := r.interpret(n, origin{repairs: p.repairs}, 0)
	if !claims {
		a = r.judge(n, origin{repairs: p.repairs})
	}
	if a.sound() && a.decline == nil && a.repairs != 0 {
		return answer{faults: []fault{{at: start, message: "expected the record alone and each key once, found a repeated or an extra key"}}}
	}
	return a
}

func (r *reader) noteOther(n *node, size int) {
	inProse := n.Kind == array && !slices.ContainsFunc(n.Children, func(item *node) bool { return item.Kind != bare })
	if size > r.other.size && (!inProse || size == len(strings.TrimSpace(r.reply))) {
		r.other = other{size: size, value: n}
	}
}

// choose returns the reply's one reading, or an answer whose problems say why there is none.
func (r *reader) choose() answer {
	if r.obstacle != nil {
		return answer{faults: []fault{*r.obstacle}}
	}
	answers := r.answers
	if slices.ContainsFunc(answers, func(a answer) bool { return !a.template && !a.aside }) {
		if answers = slices.DeleteFunc(answers, func(a answer) bool { return a.template }); len(answers) < len(r.answers) {
			r.around |= schemaEcho
		}
	}
	first := slices.IndexFunc(answers, func(a answer) bool { return a.sound() && !a.aside })
	if first < 0 {
		return r.nearest(answers)
	}
	chosen := answers[first]
	if chosen.template && chosen.decline == nil && r.around&prose != 0 {
		return refusal(chosen.at, "expected the document's values, found only blanks in their place")
	}
	for i := range answers {
		switch rival := &answers[i]; {
		case i == first:
		case rival.aside && !chosen.slight:
			chosen.repairs |= prose
		case rival.broken:
			return *rival
		case !r.agrees(rival, &chosen):
			return refusal(max(rival.at, chosen.at), "expected one answer, found a second that differs from the first; send only the right one")
		default:
			chosen.repairs |= repeated
		}
	}
	return chosen
}

// agrees reports whether a rival says nothing against the chosen answer. One that
// fails the schema may be a mere quotation of some of its fields.
func (r *reader) agrees(rival, chosen *answer) bool {
	switch {
	case rival.decline != nil && chosen.decline != nil:
		return rival.sound()
	case rival.decline != nil || chosen.decline != nil:
		return false
	case rival.sound() || !rival.record.Is(object) || !chosen.record.Is(object):
		return rival.record != nil && equal(rival.record, chosen.record) && len(rival.faults) == 0
	case slices.ContainsFunc(rival.faults, func(f fault) bool { return f.path == "" }) || rival.saysBoth():
		return false
	}
	fields := byKey(chosen.record)
	return !slices.ContainsFunc(rival.record.Children, func(member *node) bool {
		same := fields[member.Key] != nil && member.Info.flaw == sound && equal(member, fields[member.Key])
		return !same && (r.fields().Declares(member.Key) || isMap(r.fields()))
	})
}

func (a *answer) saysBoth() bool {
	return len(a.violations) == 1 && a.violations[0].Message == bothAnswers
}

// nearest picks, when nothing can be accepted, the failure that is most useful to report.
func (r *reader) nearest(answers []answer) answer {
	for _, a := range slices.Backward(answers) {
		if !a.aside {
			return a
		}
	}
	switch {
	case r.around&schemaEcho != 0:
		return answer{violations: []schema.Violation{{Message: echoedSchema}}}
	case r.other.fault != nil:
		return answer{faults: []fault{*r.other.fault}}
	case r.other.size > 0:
		if a := r.judge(r.other.value, origin{}); !a.sound() {
			return a
		}
	}
	expected := "expected a JSON object, found "
	if r.schema.IsArray() {
		expected = "expected a JSON array, found "
	}
	if strings.TrimSpace(r.reply) == "" {
		return refusal(0, expected+"an empty reply")
	}
	return refusal(0, expected+"none in the reply")
}

func (r *reader) result(a answer) Result {
	var result Result
	for _, f := range a.faults {
		result.Problems = append(result.Problems, f.problem(r.reply))
	}
	for _, v := range a.violations {
		result.Problems = append(result.Problems, Problem{Kind: Schema, Path: v.Path, Message: v.Message})
	}
	if a.more > 0 && !a.sound() {
		last := result.Problems[len(result.Problems)-1]
		result.Problems = append(result.Problems, Problem{Kind: last.Kind, Message: fmt.Sprintf("and %d more problems", a.more), NeedsDocument: last.Kind == Syntax})
	}
	switch {
	case a.sound() && a.decline != nil:
		result.Decline = a.decline
	case a.sound():
		result.Record, result.Value = a.record.AppendJSON(make([]byte, 0, min(len(r.reply), 4096)), appendString), a.value
	case len(a.faults) == 0 && a.record.IsContainer():
		result.Candidate = a.record.AppendJSON(nil, appendString)
	default:
		return result
	}
	result.Repairs = (a.repairs | r.around).names()
	return result
}
