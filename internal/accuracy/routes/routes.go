// Package routes compares the ways of making records that some stored readings allow, by what each would
// cost and how many of the values that it keeps are right. It is pure.
package routes

import (
	"encoding/json"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/vote"
	"winnow/internal/cost"
	"winnow/internal/task/schema"
)

// Reading is one model's reading of a document, with all the calls that it took.
type Reading struct {
	vote.Reading
	// Called names the models that it called: its own, and any fallback.
	Called []string
	Calls  int
	Cost   cost.Money
}

// Document has the readings of one document, in their order.
type Document struct {
	Text     string
	Readings []Reading
}

// Batch is the documents whose readings are stored, by id.
type Batch struct {
	Name      string
	Documents map[string]Document
}

// Question is what to compare routes for.
type Question struct {
	// Target is the share of the kept values that must be right.
	Target   float64
	Gold     []accuracy.Gold
	Matching accuracy.Matching
	// Shape and Accepts are as for [vote.Combine].
	Shape   *schema.Shape
	Accepts func(text string, record json.RawMessage) bool
}

// Keep says which of a record's values a route keeps. The others are left for people.
type Keep string

// The ways to choose.
const (
	All Keep = "all"
	// Agreed values are those that all the models gave or, with a tie-break, more than half of those that read.
	Agreed Keep = "agreed"
	// Confident values are those with at least the route's MinConfidence.
	Confident Keep = "confident"
)

// Verdict says how a route's precision stands to the target.
type Verdict string

// The verdicts.
const (
	// Reaches says that the whole interval is at the target or above it.
	Reaches Verdict = "reaches"
	// Unproven says that the estimate is, and the interval's low end is not.
	Unproven Verdict = "unproven"
	Misses   Verdict = "misses"
)

// Route is one way to make records, with its figures on the gold.
type Route struct {
	Name string `json:"name"`
	// Models read every document, and TieBreak only those on which they differ.
	Models        []string `json:"models"`
	TieBreak      string   `json:"tiebreak,omitempty"`
	Keep          Keep     `json:"keep"`
	MinConfidence float64  `json:"min_confidence,omitempty"`

	// Cost and Calls are means over the documents.
	Cost  cost.Money `json:"cost_per_document_usd"`
	Calls float64    `json:"calls_per_document"`
	// Measures are those of the kept values.
	accuracy.Measures
	Kept int `json:"values_kept"`
	Left int `json:"values_left"`
	// NoRecord counts the documents that have a gold record, and got none. Their values are neither kept nor left.
	NoRecord int     `json:"documents_without_record"`
	Verdict  Verdict `json:"verdict"`
}

// Report is the answer to a [Question].
type Report struct {
	Target float64 `json:"target"`
	// Documents counts the gold documents that every model has read.
	Documents int `json:"route_documents"`
	// Routes has the cheapest first. Those with an unknown cost come last, by their calls.
	Routes []*Route `json:"routes"`
	// Cheapest is the cheapest route that reaches the target, or nil.
	Cheapest *Route `json:"cheapest"`
	// WithoutConfidence is the cheapest that reaches it with no calibration, if Cheapest needs one.
	WithoutConfidence *Route `json:"cheapest_without_confidence"`
	// Unproven is the cheapest that may reach it, if that is a cheaper one.
	Unproven *Route `json:"cheapest_unproven"`
	// KeepsMost is the route that reaches the target with the most values, if that is a further one.
	KeepsMost *Route `json:"keeps_most"`
}

// Compare tries each plan that the batches' readings allow, on the gold documents that all their models have read.
func Compare(q Question, batches ...Batch) *Report {
	t := newTable(q.Gold, batches)
	report := &Report{Target: q.Target, Documents: len(t.rows), Routes: []*Route{}}
	for _, p := range t.plans() {
		if trial, ok := q.try(t, p); ok {
			report.Routes = append(report.Routes, trial.routes()...)
		}
	}
	report.choose()
	return report
}
