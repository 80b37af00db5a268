package app

import (
	"time"

	"github.com/shopspring/decimal"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
)

// Statement accounts for a run's documents. It is added up from the very
// outcomes that were printed.
type Statement struct {
	// Documents is the sum of the five counts that follow it.
	Documents                                     int64
	Succeeded, Rejected, Waiting, Cancelled, Left int64

	// Succeeded is the sum of these seven.
	Cached, FirstTry, Repaired, Reasked, Recovered, Fallbacks, Corrected int64
	// Unchecked counts the records with grounded values that only an image could bear out.
	Unchecked int64
	// Empty counts the models' records that hold no value, and JudgedWrong those that an audit has judged wrong.
	Empty, JudgedWrong int64
	// Rejected is the sum of these.
	Reasons map[extract.Reason]int64

	// Repeats counts input rows beyond Documents, and EndedBefore the documents that earlier runs finished.
	Repeats, EndedBefore int64
	Stale                Stale
	// SetAside counts the documents whose new content has replaced a revision that a person had corrected.
	SetAside int64

	// Calls and Cost cover these documents' whole history, CallsNow and CostNow this run alone.
	Calls, CallsNow int64
	Cost, CostNow   cost.Money
	// Unsure is what Cost may leave out, and ExcessNow this run's part of its excess.
	Unsure    report.Unsure
	ExcessNow decimal.Decimal
	// Estimated counts the calls whose tokens the provider did not report.
	Estimated int64
	Took      time.Duration

	// Unfinished is why documents are left, or why the input was not read to its end.
	Unfinished error
}

func (s *Statement) add(o report.Outcome, endedBefore bool) {
	s.Documents++
	if endedBefore {
		s.EndedBefore++
	}
	s.Calls, s.CallsNow, s.Estimated = s.Calls+o.Attempts, s.CallsNow+o.RecentAttempts, s.Estimated+o.Estimated
	s.Cost, s.CostNow = s.Cost.Add(o.Cost), s.CostNow.Add(o.RecentCost)
	s.Unsure, s.ExcessNow = s.Unsure.Add(o.Unsure), s.ExcessNow.Add(o.RecentExcess)

	switch o.Status {
	case extract.Succeeded:
		s.addRecord(o)
	case extract.Rejected:
		s.Rejected++
		s.Reasons[o.Reason]++
	case extract.Waiting:
		s.Waiting++
	case extract.Cancelled:
		s.Cancelled++
	default:
		s.Left++
	}
}

func (s *Statement) addRecord(o report.Outcome) {
	s.Succeeded++
	if o.Unchecked != nil {
		s.Unchecked++
	}
	if o.CorrectedBy == "" && jsonvalue.IsEmpty(o.Record) {
		s.Empty++
	}
	if o.Verdict == report.Wrong {
		s.JudgedWrong++
	}
	switch {
	case o.CorrectedBy != "":
		s.Corrected++
	case o.Fallback:
		s.Fallbacks++
	case o.Cached:
		s.Cached++
	case o.Recovered:
		s.Recovered++
	case o.Reasked:
		s.Reasked++
	case o.Repaired:
		s.Repaired++
	default:
		s.FirstTry++
	}
}

// RejectRate is the share of rejects among the documents that have a record or a reject.
func (s Statement) RejectRate() float64 {
	return float64(s.Rejected) / float64(max(1, s.Succeeded+s.Rejected))
}
