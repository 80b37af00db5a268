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
		around      Circumstances
		label, note string
	}{
		{batch{State: store.Active, Queued: 3}, Circumstances{}, "active", ""},
		{batch{State: store.Active, Stalled: "left behind"}, Circumstances{Unserved: true}, "done", ""},
		{batch{State: store.Active, Waiting: 2}, Circumstances{}, "waiting", "2 documents are waiting for a person. `winnow answer laptops --batch may --data-dir d`"},
		{batch{State: store.Active, Waiting: 2, Open: 1}, Circumstances{}, "active", ""},
		{batch{State: store.Active, Open: 1, Stalled: "main is down"}, Circumstances{}, "parked", "main is down"},
		{batch{State: store.Active, Open: 1, Stalled: "left behind"}, Circumstances{Unserved: true}, "active", "no running worker serves this batch. Start `winnow worker --data-dir d`"},
		{batch{State: store.Active, Queued: 1}, Circumstances{Unserved: true, MissingKey: "set KEY"}, "active", "none can start here: set KEY"},
		{batch{State: store.Active, Open: 1, Shelved: 1, AllShelved: true}, Circumstances{}, "active", "1 document is waiting for a model"},
		{batch{State: store.Paused, Queued: 1}, Circumstances{Unserved: true}, "paused", "`winnow resume laptops --batch may --data-dir d` goes on"},
		{batch{State: store.TooManyRejects, Window: 50, AllowedRejects: 10}, Circumstances{}, "paused", "more than 10 of the latest 50"},
		{batch{State: store.OutOfBudget, Budget: dollar}, Circumstances{}, "out_of_budget", "worst case. Raise budget_usd in the config, or use `winnow resume laptops --batch may --data-dir d --budget USD`"},
		{batch{State: store.OutOfBudget, Budget: dollar, Cost: dollar, Unsure: decimal.New(5, -1)}, Circumstances{}, "out_of_budget", "($0.50 of it is held"},
		{batch{State: store.Cancelled}, Circumstances{}, "cancelled", "reopens it"},
	} {
		c.batch.Task, c.batch.Batch, c.around.Flags = "laptops", "may", " --data-dir d"
		got := Explain(c.batch, c.around)
		if got.Label != c.label || !strings.Contains(got.Note(), c.note) || c.note == "" && got.Note() != "" {
			t.Errorf("got %s: %s\nwant %s: %s", got.Label, got.Note(), c.label, c.note)
		}
		if halted := Halted(c.batch, c.around.Flags); (halted != nil) != (c.batch.State != store.Active) || halted != nil && halted.Error() != got.Note() {
			t.Errorf("a batch that is %s is halted by %v", c.batch.State, halted)
		}
	}
}
