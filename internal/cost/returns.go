package cost

import (
	"encoding/json"

	"github.com/shopspring/decimal"
)

// Saving is the calls that local repairs or the caches made unnecessary.
type Saving struct {
	Source    string `json:"source"`
	Calls     int64  `json:"calls"`
	Cost      Money  `json:"cost_usd"`
	Estimated bool   `json:"estimated"`
}

// savedByRepair counts one re-ask for each repaired reply: the same call again, with that reply added to its input.
func savedByRepair(all []Spending) Saving {
	repaired := sum(all, func(s Spending) bool { return s.Repaired })
	saving := Saving{Source: "local repair", Calls: repaired.Calls, Cost: repaired.Cost, Estimated: true}
	for _, s := range all {
		if s.Repaired {
			saving.Cost = saving.Cost.Add(Dollars(s.RepliesAsInput))
		}
	}
	return saving
}

// savedByCache counts, for each record from a cache, the calls that made it.
func savedByCache(yields map[string]Yield) Saving {
	saving := Saving{Source: "the cache", Cost: Zero}
	for _, y := range yields {
		saving.Calls, saving.Cost = saving.Calls+y.SavedCalls, saving.Cost.Add(y.Saved)
	}
	return saving
}

// Review is what it takes a person to review one reject.
type Review struct{ Minutes, HourlyRate decimal.Decimal }

// Retrying is the calls that followed a bad reply, successful or not, and the documents that they rescued.
type Retrying struct {
	Sum
	Rescued    int64   `json:"rescued"`
	PerRescued Money   `json:"cost_per_rescued_usd"`
	Return     *Return `json:"return,omitempty"`
}

// Return compares the cost of retries with that of the reviews which they made unnecessary.
type Return struct {
	Hours   json.Number `json:"review_hours_avoided"`
	Avoided Money       `json:"review_usd_avoided"`
	Net     Money       `json:"net_usd"`
	// PerDollar is the review avoided for each dollar spent. It is null if the cost is 0 or unknown.
	PerDollar Money `json:"avoided_per_usd"`
}

func retrying(all []Spending, rescued int64, review *Review) Retrying {
	r := Retrying{Sum: sum(all, func(s Spending) bool { return s.Retry }), Rescued: rescued}
	if r.PerRescued = per(r.Cost, rescued); review == nil {
		return r
	}
	minutes, hour := review.Minutes.Mul(decimal.NewFromInt(rescued)), decimal.NewFromInt(60)
	avoided := minutes.Mul(review.HourlyRate).DivRound(hour, 10)
	r.Return = &Return{Hours: json.Number(minutes.DivRound(hour, 4).String()), Avoided: Dollars(avoided)}
	if r.Cost.Valid {
		r.Return.Net = Dollars(avoided.Sub(r.Cost.Decimal))
	}
	if r.Cost.Valid && r.Cost.Decimal.IsPositive() {
		r.Return.PerDollar = Dollars(avoided.DivRound(r.Cost.Decimal, 2))
	}
	return r
}
