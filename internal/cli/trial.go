package cli

import (
	"context"
	"fmt"
	"math"

	"winnow/internal/app"
	"winnow/internal/config"
	"winnow/internal/display"
	"winnow/internal/jobs"
	"winnow/internal/stats"
)

func (a *invocation) drawTrial(ctx context.Context, address jobs.Address, input app.Input, n int) (*app.Trial, error) {
	backlog, err := a.queue.Backlog(ctx)
	if err != nil {
		return nil, err
	}
	// An interrupted trial leaves no more than its sample, once for each try.
	const tries = 3
	if queued := backlog[address]; queued > int64(tries*n) {
		return nil, usagef("%s already has %s queued, and a trial would work on them too. Finish or cancel them, or give another --batch",
			address, display.Count(queued, "document"))
	}
	return app.Draw(ctx, input, n)
}

func (a *invocation) printForecast(trial *app.Trial, task config.Task) error {
	f, err := trial.Forecast(a.abort, a.ledger, a.config)
	if err != nil {
		return err
	}
	cost := "unknown, since a model has no price"
	if f.Cost != nil {
		cost = rangeText(*f.Cost, roundDollars)
	}
	duration := rangeText(f.Seconds, func(s float64) string { return display.Duration(seconds(s)) })
	if f.Bottleneck != "" {
		duration += ", at the pace that " + f.Bottleneck + " allows"
	}
	a.sayf("\nForecast for all %s, from this sample of %s (95%% ranges):\n  cost         %s\n  duration     %s\n  reject rate  %s",
		display.Count(f.Documents, "document"), display.Number(f.Sampled), cost, duration, rangeText(f.RejectRate, display.Percent))
	if f.Cost != nil && task.Budget.Valid && f.Cost.High > task.Budget.Decimal.InexactFloat64() {
		a.sayf("warning: the budget of $%s may run out first.", task.Budget.Decimal)
	}
	a.sayf("Run it again without --trial for the rest: the sample is not bought twice.")
	return nil
}

func rangeText(r stats.Range, format func(float64) string) string {
	if math.IsInf(r.High, 1) {
		return format(r.Likely) + " (the sample is too small for a range)"
	}
	return fmt.Sprintf("%s (%s to %s)", format(r.Likely), format(r.Low), format(r.High))
}
