package cli

import (
	"fmt"
	"math"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/stats"
)

func (inv *invocation) printForecast(run *app.Run) error {
	f, err := run.Forecast(inv.abort)
	if err != nil {
		return err
	}
	if f.Sampled == f.Documents {
		inv.sayf("\nThe sample was the whole input, so nothing is left to run or to forecast.")
		return nil
	}
	cost, expected := "unknown, since a model has no price", f.Live
	if f.Live != nil {
		cost = rangeText(*f.Live, roundDollars)
	}
	duration := rangeText(f.Seconds, func(s float64) string { return display.Duration(seconds(s)) })
	if f.Bottleneck != "" {
		duration += ", at the pace that " + f.Bottleneck + " allows"
	}
	if f.On != nil && f.Batched != nil {
		cost, expected = rangeText(*f.Batched, roundDollars)+" by provider batch\n               "+cost+" live", f.Batched
		duration = "up to a day for each round of provider batches\n               live: " + duration
	}
	inv.sayf("\nForecast for all %s, from this sample of %s (95%% ranges):\n  cost         %s\n  duration     %s\n  reject rate  %s",
		display.Count(f.Documents, "document"), display.Number(f.Sampled), cost, duration, rangeText(f.RejectRate, display.Percent))
	if expected != nil && f.Budget.Valid && expected.High > f.Budget.Decimal.InexactFloat64() {
		inv.sayf("warning: the budget of $%s may run out first.", f.Budget.Decimal)
	}
	if f.Batched != nil {
		inv.adviseOnBatches(f.BatchUse, f.Live.Likely-f.Batched.Likely, f.AtOnce, f.Budget)
	}
	inv.sayf("Run it again without --trial for the rest: the sample is not bought twice.")
	return nil
}

func rangeText(r stats.Range, format func(float64) string) string {
	if math.IsInf(r.High, 1) {
		return format(r.Likely) + " (the sample is too small for a range)"
	}
	return fmt.Sprintf("%s (%s to %s)", format(r.Likely), format(r.Low), format(r.High))
}
