package accuracy

import (
	"slices"

	"github.com/shopspring/decimal"

	"winnow/internal/cost"
	"winnow/internal/lists"
	"winnow/internal/stats"
)

// Score is how one batch did.
type Score struct {
	Batch string `json:"batch"`
	Measures
	Values Values       `json:"values"`
	Fields []FieldScore `json:"fields"`

	// Absent lists the gold ids that the batch lacks, and Unfinished those that no model has replied to. They are not scored.
	Absent     []string `json:"absent"`
	Unfinished []string `json:"unfinished"`
	// OfAllGold includes the absent and unfinished documents, and counts their gold values as missed.
	OfAllGold Measures `json:"of_all_gold"`

	// These count the scored documents that have the [Answer] field of the same name.
	Corrected int `json:"corrected"`
	Reviewed  int `json:"reviewed"`
	Helped    int `json:"helped"`
	Open      int `json:"open"`
	Pruned    int `json:"pruned"`
	Replayed  int `json:"replayed"`

	Unaided  Rate `json:"valid_first_try_unrepaired"`
	FirstTry Rate `json:"valid_first_try"`
	Valid    Rate `json:"valid"`
	Correct  Rate `json:"correct"`
	// CorrectOfValid is the share of the records that is correct.
	CorrectOfValid Rate `json:"correct_of_valid"`

	Retries []Retry `json:"retries"`
	// Reread counts the records that belong to no retry, since a changed task recovered them.
	Reread int `json:"reread"`

	// Calls and the costs also count the unfinished documents, whose calls may have been billed.
	Calls int        `json:"calls"`
	Cost  cost.Money `json:"cost_usd"`
	// MaxCost is above Cost if answers were lost.
	MaxCost cost.Money `json:"max_cost_usd"`
	// CostPerCorrect is nil when the cost is unknown, or nothing is correct.
	CostPerCorrect *stats.Range `json:"cost_per_correct_usd"`

	Mistakes []Mistake `json:"mistakes,omitempty"`
}

// FieldScore is how one field did.
type FieldScore struct {
	Field string `json:"field"`
	Measures
	Values Values `json:"values"`
}

// Retry is what one retry brought. Number 0 is the first try.
type Retry struct {
	Number int `json:"retry"`
	// Recovered is the share of the documents that got this far, and Correct counts among those recovered.
	Recovered Rate `json:"recovered"`
	Correct   int  `json:"correct"`
	// SoFar is the share of all documents that is valid by now.
	SoFar Rate `json:"valid_so_far"`
}

// Mistake is one value that is not as in the gold.
type Mistake struct {
	ID string `json:"id"`
	Mark
}

func score(answers []marked, fields []string) Score {
	of := func(among []marked, passes func(marked) bool) Rate {
		return rate(lists.Count(among, passes), len(among))
	}
	records := slices.DeleteFunc(slices.Clone(answers), func(m marked) bool { return !m.valid() })
	values := valuesOf(answers)
	s := Score{
		Measures:       Measure(values),
		Values:         total(values),
		Fields:         []FieldScore{},
		Corrected:      lists.Count(answers, func(m marked) bool { return m.Corrected }),
		Reviewed:       lists.Count(answers, func(m marked) bool { return m.Reviewed }),
		Helped:         lists.Count(answers, func(m marked) bool { return m.Helped }),
		Open:           lists.Count(answers, func(m marked) bool { return m.Open }),
		Pruned:         lists.Count(answers, func(m marked) bool { return m.Pruned }),
		Replayed:       lists.Count(answers, func(m marked) bool { return m.Replayed }),
		Reread:         lists.Count(records, func(m marked) bool { return m.Reread }),
		Unaided:        of(answers, func(m marked) bool { return m.validAtOnce() && !m.Repaired }),
		FirstTry:       of(answers, marked.validAtOnce),
		Valid:          of(answers, marked.valid),
		Correct:        of(answers, marked.correct),
		CorrectOfValid: of(records, marked.correct),
		Retries:        retries(answers),
	}
	for _, field := range fields {
		values := valuesIn(field, answers)
		s.Fields = append(s.Fields, FieldScore{field, Measure(values), total(values)})
	}
	for _, m := range answers {
		for _, mark := range m.marks {
			if mark.isMistake() {
				s.Mistakes = append(s.Mistakes, Mistake{m.id, mark})
			}
		}
	}
	return s
}

func retries(answers []marked) []Retry {
	list := []Retry{}
	for number, soFar := 0, 0; ; number++ {
		reached := lists.Count(answers, func(m marked) bool { return max(1, m.Replies) > number })
		if reached == 0 {
			return list
		}
		endsHere := func(m marked) bool { return m.valid() && !m.Reread && max(1, m.Replies) == number+1 }
		recovered := lists.Count(answers, endsHere)
		soFar += recovered
		correct := lists.Count(answers, func(m marked) bool { return endsHere(m) && m.correct() })
		list = append(list, Retry{number, rate(recovered, reached), correct, rate(soFar, len(answers))})
	}
}

func (s *Score) addCost(answers []marked) {
	var sum, most decimal.Decimal
	costs, gains := make([]float64, len(answers)), make([]float64, len(answers))
	for i, m := range answers {
		s.Calls, sum, most = s.Calls+m.Calls, sum.Add(m.Cost.Decimal), most.Add(m.MaxCost)
		if costs[i] = m.Cost.Decimal.InexactFloat64(); m.correct() {
			gains[i] = 1
		}
	}
	if slices.ContainsFunc(answers, func(m marked) bool { return !m.Cost.Valid }) {
		return
	}
	if s.Cost, s.MaxCost = cost.Dollars(sum), cost.Dollars(most); s.Correct.Count > 0 {
		s.CostPerCorrect = new(ratioInterval(costs, gains))
		s.CostPerCorrect.Likely = sum.DivRound(decimal.NewFromInt(int64(s.Correct.Count)), 10).InexactFloat64()
	}
}
