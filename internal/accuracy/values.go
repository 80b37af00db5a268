package accuracy

import (
	"winnow/internal/lists"
	"winnow/internal/stats"
)

// Values counts values by their verdicts. The gold values of a document with no record are missed.
type Values struct {
	Right    int `json:"right"`
	Wrong    int `json:"wrong"`
	Invented int `json:"invented"`
	Missed   int `json:"missed"`
}

func oneValue(verdict Verdict) Values {
	switch verdict {
	case Wrong:
		return Values{Wrong: 1}
	case Invented:
		return Values{Invented: 1}
	case Missed:
		return Values{Missed: 1}
	default:
		return Values{Right: 1}
	}
}

func (v Values) plus(other Values) Values {
	return Values{v.Right + other.Right, v.Wrong + other.Wrong, v.Invented + other.Invented, v.Missed + other.Missed}
}

func (v Values) precision() fraction {
	return fraction{float64(v.Right), float64(v.Right + v.Wrong + v.Invented)}
}

func (v Values) recall() fraction {
	return fraction{float64(v.Right), float64(v.Right + v.Wrong + v.Missed)}
}

// f1 is the harmonic mean of the two, in the form that is 0 when nothing was given.
func (v Values) f1() fraction { return v.precision().plus(v.recall()) }

func valuesOf(answers []marked) []Values {
	return lists.Map(answers, func(m marked) Values { return m.values })
}

func valuesIn(field string, answers []marked) []Values {
	return lists.Map(answers, func(m marked) Values { return m.fields[field] })
}

func total(documents []Values) (sum Values) {
	for _, v := range documents {
		sum = sum.plus(v)
	}
	return sum
}

// Measures are shares of values, each with its 95% interval, or nil if there are no values to take it of.
type Measures struct {
	// Precision is the share of the given values that is right, and Recall that of the gold values.
	Precision *stats.Range `json:"precision"`
	Recall    *stats.Range `json:"recall"`
	F1        *stats.Range `json:"f1"`
}

// Measure pools the values of some documents.
func Measure(documents []Values) Measures {
	of := func(share func(Values) fraction) *stats.Range { return pooledShare(lists.Map(documents, share)) }
	return Measures{of(Values.precision), of(Values.recall), of(Values.f1)}
}

// measureLead takes the same documents, in the same order.
func measureLead(first, second []Values) Measures {
	of := func(share func(Values) fraction) *stats.Range {
		return pooledLead(lists.Map(first, share), lists.Map(second, share))
	}
	return Measures{of(Values.precision), of(Values.recall), of(Values.f1)}
}
