package cost

import (
	"testing"

	"github.com/shopspring/decimal"
)

func TestReport(t *testing.T) {
	d := decimal.RequireFromString
	spending := []Spending{
		{Task: "t", Batch: "a", Model: "small", Purpose: "first", Calls: 8, Priced: d("0.8")},
		{Task: "t", Batch: "a", Model: "small", Purpose: "first", Repaired: true, Calls: 2, Priced: d("0.2"), RepliesAsInput: d("0.05")},
		{Task: "t", Batch: "a", Model: "small", Purpose: "reask", Retry: true, OnReject: true, Calls: 3, Priced: d("0.5")},
		{Task: "t", Batch: "a", Model: "large", Purpose: "fallback", Calls: 1, Priced: d("1"), Unsure: Unsure{Lost: 1, Excess: d("0.3")}},
		{Model: "small", Purpose: "check", Calls: 1, Priced: d("0.5")},
	}
	yields := map[string]Yield{
		"t/a":      {Accepted: 8, Rejected: 2, Rescued: 2, Saved: Zero},
		"t/cached": {Accepted: 2, SavedCalls: 2, Saved: Dollars(d("0.2"))},
	}
	r := NewReport(spending, yields, &Review{Minutes: d("3"), HourlyRate: d("40")})
	unpriced := NewReport(append(spending, Spending{Model: "local", Calls: 1, Unpriced: 1}), yields, nil)

	for name, c := range map[string]struct {
		got  Money
		want string
	}{
		"the total":                              {r.Total.Cost, "$3.00"},
		"its upper bound":                        {r.Total.MaxCost, "$3.30"},
		"its four parts":                         {r.Total.First.Cost.Add(r.Total.Reask.Cost).Add(r.Total.Fallback.Cost).Add(r.Total.Other.Cost), "$3.00"},
		"on rejects":                             {r.Total.OnRejects.Cost, "$0.50"},
		"for each accepted record":               {r.Total.PerAccepted, "$0.30"},
		"calls of no batch":                      {r.Batches[0].Cost, "$0.50"},
		"a batch that the cache answered":        {r.Batches[2].Cost, "$0.00"},
		"saved by repairs":                       {r.Savings[0].Cost, "$0.25"},
		"saved by the cache":                     {r.Savings[1].Cost, "$0.20"},
		"retries, without the outage's fallback": {r.Retrying.Cost, "$0.50"},
		"their net return":                       {r.Retrying.Return.Net, "$3.50"},
		"a total with an unpriced call":          {unpriced.Total.Cost, "unknown"},
		"its priced part":                        {unpriced.Total.Priced, "$3.00"},
	} {
		if c.got.String() != c.want {
			t.Errorf("%s: got %s, want %s", name, c.got, c.want)
		}
	}
}
