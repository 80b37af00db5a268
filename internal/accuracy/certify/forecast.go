package certify

import "math"

// The forecasts are normal approximations. They choose the size of a sample, and have no part in what it proves.
const (
	// MostVerdicts bounds a sample, which is held in memory.
	MostVerdicts = 20_000
	// mostSuggested is more than people are likely to judge.
	mostSuggested = 2_000
	// power is the chance of passing that a forecast asks for.
	power = 0.8
	// assumedWrong is the part of the allowed wrong values that a set is taken to have, for want of a prediction.
	assumedWrong = 0.4
	// worthJudgingFor is the part of the values that could pass at all for which a sample is sized.
	worthJudgingFor = 0.7
	// mostEffort bounds that size, as a multiple of the verdicts that the likeliest set takes.
	mostEffort = 2
	// lookCost is the part of its risk that a sequential test has left for its planned look, roughly.
	lookCost = 0.6
)

// needs is about how many verdicts it takes for a set with some share of wrong values to pass.
func (p Population) needs(s Set, target, wrong, risk float64) float64 {
	allowed := 1 - target
	if wrong >= allowed {
		return float64(p.Values())
	}
	spread := quantile(1-risk*lookCost)*math.Sqrt(allowed*target) + quantile(power)*math.Sqrt(wrong*(1-wrong))
	ratio := spread / (allowed - wrong)
	inSet := max(ratio*ratio, math.Log(risk*lookCost)/math.Log(target))
	withoutReplacement := inSet / (1 + inSet/float64(s.Values))
	return withoutReplacement / p.shareOf(s)
}

func quantile(probability float64) float64 { return math.Sqrt2 * math.Erfinv(2*probability-1) }

// Reach is a set, and about how many verdicts it takes to accept it.
type Reach struct {
	Verdicts int   `json:"verdicts"`
	Values   int64 `json:"values"`
}

// Forecast lists the sets that are predicted to meet the target, from the one that is likeliest to pass. With no calibration
// it has only that one, on the assumption that it is well above the target. isFixed says that the horizon can no longer move.
func (p Plan) Forecast(isFixed bool) []Reach {
	if !p.Calibrated {
		return []Reach{p.assumed()}
	}
	forecast := []Reach{}
	for _, s := range p.Sets[p.Chains[0].Start:] {
		if s.MeanRank <= p.Target {
			break
		}
		r := p.reach(s, 1-s.MeanRank, p.Chains[0].Risk)
		if isFixed && r.Verdicts > p.Horizon {
			r = p.reach(s, 1-s.MeanRank, p.Chains[0].Risk*(1-riskByHorizon))
		}
		forecast = append(forecast, r)
	}
	return forecast
}

func (p Plan) assumed() Reach {
	return p.reach(p.Sets[p.Chains[0].Start], assumedWrong*(1-p.Target), p.Chains[0].Risk)
}

func (p Plan) reach(s Set, wrong, risk float64) Reach {
	const roundTo = 10
	return Reach{p.AtMost(int(math.Ceil(p.needs(s, p.Target, wrong, risk)/roundTo) * roundTo)), s.Values}
}

// Suggest is how many verdicts to plan for a target. earlier is as in [Population.Plan].
func (p Population) Suggest(target float64, earlier int) int {
	plan := p.Plan(target, 1, earlier)
	forecast, assumed := plan.Forecast(false), plan.assumed().Verdicts
	if len(forecast) == 0 {
		return assumed
	}
	i := 0
	for float64(forecast[i].Values) < worthJudgingFor*float64(forecast[len(forecast)-1].Values) {
		i++
	}
	return min(forecast[i].Verdicts, max(mostEffort*forecast[0].Verdicts, assumed), max(mostSuggested, assumed))
}

// SuggestForGold enlarges a suggestion for a judge that costs nothing.
func SuggestForGold(suggested int) int {
	const times, fewest = 3, 1_000
	return max(suggested, min(max(times*suggested, fewest), MostVerdicts/2))
}

// AtMost limits a number of verdicts to the values that there are.
func (p Population) AtMost(verdicts int) int { return int(min(int64(verdicts), p.Values())) }

// Milestones thins a forecast to its first entry, and the furthest for each doubling of the verdicts.
func Milestones(forecast []Reach) []Reach {
	const most = 4
	milestones := []Reach{forecast[0]}
	for i := 1; i < len(forecast) && len(milestones) < most && forecast[i].Verdicts <= MostVerdicts; i++ {
		if i == len(forecast)-1 || forecast[i+1].Verdicts > 2*milestones[len(milestones)-1].Verdicts {
			milestones = append(milestones, forecast[i])
		}
	}
	return milestones
}
