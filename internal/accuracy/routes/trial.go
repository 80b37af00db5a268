package routes

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/vote"
	"winnow/internal/cost"
	"winnow/internal/jsonvalue"
)

// costDigits is how many decimals a mean cost has. A cheap call costs a few millionths of a dollar.
const costDigits = 10

// trial is a plan carried out on each document.
type trial struct {
	Question
	// base has what the plan's routes share: the models and the cost.
	base     Route
	outcomes []outcome
}

// outcome is what a plan makes of one document.
type outcome struct {
	text     string
	readings []vote.Reading
	// record is nil if no reading has one.
	gold, record json.RawMessage
	goldValues   int
	values       []value
}

type value struct {
	path              string
	isRight, isAgreed bool
	confidence        float64
}

// try reports false if the plan needs a tie-break that was not made.
func (q Question) try(t table, p plan) (*trial, bool) {
	result := &trial{Question: q}
	for _, i := range p.readers {
		result.base.Models = append(result.base.Models, t.columns[i].name)
	}
	if p.tieBreak != noTieBreak {
		result.base.TieBreak = t.columns[p.tieBreak].name
	}
	spent, calls := cost.Zero, 0
	for _, r := range t.rows {
		var readings []vote.Reading
		read := func(column int) {
			readings = append(readings, vote.Reading{Model: t.columns[column].name, Record: r.readings[column].Record})
			spent, calls = spent.Add(r.readings[column].Cost), calls+r.readings[column].Calls
		}
		for _, column := range p.readers {
			read(column)
		}
		needed := len(readings)
		if p.tieBreak != noTieBreak && vote.Differ(readings, q.Shape) {
			if r.readings[p.tieBreak] == nil {
				return nil, false
			}
			read(p.tieBreak)
			needed = len(readings)/2 + 1
		}
		o := q.judge(r, readings, needed)
		if result.outcomes = append(result.outcomes, o); o.record == nil && jsonvalue.KindOf(r.gold) != jsonvalue.Null {
			result.base.NoRecord++
		}
	}
	if result.base.Calls = float64(calls) / float64(len(t.rows)); spent.Valid {
		result.base.Cost = cost.Dollars(spent.Decimal.DivRound(decimal.NewFromInt(int64(len(t.rows))), costDigits))
	}
	return result, true
}

// judge combines some readings. A value is agreed if as many as needed gave it.
func (q Question) judge(r row, readings []vote.Reading, needed int) outcome {
	o := outcome{text: r.text, readings: readings, gold: r.gold, goldValues: len(jsonvalue.Values(r.gold))}
	o.record, _ = vote.Combine(readings, q.Shape, func(record json.RawMessage) bool {
		return slices.ContainsFunc(readings, func(given vote.Reading) bool { return slices.Equal(given.Record, record) }) || q.Accepts(r.text, record)
	})
	verdicts := q.Matching.Judge(r.gold, o.record)
	for _, b := range vote.Ballots(o.record, readings, q.Shape) {
		o.values = append(o.values, value{path: b.Path, isRight: verdicts[b.Path], isAgreed: b.Agreed() >= needed})
	}
	return o
}

// routes lists the ways to choose among the trial's values.
func (t *trial) routes() (routes []*Route) {
	everything := t.keeping(All, func(value) bool { return true })
	if len(t.base.Models) != 2 || t.base.TieBreak != "" { // the vote of two is the first one's record, at a higher price
		routes = append(routes, everything)
	}
	if len(t.base.Models) > 1 {
		routes = append(routes, t.keeping(Agreed, func(v value) bool { return v.isAgreed }))
	}
	if everything.Verdict != Reaches {
		if confident := t.byConfidence(); confident != nil {
			routes = append(routes, confident)
		}
	}
	for _, r := range routes {
		r.Name = r.describe()
	}
	return routes
}

func (t *trial) keeping(keep Keep, keeps func(value) bool) *Route {
	r := t.base
	documents := make([]accuracy.Values, len(t.outcomes))
	for i, o := range t.outcomes {
		d := &documents[i]
		for _, v := range o.values {
			switch {
			case !keeps(v):
				r.Left++
			case v.isRight:
				d.Right++
			default:
				d.Invented++ // or wrong: precision and recall are the same, since the gold value is counted as missed
			}
		}
		d.Missed, r.Kept = o.goldValues-d.Right, r.Kept+d.Right+d.Invented
	}
	switch r.Keep, r.Measures = keep, accuracy.Measure(documents); {
	case r.Precision == nil || r.Precision.Likely < t.Target:
		r.Verdict = Misses
	case r.Precision.Low < t.Target:
		r.Verdict = Unproven
	default:
		r.Verdict = Reaches
	}
	return &r
}

func (r *Route) describe() string {
	name := strings.Join(r.Models, " + ")
	if r.TieBreak != "" {
		name += ", tie-break " + r.TieBreak
	}
	switch {
	case r.Keep == Confident:
		return fmt.Sprintf("%s, confidence from %.2f", name, r.MinConfidence)
	case r.Keep == Agreed:
		return name + ", agreed values"
	case len(r.Models) == 1:
		return name + " alone"
	default:
		return name + ", all values"
	}
}
