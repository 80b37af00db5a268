package cli

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"

	"winnow/internal/accuracy/routes"
	"winnow/internal/app"
	"winnow/internal/cost"
	"winnow/internal/display"
)

// routes prints nothing if r is nil.
func (p *printout) routes(r *routes.Report, gold int) *printout {
	switch {
	case r == nil:
	case r.Documents == 0:
		p.paragraph("There are no routes to compare: no gold document has finished readings, with its text, from every model.")
	default:
		p.paragraph(fmt.Sprintf("Routes to %s right, on the %s of %s that every model has read:",
			app.ExactPercent(r.Target), display.Number(r.Documents), display.Count(gold, "gold document")))
		p.table(routesTable(r))
		p.paragraph(routeAdvice(r)...)
	}
	return p
}

func routesTable(r *routes.Report) *display.Table {
	table := figuresTable("ROUTE", "COST PER DOCUMENT", "CALLS", "RIGHT, OF THOSE KEPT", "KEPT", "LEFT FOR PEOPLE", "RECALL", "TARGET")
	for _, route := range r.Routes {
		recall := "none"
		if route.Recall != nil {
			recall = display.Percent(route.Recall.Likely)
		}
		table.Add(route.Name, roundedCost(route.Cost), strconv.FormatFloat(route.Calls, 'f', 2, 64), measureText(route.Precision),
			display.Number(route.Kept), display.Number(route.Left), recall, string(route.Verdict))
	}
	return table
}

// roundedCost has three significant digits, and at least the cents.
func roundedCost(m cost.Money) string {
	const digits = 3
	m.Decimal = m.Decimal.Round(max(2, digits-m.Decimal.Exponent()-int32(m.Decimal.NumDigits())))
	return m.String()
}

func routeAdvice(r *routes.Report) (lines []string) {
	target := app.ExactPercent(r.Target)
	mayReach := func(route *routes.Route) bool { return route.Precision != nil && route.Precision.High >= r.Target }
	switch {
	case r.Cheapest != nil:
		lines = cheapestLines(r)
	case slices.ContainsFunc(r.Routes, mayReach):
		lines = []string{fmt.Sprintf("No route is shown to reach %s. The gold is too small to tell whether one does.", target)}
	default:
		lines = []string{fmt.Sprintf("No route reaches %s.", target)}
	}
	if u := r.Unproven; u != nil {
		lines = append(lines, fmt.Sprintf("The cheapest that may reach it is %s. %s That interval reaches below the target.", u.Name, routeFigures(u)))
	}
	if slices.ContainsFunc([]*routes.Route{r.Cheapest, r.Unproven, r.KeepsMost}, func(r *routes.Route) bool { return r != nil && r.Keep == routes.Confident }) {
		lines = append(lines, "To hold values by their confidence, run `winnow calibrate` and then `winnow certify`, which sets its own cut-off.")
	}
	return lines
}

func cheapestLines(r *routes.Report) []string {
	best, claim := r.Cheapest, "The cheapest route to %s is %s. %s"
	if !best.Cost.Valid {
		claim = "Costs are unknown, since a model has no price. The route to %s with the fewest calls is %s. %s"
	}
	lines := []string{fmt.Sprintf(claim, app.ExactPercent(r.Target), best.Name, routeFigures(best))}
	if plain := r.WithoutConfidence; plain != nil {
		lines = append(lines, fmt.Sprintf("The cheapest route that needs no calibration is %s. %s", plain.Name, routeFigures(plain)))
	}
	if best.Cost.Valid && slices.ContainsFunc(r.Routes, func(r *routes.Route) bool { return r.Verdict == routes.Reaches && !r.Cost.Valid }) {
		lines = append(lines, "A route with an unknown cost reaches it too, and may be cheaper. Give each model a price to compare them.")
	}
	if r.Routes[slices.IndexFunc(r.Routes, func(r *routes.Route) bool { return r.Verdict == routes.Reaches })] != best {
		lines = append(lines, "A cheaper route reaches it, but with less than half as many values as another keeps.")
	}
	if most := r.KeepsMost; most != nil {
		line := fmt.Sprintf("The route that keeps most is %s, with %s more", most.Name, display.Count(most.Kept-best.Kept, "value"))
		if most.Cost.Valid {
			extra := most.Cost.Decimal.Sub(best.Cost.Decimal).Mul(decimal.NewFromInt(int64(r.Documents)))
			line += " at " + roundedCost(cost.Dollars(extra.Div(decimal.NewFromInt(int64(most.Kept-best.Kept))))) + " each"
		}
		lines = append(lines, line+".")
	}
	return lines
}

func routeFigures(r *routes.Route) string {
	left := display.Count(r.Left, "value")
	if r.NoRecord > 0 {
		left += " and " + display.Count(r.NoRecord, "document") + " with no record"
	}
	return fmt.Sprintf("It leaves %s for people, and keeps %s, of which %s are right.", left, display.Number(r.Kept), measureText(r.Precision))
}
