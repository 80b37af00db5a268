package cli

import (
	"math"
	"testing"
	"time"

	"winnow/internal/app"
	"winnow/internal/extract"
	"winnow/internal/stats"
)

func TestSummaryText(t *testing.T) {
	for name, c := range map[string]struct {
		summary app.RunSummary
		want    string
	}{
		"one document with no price": {
			app.RunSummary{Documents: 1, Succeeded: 1, Funnel: app.Funnel{FirstTry: 1}, Calls: 1, CallsNow: 1, Took: 1234 * time.Millisecond},
			`laptops/may: 1 document in 1.2s
  1 succeeded (1 at the first try)
  0 rejected
  1 call, cost unknown, since a model has no price`,
		},
		"a night's work, cut short": {
			app.RunSummary{
				Documents: 10_000, Succeeded: 9000, Cancelled: 30, Left: 900,
				Funnel:  app.Funnel{FirstTry: 5000, Repaired: 700, Reasked: 300, Fallbacks: 3000, Rejected: 70},
				Reasons: map[extract.Reason]int64{extract.TooLong: 10, extract.NotInDocument: 50, extract.Refused: 10},
				Repeats: 2, EndedBefore: 1500, Stale: app.Stale{Recovered: 40, Outdated: 60},
				Calls: 12_345, CallsNow: 10_000, Cost: usd("12.3456789"), CostNow: usd("10"), Estimated: 3, Took: 8 * time.Hour,
			},
			`laptops/may: 10,000 documents in 8h0m
   9,000 succeeded (5,000 at the first try, 700 after a local repair, 300 after a re-ask, 3,000 from a fallback model)
      70 rejected (50 not_in_document, 10 refused, 10 too_long)
      30 cancelled
     900 left to do
  12,345 calls, cost $12.3456789 (this run: 10,000 calls, cost $10.00; 3 with estimated tokens)
1,500 had ended in an earlier run, and needed no call.
40 were read again under the task's new version, for free.
60 keep an outcome of another version or of other models, which may not pass the task as it is now.
The output has 2 more lines, for rows that repeat an earlier one.
warning: the fallback rate is high: 33.3% of the records did not come from the first model.
` + "`winnow rejects` groups the rejects by cause, and `winnow show ID` tells the story of one.",
		},
	} {
		if got := summaryText(app.Address{Task: "laptops", Batch: "may"}, c.summary); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestRangeText(t *testing.T) {
	for want, r := range map[string]stats.Range{
		"$12.00 ($0.0500 to $20.50)":                   {Low: 0.05, Likely: 12, High: 20.5},
		"$12.00 (the sample is too small for a range)": {Likely: 12, High: math.Inf(1)},
	} {
		if got := rangeText(r, roundDollars); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
