package routes

import (
	"hash/crc32"

	"winnow/internal/accuracy/confidence"
)

// leastKept is the smallest share of the values that is worth keeping. Some handful is always right by chance.
const leastKept = 0.1

// byConfidence is the route that keeps the most values by their confidence, and still reaches the target
// or, failing that, may reach it. It is nil if there is none, or the gold is too small to learn from.
func (t *trial) byConfidence() (best *Route) {
	if !t.score() {
		return nil
	}
	const steps = 100
	for step := 1; step < steps; step++ {
		cutOff := float64(step) / steps
		r := t.keeping(Confident, func(v value) bool { return v.confidence >= cutOff })
		switch r.MinConfidence = cutOff; {
		case float64(r.Kept) < leastKept*float64(r.Kept+r.Left):
			return best
		case r.Verdict == Reaches:
			return r
		case r.Verdict == Unproven && best == nil:
			best = r
		}
	}
	return best
}

// score splits the documents in two, and gives the values of each half their confidence by
// a model that is fitted to the other. It reports false if either model cannot be had.
func (t *trial) score() bool {
	var halves [2][]*outcome
	for i := range t.outcomes {
		if o := &t.outcomes[i]; o.record != nil {
			half := crc32.ChecksumIEEE([]byte(o.text)) % 2 // so that duplicates are in the same half
			halves[half] = append(halves[half], o)
		}
	}
	for half, scored := range halves {
		model := t.fit(halves[1-half])
		if model == nil {
			return false
		}
		for _, o := range scored {
			scores := model.Score(t.answerOf(o))
			for i, v := range o.values {
				o.values[i].confidence = scores[v.path]
			}
		}
	}
	return true
}

func (t *trial) fit(outcomes []*outcome) *confidence.Model {
	var labels confidence.Labels
	for _, o := range outcomes {
		if labels.IsFull() {
			break
		}
		verdicts := map[string]bool{}
		for _, v := range o.values {
			verdicts[v.path] = v.isRight
		}
		labels.Add(t.answerOf(o), verdicts, o.gold)
	}
	if model, report := labels.Fit(); report.BeatsChance {
		return model
	}
	return nil
}

func (t *trial) answerOf(o *outcome) *confidence.Answer {
	return &confidence.Answer{Text: o.text, Record: o.record, Shape: t.Shape, Readings: o.readings}
}
