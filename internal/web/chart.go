package web

import (
	"fmt"
	"slices"
	"time"

	"winnow/internal/app"
	"winnow/internal/display"
)

const (
	fewestBars = 24
	mostBars   = 60
	day        = 24 * time.Hour
	// mostCallsBySecond bounds the time that a chart takes: for bars of less than a minute, the ledger reads every call.
	mostCallsBySecond = 50_000
)

var slotLengths = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour,
}

// axis divides a stretch of time into slots of a round length.
type axis struct {
	from time.Time
	slot time.Duration
	bars int
}

// axisOver covers the calls to some models, of which the first was called first.
func axisOver(models []app.ModelState) axis {
	first := models[0].FirstCall
	last := slices.MaxFunc(models, func(a, b app.ModelState) int { return a.LastCall.Compare(b.LastCall) }).LastCall
	least := last.Sub(first) / (mostBars - 1)
	var calls int64
	for _, m := range models {
		calls += m.Calls
	}
	if calls > mostCallsBySecond {
		least = max(least, time.Minute-1)
	}
	slot := least.Truncate(day) + day
	if i := slices.IndexFunc(slotLengths, func(d time.Duration) bool { return d > least }); i >= 0 {
		slot = slotLengths[i]
	}
	from := first.Truncate(slot)
	return axis{from, slot, max(fewestBars, int(last.Sub(from)/slot)+1)}
}

func (a axis) label(index int) string {
	at := a.from.Add(time.Duration(index) * a.slot).Local()
	if a.slot < time.Minute {
		return at.Format(time.TimeOnly)
	}
	return at.Format("2 Jan 15:04")
}

// chart is the spend over time or, if a call has no price, the calls.
type chart struct {
	InDollars        bool
	From, Middle, To string
	// Slot is the time that one bar covers, and Peak is the tallest bar's figure.
	Slot, Peak string
	Bars       []bar
}

// bar has its measures as shares of the chart's.
type bar struct {
	X, Width, Height, RetryHeight float64
	Label                         string
}

func newChart(a axis, slots []app.Slot) chart {
	c := chart{From: a.label(0), Middle: a.label(a.bars / 2), To: a.label(a.bars), Slot: display.Duration(a.slot)}
	c.InDollars = !slices.ContainsFunc(slots, func(s app.Slot) bool { return !s.Cost.Valid }) &&
		slices.ContainsFunc(slots, func(s app.Slot) bool { return s.Cost.Decimal.IsPositive() })

	var peak float64
	for _, s := range slots {
		if s.Index < 0 || s.Index >= a.bars {
			continue // it began after the axis was drawn
		}
		const filled = 0.76
		b := bar{
			X: (float64(s.Index) + (1-filled)/2) / float64(a.bars), Width: filled / float64(a.bars),
			Height: float64(s.Calls), RetryHeight: float64(s.RetryCalls),
			Label: fmt.Sprintf("%s: %s, cost %s", a.label(s.Index), display.Count(s.Calls, "call"), s.Cost),
		}
		figure := display.Count(s.Calls, "call")
		if c.InDollars {
			b.Height, b.RetryHeight, figure = s.Cost.Decimal.InexactFloat64(), s.RetryCost.Decimal.InexactFloat64(), dollars(s.Cost)
		}
		if b.Height > peak {
			peak, c.Peak = b.Height, figure
		}
		c.Bars = append(c.Bars, b)
	}
	for i := range c.Bars {
		c.Bars[i].Height /= peak
		c.Bars[i].RetryHeight /= peak
	}
	return c
}
