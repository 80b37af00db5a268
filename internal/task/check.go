package task

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/content"
	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/parse"
	"winnow/internal/task/evidence"
	"winnow/internal/task/rules"
)

// The kinds of problem that the checks find, beside those of package parse.
const (
	BrokenRule parse.Kind = "rule"
	// Ungrounded is a value that must be written in the document and is not.
	Ungrounded parse.Kind = "ungrounded"
	// Declined is a model's claim that the document lacks a required value.
	Declined parse.Kind = "declined"
)

// ParsedReply is what a reply means under a version. It has a Record, a Decline, or at least one problem.
type ParsedReply struct {
	// Record is nil unless the reply has passed every check.
	Record   json.RawMessage
	Evidence []evidence.Span
	// Unchecked lists the grounded values that are not in the text, but may be in an image.
	Unchecked []string
	Repairs   []string

	Problems []parse.Problem
	// Candidate is a record that was read but not accepted.
	Candidate json.RawMessage
	// Decline is a claim that a value is missing. Problems then holds any objection to the claim.
	Decline *parse.Decline
	// FitsSimple says that the reply fits the simpler schema only.
	FitsSimple bool
	// Unclear is [parse.Result.Unclear].
	Unclear bool
	// IsPatched says that the record or candidate has some fields from an earlier reply.
	IsPatched bool
}

// Read returns the record that was read, accepted or not, or nil.
func (r ParsedReply) Read() json.RawMessage {
	if r.Record != nil {
		return r.Record
	}
	return r.Candidate
}

// Summary says on one line why there is no record.
func (r ParsedReply) Summary() string {
	if r.Decline != nil {
		return DeclineProblem(*r.Decline).String()
	}
	return Summarize(r.Problems)
}

// Summarize writes problems on one line.
func Summarize(problems []parse.Problem) string {
	lines := make([]string, len(problems))
	for i, p := range problems {
		lines[i] = p.String()
	}
	return strings.Join(lines, "; ")
}

// DeclineProblem states a claim that a value is missing as a problem.
func DeclineProblem(d parse.Decline) parse.Problem {
	return parse.Problem{Kind: Declined, Path: d.Field, Message: cmp.Or(d.Reason, "the document lacks a value that the record needs")}
}

// Reply is a model's text, and what the checks need to know about the call that gave it.
type Reply struct {
	Text string
	Mode llm.Mode
	// CutOff says that the text reached the limit on output tokens.
	CutOff bool
	// Simple says that the model was asked for the simpler schema.
	Simple bool
}

// CheckReply checks a model's reply against the schema, the rules and the document.
func (v *Version) CheckReply(doc Document, reply Reply) ParsedReply {
	if v.selection != nil {
		return v.checkAnswer(doc, reply)
	}
	options := v.readOptions(reply)
	parsed := v.check(doc, reply.Text, options)
	if !reply.Simple || !parsed.failsOn(parse.Schema, parse.Syntax) {
		return parsed
	}
	// A record must fit the full schema, but the model is corrected only against the schema that it was shown.
	switch simple := parse.Read(reply.Text, v.SimplePrompt.Schema, options); {
	case simple.Record != nil:
		parsed.Candidate, parsed.FitsSimple = simple.Record, true
	case simple.Problems != nil:
		parsed.Problems = simple.Problems
	}
	return parsed
}

func (v *Version) readOptions(reply Reply) parse.Options {
	return parse.Options{NoRepair: v.NoRepair, CutOff: reply.CutOff, Wire: usesWire(reply.Mode)}
}

// CheckRecord checks a record that comes from no single reply, such as a cached or a merged one. Nothing is repaired.
func (v *Version) CheckRecord(doc Document, record json.RawMessage) ParsedReply {
	return v.check(doc, `{"record":`+string(record)+`}`, parse.Options{NoRepair: true, Wire: true})
}

// CheckCorrection checks a record that a person wrote, which must be exact JSON, and returns the problems
// that keep it from being accepted. A person may know better than the document, so a value that is not
// in the document is accepted. The ParsedReply's own Problems list such values, to be shown as a warning.
func (v *Version) CheckCorrection(doc Document, record string) (ParsedReply, []parse.Problem) {
	result := parse.Read(record, v.Schema(), parse.Options{NoRepair: true})
	switch {
	case result.Decline != nil:
		return ParsedReply{}, []parse.Problem{{Kind: parse.Schema, Message: "expected a record, found not_in_document"}}
	case result.Record == nil:
		return ParsedReply{}, result.Problems
	}
	if problems := v.checkRules(doc, result.Value); problems != nil {
		return ParsedReply{}, problems
	}
	parsed := v.checkGrounding(doc, result.Value)
	parsed.Record = result.Record
	return parsed, nil
}

func (v *Version) check(doc Document, text string, options parse.Options) ParsedReply {
	return v.judge(doc, parse.Read(text, v.Schema(), options))
}

