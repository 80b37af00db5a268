package extract

import "winnow/internal/parse"

// CheckCorrection holds a person's record against the schema and the rules. It
// must be exact JSON. Its values need not be in the document: a person may know better.
// Those that are not there are the End's Problems, to be shown as a caution.
func (v *Version) CheckCorrection(doc Document, record string) (End, []parse.Problem) {
	result := parse.Read(record, v.full.schema, parse.Options{NoRepair: true})
	if result.Decline != nil {
		return End{}, []parse.Problem{{Kind: parse.Schema, Message: "expected a record, found not_in_document"}}
	}
	if result.Record == nil {
		return End{}, result.Problems
	}
	if problems := v.brokenRules(doc, result.Value); problems != nil {
		return End{}, problems
	}
	var reading ParsedReply
	v.ground(doc, result.Value, &reading)
	return End{Status: Succeeded, Record: result.Record, Evidence: reading.Evidence, Problems: reading.Problems}, nil
}
