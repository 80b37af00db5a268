package web

import (
	"cmp"
	"slices"

	"winnow/internal/app"
	"winnow/internal/parse"
)

// The messages of these kinds tell a model how to do better. The form says the same in a person's words.
var kindsWordedForModels = []string{"syntax", "schema", "truncated", "ungrounded"}

// rejection is why a job was rejected: its first problems, and a count of the rest.
type rejection struct {
	Problems []problemWords
	More     int64
}

// Rejection is in the words of the list of rejects.
func (v jobView) Rejection() (r rejection) {
	problems, labels := v.Story.Problems, labelsOf(v.schema, v.Story.Candidate)
	if len(problems) == 0 {
		problems = []parse.Problem{{Message: v.Story.Error}}
	}
	for _, p := range problems[:min(len(problems), problemsShown)] {
		cause := app.Cause{Reason: string(v.Story.Reason), Kind: string(p.Kind), Field: cmp.Or(labels[p.Path], p.Path)}
		words := problemWords{causeWords: fieldsIn(v.schema).wordsFor(cause)}
		if !slices.Contains(kindsWordedForModels, cause.Kind) {
			words.Message = p.Message
		}
		r.Problems = append(r.Problems, words)
	}
	r.More = int64(len(problems) - len(r.Problems))
	return r
}
