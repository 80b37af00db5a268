package task

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/big"
	"slices"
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

// GrownReviewReason is ReviewReason for a record that has grown. A condition that the record has been through counts only if the
// new fields meet it. added are the signals as they would be if nothing spoke against any kept value.
func (v *Version) GrownReviewReason(doc Document, record json.RawMessage, signals, added rules.Signals) string {
	growth, after := doc.Growth, v.Schema().WithNumbers(jsonvalue.Decode(record))
	flawless := rules.Signals{Readings: added.Readings, Agreement: big.NewRat(1, 1), Agreed: maps.Clone(added.Agreed), Confidence: maps.Clone(added.Confidence)}
	for path := range flawless.Agreed {
		if flawless.Agreed[path] = added.Readings; flawless.Confidence != nil {
			flawless.Confidence[path] = 1
		}
	}
	var reasons []string
	for i, condition := range v.Review {
		check := func(s rules.Signals) []rules.Violation {
			return rules.CheckReview(v.review[i:i+1], after, doc.Text, doc.Meta, s)
		}
		isNew := !growth.Corrected && !slices.Contains(growth.Reviewed, condition.Check)
		readsNewValue := growth.isReadBy(condition.Check) && !v.review[i].SameInputs(v.Schema().WithNumbers(jsonvalue.Decode(growth.Before)), after)
		if met := check(signals); len(met) > 0 && (isNew || readsNewValue || len(check(added)) > 0 && len(check(flawless)) == 0) {
			reasons = append(reasons, met[0].Message)
		}
	}
	return strings.Join(reasons, "\n")
}
