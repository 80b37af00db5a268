package app

import (
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"winnow/internal/cost"
	"winnow/internal/store"
	"winnow/internal/store/report"
)

func TestExplain(t *testing.T) {
	type batch = report.BatchSummary
	dollar := cost.Dollars(decimal.NewFromInt(1))
	for _, c := range []struct {
		batch       batch
		around      circumstances
		label, note string
	}{
		{batch{State: store.Active, Queued: 3}, circumstances{}, "active", ""},
		{batch{State: store.Active, Stalled: "left behind"}, circumstances{unserved: true}, "done", ""},
		{batch{State: store.Active, Waiting: 2}, circumstances{}, "waiting", "2 documents are waiting for a person. `winnow answer laptops --batch may --data-dir d`"},
		{batch{State: store.Active, Waiting: 2, Open: 1}, circumstances{}, "active", ""},
		{batch{State: store.Active, Open: 1, Stalled: "main is down"}, circumstances{}, "parked", "main is down"},
		{batch{State: store.Active, Open: 1, Stalled: "left behind"}, circumstances{unserved: true}, "active", "no running worker serves this batch. Start `winnow worker --data-dir d`"},
		{batch{State: store.Active, Queued: 1}, circumstances{unserved: true, missingKey: "set KEY"}, "active", "none can start here: set KEY"},
		{batch{State: store.Active, Open: 1, Shelved: 1, AllShelved: true}, circumstances{}, "active", "1 document is waiting for a model"},
		{batch{State: store.Paused, Queued: 1}, circumstances{unserved: true}, "paused", "`winnow resume laptops --batch may --data-dir d` goes on"},
		{batch{State: store.TooManyRejects, Window: 50, AllowedRejects: 10}, circumstances{}, "paused", "more than 10 of the latest 50"},
		{batch{State: store.OutOfBudget, Budget: dollar}, circumstances{}, "out_of_budget", "worst case. Raise budget_usd in the config, or use `winnow resume laptops --batch may --data-dir d --budget USD`"},
		{batch{State: store.OutOfBudget, Budget: dollar, Cost: dollar, Unsure: decimal.New(5, -1)}, circumstances{}, "out_of_budget", "($0.50 of it is held"},
		{batch{State: store.Cancelled}, circumstances{}, "cancelled", "reopens it"},
	} {
		c.batch.Task, c.batch.Batch, c.around.flags = "laptops", "may", " --data-dir d"
		got := explain(c.batch, c.around)
		if got.Label != c.label || !strings.Contains(got.Note(), c.note) || c.note == "" && got.Note() != "" {
			t.Errorf("got %s: %s\nwant %s: %s", got.Label, got.Note(), c.label, c.note)
		}
		if halted := halted(c.batch, c.around.flags); (halted != nil) != (c.batch.State != store.Active) || halted != nil && halted.Error() != got.Note() {
			t.Errorf("a batch that is %s is halted by %v", c.batch.State, halted)
		}
	}
}
