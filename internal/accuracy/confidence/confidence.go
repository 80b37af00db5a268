// Package confidence learns from labels which values tend to be right, and gives each value of a
// record the probability that it is. It is pure, and the same labels always give the same model.
//
// The model is a logistic regression (regression.go) over the signals in signals.go. Some signals come from the
// value's own job (observe.go), and the others from what the labels of other documents have shown (counts.go).
package confidence

import (
	"encoding/json"
	"hash/fnv"
	"math"
	"slices"
	"strings"

	"winnow/internal/accuracy/vote"
	"winnow/internal/task/evidence/fold"
	"winnow/internal/task/schema"
)

// Answer is a model's record for a document, with what is known of how it came about.
type Answer struct {
	Text string
	// Digest tells apart documents whose text is not all that they show. It is nil for any other.
	Digest []byte
	Record json.RawMessage
	// Shape is that of the task's schema, by which the readings are lined up. It may be nil.
	Shape *schema.Shape
	// Readings is nil if there was only one.
	Readings []vote.Reading
	// Logprobs has the logarithm of the probability that the lead gave each value, by its path in the lead's record.
	Logprobs map[string]float64
	// Unchecked lists the paths that only an image could confirm.
	Unchecked []string

	Repaired, Reasked, Fallback bool
	// Unread says that the file has something that the model was not shown.
	Unread bool
}

// documentKey is the same for a document and its duplicates.
type documentKey uint64

func (a *Answer) key() documentKey {
	hash := fnv.New64a()
	hash.Write(a.Digest)
	hash.Write([]byte(strings.Join(strings.Fields(fold.Text(a.Text)), " ")))
	return documentKey(hash.Sum64())
}

// Model gives values their confidence. Its JSON form is stored, and holds no text of any document.
// It is safe for concurrent use.
type Model struct {
	Regression regression `json:"regression"`
	Counts     counts     `json:"counts"`
	// Unlabelled are the fields that get no confidence: see [Labels.NoteNewField].
	Unlabelled []string `json:"unlabelled,omitempty"`
}

const (
	// leastDoubt keeps a confidence from 0 and 1, which no number of labels could show.
	leastDoubt = 0.001
	// steps is how finely a confidence is given.
	steps = 10_000
)

// Score returns the probability that each value of a record is right, by its path.
// The document's own labels are not consulted, so a labelled document is scored like any other.
func (m *Model) Score(a *Answer) map[string]float64 {
	others := m.Counts.without(a.key())
	scores := map[string]float64{}
	for _, v := range observe(a) {
		if !slices.ContainsFunc(m.Unlabelled, v.isIn) {
			scores[v.path] = m.Regression.probability(describe(v, others))
		}
	}
	return scores
}

func toConfidence(logOdds float64) float64 {
	return math.Round(min(max(sigmoid(logOdds), leastDoubt), 1-leastDoubt)*steps) / steps
}