// judge runs the checks that follow the reading of a reply.
func (v *Version) judge(doc Document, result parse.Result) ParsedReply {
	parsed := ParsedReply{Problems: result.Problems, Candidate: result.Candidate, Unclear: result.Unclear}
	switch d := result.Decline; {
	case d != nil && (strings.Contains(d.Field, placeholderField) || strings.Contains(d.Reason, placeholderReason)):
		parsed.Problems = []parse.Problem{{Kind: parse.Schema, Message: "expected the record, found the example of not_in_document with its blanks unfilled"}}
	case d != nil:
		parsed.Decline, parsed.Problems = d, v.checkDecline(*d)
	case result.Record != nil:
		if parsed = v.checkValues(doc, result.Value); parsed.Problems == nil {
			parsed.Record = result.Record
		} else {
			parsed.Candidate = result.Record
		}
	case result.Candidate != nil:
		parsed.Problems = append(parsed.Problems, v.alsoUngrounded(doc, result)...)
	}
	parsed.Repairs = result.Repairs
	return parsed
}

// failsOn reports whether a reply was refused for a problem of one of these kinds.
func (r ParsedReply) failsOn(kinds ...parse.Kind) bool {
	return r.Decline == nil && len(r.Problems) > 0 && slices.Contains(kinds, r.Problems[0].Kind)
}

// checkValues runs the checks that follow the schema. It reports all problems at once, since each re-ask costs a call.
func (v *Version) checkValues(doc Document, record any) ParsedReply {
	parsed := v.checkGrounding(doc, record)
	parsed.Problems = append(v.checkRules(doc, record), parsed.Problems...)
	return parsed
}

// alsoUngrounded finds the invented values among those that fit the schema, so that one re-ask can name them too.
func (v *Version) alsoUngrounded(doc Document, failed parse.Result) []parse.Problem {
	return slices.DeleteFunc(v.checkGrounding(doc, jsonvalue.Decode(failed.Candidate)).Problems, func(missing parse.Problem) bool {
		return slices.ContainsFunc(failed.Problems, func(p parse.Problem) bool { return p.Path == "" || jsonvalue.IsWithin(missing.Path, p.Path) })
	})
}

func (v *Version) checkRules(doc Document, record any) (problems []parse.Problem) {
	for _, broken := range rules.Check(v.rules, v.Schema().WithNumbers(record), doc.Text, doc.Meta) {
		problems = append(problems, parse.Problem{Kind: BrokenRule, Path: broken.Path, Message: broken.Message})
	}
	return problems
}

// checkGrounding looks for the grounded values in the document's text. A value that is not there,
// or not with its list item, may still be in an image, so that is no problem unless the text contradicts it.
func (v *Version) checkGrounding(doc Document, record any) (parsed ParsedReply) {
	var missing []evidence.Missing
	fields := evidence.Fields{Paths: v.Grounded, All: v.GroundAll, Shape: v.Schema().Shape(), HasImages: slices.ContainsFunc(doc.Pictures, addsToText)}
	parsed.Evidence, missing = evidence.Check(doc.Header+doc.Text, v.Schema().WithNumbers(record), fields)
	evidence.AddBoxes(parsed.Evidence, doc.Text, doc.Words)
	for _, m := range missing {
		switch {
		case v.IsKept(m.Path) && doc.Growth.Corrected: // a person may know better than the document
		case fields.HasImages && !m.IsContradicted:
			parsed.Unchecked = append(parsed.Unchecked, m.Path)
		default:
			parsed.Problems = append(parsed.Problems, parse.Problem{Kind: Ungrounded, Path: m.Path, Message: describeMissing(m)})
		}
	}
	return parsed
}

// addsToText reports whether a model is shown something in a picture that the text may lack.
func addsToText(p content.Picture) bool { return p.IsDrawn() && (p.Unread != "" || hasNoPlace(p)) }

func describeMissing(m evidence.Missing) string {
	switch {
	case m.SwappedWith != "":
		return fmt.Sprintf("expected the value that the document gives with %.80q, found %.200q, which it gives for %s: the two seem to be swapped",
			m.Beside, m.Value, m.SwappedWith)
	case m.Written != "":
		return fmt.Sprintf("expected a value that is written in the document, found %.200q, where the document has %.80q", m.Value, m.Written)
	case m.Beside != "":
		return fmt.Sprintf("expected a value that the document gives with %.80q, found %.200q, which it has only elsewhere", m.Beside, m.Value)
	default:
		return fmt.Sprintf("expected a value that is written in the document, found %.200q, which is not there", m.Value)
	}
}

// checkDecline objects to a claim that a value is missing if the record can do without that value.
func (v *Version) checkDecline(d parse.Decline) []parse.Problem {
	if field, ok := v.Schema().Field(d.Field); ok && slices.Contains(field.Types, "null") {
		return []parse.Problem{{Kind: parse.Schema, Path: d.Field, Message: "expected the record, with null here if the document gives no value, found not_in_document"}}
	}
	if v.Schema().Shape().MayOmit(d.Field) {
		return []parse.Problem{{Kind: parse.Schema, Path: d.Field, Message: "expected the record, without this field if the document gives no value, found not_in_document"}}
	}
	return nil
}
