package report

import (
	"github.com/shopspring/decimal"
)

// Unsure adds up the calls that may have cost more than is booked for them.
type Unsure struct {
	// Lost got no answer, Unmetered got one whose usage is not known, and InFlight have not ended.
	Lost, Unmetered, InFlight int64
	// Excess is the most that they can have cost beyond what is booked.
	Excess decimal.Decimal
}

// unsureColumns adds up rows of the table of attempts, in the order of the fields of [Unsure].
const unsureColumns = `
	count(*) FILTER (WHERE ceiling_usd > cost_usd AND outcome <> 'running' AND reply IS NULL) AS lost,
	count(*) FILTER (WHERE ceiling_usd > cost_usd AND reply IS NOT NULL) AS unmetered,
	count(*) FILTER (WHERE ceiling_usd > cost_usd AND outcome = 'running') AS in_flight,
	coalesce(sum(ceiling_usd - cost_usd), 0) AS excess`

// Add returns the sum.
func (u Unsure) Add(other Unsure) Unsure {
	return Unsure{u.Lost + other.Lost, u.Unmetered + other.Unmetered, u.InFlight + other.InFlight, u.Excess.Add(other.Excess)}
}
