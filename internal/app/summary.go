package app

import (
	"time"

	"github.com/shopspring/decimal"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
)

// RunSummary counts a run's documents. It is added up from the same outcomes that were printed.
type RunSummary struct {
	// Documents is the sum of Succeeded, Rejected, Waiting, Cancelled and Left.
	Documents, Succeeded, Waiting, Cancelled, Left int64
	// Funnel has Rejected, and divides up Succeeded.
	Funnel

	// Unchecked counts the records with grounded values that only an image could confirm.
	Unchecked int64
	// Unread counts the records of files of which the model was not shown everything.
	Unread int64
	// Empty counts the models' records that hold no value, and JudgedWrong those that an audit has judged wrong.
	Empty, JudgedWrong int64
	// NotGrown has those of Kept that this run asked for.
	NotGrown Groups
	// Behind has those that have just ended under the earlier version that they were begun under.
	Behind Groups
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
	// OtherCalls counts the calls that the batch had meanwhile for documents that are not the run's, such as queued ones.
	OtherCalls int64
	// Unsure is what Cost may leave out, and ExcessNow this run's part of its excess.
	Unsure    cost.Unsure
	ExcessNow decimal.Decimal
	// ByBatch counts the replies that came from provider batches, and Saved is how much more they would have cost live.
	ByBatch int64
	Saved   decimal.Decimal
	// NotRun counts the requests for provider batches that were withdrawn, cancelled or expired.
	NotRun int64
	// Estimated counts the calls whose tokens the provider did not report.
	Estimated int64
	Took      time.Duration

	// Unsettled says, in sentences, which provider batches have not ended and how they get booked.
	Unsettled []string
	// Unfinished is why documents are left, or why the input was not read to its end.
	Unfinished error

	// version is that of the run.
	version string
}

func (s *RunSummary) add(o Outcome, endedBefore bool) {
	s.Documents++
	if !endedBefore && o.Status == extract.Succeeded && o.Version != s.version && o.Error == "" {
		s.Behind.add("", o.ID)
	}
	if endedBefore && o.Status != extract.Waiting {
		s.EndedBefore++
	}
	s.Calls, s.CallsNow, s.Estimated = s.Calls+o.Attempts, s.CallsNow+o.RecentAttempts, s.Estimated+o.Estimated
	s.Cost, s.CostNow = s.Cost.Add(o.Cost), s.CostNow.Add(o.RecentCost)
	s.Unsure, s.ExcessNow = s.Unsure.Add(o.Unsure), s.ExcessNow.Add(o.RecentExcess)
	s.NotRun += o.NotRun
	if o.ByBatch > 0 {
		s.ByBatch, s.Saved = s.ByBatch+o.ByBatch, s.Saved.Add(o.Saved)
	}

	s.Add(o.Stage, 1)
	if o.Status == extract.Succeeded && o.Error != "" && !endedBefore {
		s.NotGrown.add("", o.ID)
	}
	switch o.Status {
	case extract.Succeeded:
		s.addRecord(o)
	case extract.Rejected:
		s.Reasons[o.Reason]++
	case extract.Waiting:
		s.Waiting++
	case extract.Cancelled:
		s.Cancelled++
	default:
		s.Left++
	}
}

func (s *RunSummary) addRecord(o Outcome) {
	s.Succeeded++
	if o.Unchecked != nil {
		s.Unchecked++
	}
	if o.Unread != nil {
		s.Unread++
	}
	if o.CorrectedBy == "" && jsonvalue.IsEmpty(o.Record) {
		s.Empty++
	}
	if o.Verdict == report.Wrong {
		s.JudgedWrong++
	}
}

// RejectRate is the share of rejects among the documents that have a record or a reject.
func (s RunSummary) RejectRate() float64 {
	return float64(s.Rejected) / float64(max(1, s.Succeeded+s.Rejected))
}
