package app

import (
	"testing"

	"github.com/shopspring/decimal"

	"winnow/internal/cost"
	"winnow/internal/store"
)

func usd(amount string) cost.Money { return cost.Dollars(decimal.RequireFromString(amount)) }

func TestAWorkersProgressLeavesOutWhatCameBeforeIt(t *testing.T) {
	before := map[store.BatchID]BatchSummary{1: {Ended: 100, Rejected: 10, Priced: usd("1").Decimal}}
	got := sumProgress(before, []BatchSummary{
		{ID: 1, Ended: 130, Rejected: 11, Queued: 20, Priced: usd("1.25").Decimal, State: store.Active},
		{ID: 2, Task: "phones", Batch: "may", Ended: 5, Open: 3, Priced: usd("0.5").Decimal, State: store.Active, Stalled: "main is down"},
	}, "")
	if got.Done != 35 || got.Total != 58 || got.Rejected != 1 || got.Spent.String() != "$0.75" || got.Parked != "phones/may: main is down" {
		t.Errorf("got %+v", got)
	}
}
