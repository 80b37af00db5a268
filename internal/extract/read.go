package extract

import (
	"fmt"
	"slices"
	"strings"

	"winnow/internal/parse"
	"winnow/internal/task/evidence"
	"winnow/internal/task/rules"
)

// readAs says how a reply was asked for and how it ended.
type readAs struct {
	wire, cutOff, exact bool
}

func (v *Version) options(as readAs) parse.Options {
	return parse.Options{NoRepair: v.NoRepair || as.exact, CutOff: as.cutOff, Wire: as.wire}
}

// read holds a reply against the schema, the rules and the document.
func (v *Version) read(doc Document, reply string, as readAs) (Outcome, ParsedReply) {
	result := parse.Read(reply, v.full.schema, v.options(as))
	reading := ParsedReply{Repairs: result.Repairs, Problems: result.Problems, Candidate: result.Candidate}

	switch {
	case result.Decline != nil && copiesTheBlanks(*result.Decline):
		reading.Problems = []parse.Problem{{Kind: parse.Schema, Message: "expected the record, found the example of not_in_document with its blanks unfilled"}}
	case result.Decline != nil:
		reading.Decline, reading.Problems = result.Decline, v.objectionsTo(*result.Decline)
		return Declined, reading
	case result.Record != nil:
		// All problems are reported at once, since each round of complaints costs a call.
		reading.Problems = v.brokenRules(doc, result.Value)
		v.ground(doc, result.Value, &reading)
		if reading.Problems == nil {
			reading.Record = result.Record
			return Accepted, reading
		}
		reading.Candidate = result.Record
	}
	return Outcome(reading.Problems[0].Kind), reading
}

func (v *Version) brokenRules(doc Document, record any) []parse.Problem {
	var problems []parse.Problem
	if len(v.rules) > 0 {
		for _, broken := range rules.Check(v.rules, record, doc.Text, doc.Meta) {
			problems = append(problems, parse.Problem{Kind: parse.Kind(BrokenRule), Path: broken.Path, Message: broken.Message})
		}
	}
	return problems
}

// ground looks for the grounded values in the text. One that is not there may
// still stand in an image, so with images it is unchecked, and no problem.
func (v *Version) ground(doc Document, record any, reading *ParsedReply) {
	if len(v.Grounded) == 0 {
		return
	}
	var missing []evidence.Missing
	reading.Evidence, missing = evidence.Find(doc.Text, record, v.Grounded)
	for _, m := range missing {
		if len(doc.Images) > 0 {
			reading.Unchecked = append(reading.Unchecked, m.Path)
			continue
		}
		reading.Problems = append(reading.Problems, parse.Problem{
			Kind:    parse.Kind(Ungrounded),
			Path:    m.Path,
			Message: fmt.Sprintf("expected a value that is written in the document, found %.200q, which is not there", m.Value),
		})
	}
}

func copiesTheBlanks(d parse.Decline) bool {
	return strings.Contains(d.Field, blankField) || strings.Contains(d.Reason, blankReason)
}

// objectionsTo says why a claim that a value is missing need not cost the record.
func (v *Version) objectionsTo(d parse.Decline) []parse.Problem {
	if field, ok := v.full.schema.Field(d.Field); ok && slices.Contains(field.Types, "null") {
		return []parse.Problem{{Kind: parse.Schema, Path: d.Field, Message: "expected the record, with null here if the document gives no value, found not_in_document"}}
	}
	if v.full.schema.Shape().MayOmit(d.Field) {
		return []parse.Problem{{Kind: parse.Schema, Path: d.Field, Message: "expected the record, without this field if the document gives no value, found not_in_document"}}
	}
	return nil
}

// readSimple reads the reply of a model that was asked for the simpler schema.
// It is a record only if it passes the full one, but it is corrected only
// against what the model was shown.
func (v *Version) readSimple(doc Document, reply string, as readAs) (Outcome, ParsedReply) {
	outcome, reading := v.read(doc, reply, as)
	if outcome != Schema && outcome != Syntax {
		return outcome, reading
	}
	switch result := parse.Read(reply, v.simple.schema, v.options(as)); {
	case result.Record != nil:
		reading.Candidate, reading.FitsSimple = result.Record, true
	case result.Problems != nil:
		outcome, reading.Problems = Outcome(result.Problems[0].Kind), result.Problems
	}
	return outcome, reading
}
