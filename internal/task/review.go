package task

import (
	"cmp"
	"encoding/json"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/rules"
)

// compileReview compiles a condition for review as the rule that the condition is false.
// A rule that cannot be evaluated counts as broken, so such a condition asks for a review.
func compileReview(r Rule) (*rules.Program, error) {
	// It is first compiled alone, so that an error points into the user's own text.
	if _, err := rules.CompileReview(r.Check, ""); err != nil {
		return nil, err
	}
	return rules.CompileReview("!("+r.Check+"\n)", cmp.Or(r.Message, "It needs review, since "+r.Check))
}

// ReviewReason says why a person must approve a record. It is empty if nobody has to.
func (v *Version) ReviewReason(doc Document, record json.RawMessage, signals rules.Signals) string {
	var reasons []string
	for _, met := range rules.CheckReview(v.review, v.Schema().WithNumbers(jsonvalue.Decode(record)), doc.Text, doc.Meta, signals) {
		reasons = append(reasons, met.Message)
	}
	return strings.Join(reasons, "\n")
}
