package certify

import "math"

// Draw is a drawn value that has been judged.
type Draw struct {
	Rank  float64
	Right bool
}

// tally counts the draws that fall in a set, and the wrong ones among them.
func (s Set) tally(draws []Draw) (drawn, wrong int) {
	for _, d := range draws {
		if d.Rank >= s.Cutoff {
			if drawn++; !d.Right {
				wrong++
			}
		}
	}
	return drawn, wrong
}

const (
	// riskByHorizon is the part of a test's risk that it has used at the planned number of verdicts.
	// The rest is kept for a user who goes on.
	riskByHorizon = 0.85
	// earlyPower shapes the use of risk before that. A higher one makes early passes rarer, and the planned one likelier.
	earlyPower = 3
)

// spendable is the part of its risk that a test may have used after some verdicts. It rises towards 1.
func spendable(verdicts, horizon int) float64 {
	progress := float64(verdicts) / float64(horizon)
	if progress <= 1 {
		return riskByHorizon * math.Pow(progress, earlyPower)
	}
	return 1 - (1-riskByHorizon)/progress
}

// shows reports whether the draws have, at any point, shown that a share of the set is right.
//
// It is an exact sequential test with alpha spending, for sampling without replacement. It supposes that the set
// has one wrong value too many, and follows the probability of each count of wrong draws. After each draw, the
// lowest counts become passing ones for as long as their probabilities add up to no more than the risk that may
// be used by then. A set with yet more wrong values reaches those counts even less often.
func (s Set) shows(share float64, draws []Draw, risk float64, horizon int) bool {
	supposedWrong := s.mostWrong(share) + 1
	allDrawn, allWrong := s.tally(draws)
	if int64(allDrawn) == s.Values {
		return int64(allWrong) < supposedWrong
	}
	// Higher counts cannot bear on these draws, so the last entry stands for them all.
	probability := make([]float64, allWrong+2)
	probability[0] = 1

	var drawn, wrong, lowestFailing int
	var spent float64
	for i, d := range draws {
		if d.Rank < s.Cutoff {
			continue
		}
		undrawn := float64(s.Values - int64(drawn))
		for count := min(drawn, allWrong); count >= lowestFailing; count-- {
			moved := probability[count] * (float64(supposedWrong-int64(count)) / undrawn)
			probability[count] -= moved
			probability[count+1] += moved
		}
		if drawn++; !d.Right {
			wrong++
		}
		for allowed := risk * spendable(i+1, horizon); spent+probability[lowestFailing] <= allowed; lowestFailing++ {
			if lowestFailing >= wrong {
				return true
			}
			spent += probability[lowestFailing]
		}
		if wrong < lowestFailing {
			return true
		}
	}
	return false
}
