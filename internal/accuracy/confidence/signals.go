package confidence

import (
	"math"

	"winnow/internal/lists"
)

// A signal is one number about a value, of about the size of 1.
type signal struct {
	// name is stored with the signal's weight. A signal that comes to mean something else needs a new name.
	name  string
	topic *topic
	of    measure
}

type measure func(*observation, others) float64

// A topic is what a report calls a group of signals.
type topic struct {
	name string
	// isPlain marks the few that tell in any task. Their weights are hardly penalised.
	isPlain bool
	// prior is the weight where the labels say nothing, as when all of their values stand in the text.
	prior float64
}

var (
	agreement     = &topic{"whether the other readings give it", true, 2}
	inText        = &topic{"whether it stands in the text", true, -2}
	probabilities = &topic{"the model's own token probabilities", true, 0}

	whichField   = &topic{name: "which field it is"}
	disagreement = &topic{name: "which readings differ, and how"}
	placeInText  = &topic{name: "how it sits in the text: its ends, its spelling and any overlap"}
	retries      = &topic{name: "repairs, re-asks and fallbacks"}
	pictures     = &topic{name: "pictures and unread parts of the file"}
	seenValue    = &topic{name: "whether labels have seen the value"}
	seenWords    = &topic{name: "whether labels have seen its words and its shape"}
	seenContext  = &topic{name: "whether labels have seen its neighbours in the text"}
)

var signals = []signal{
	{"agreed", agreement, readingsThat(same)},
	{"absent", disagreement, readingsThat(absent)},
	{"longer", disagreement, readingsThat(longer)},
	{"shorter", disagreement, readingsThat(shorter)},
	{"record agreed", disagreement, func(v *observation, _ others) float64 { return v.job.agreement }},

	{"not found", inText, indicator((*observation).isMissing)},
	{"respelt", placeInText, indicator(func(v *observation) bool { return v.found && !v.verbatim })},
	{"cuts word", placeInText, indicator(func(v *observation) bool { return v.cutsWord })},
	{"overlaps", placeInText, indicator(func(v *observation) bool { return v.overlaps })},
	{"loose before", placeInText, indicator(func(v *observation) bool { return v.before.isLoose() })},
	{"loose after", placeInText, indicator(func(v *observation) bool { return v.after.isLoose() })},
	{"value after", placeInText, indicator(func(v *observation) bool { return v.after.isValue })},
	{"position", placeInText, ifFound(func(v *observation, _ others) float64 { return v.position })},
	{"words", placeInText, func(v *observation, _ others) float64 { return math.Log1p(float64(len(v.words))) }},
	{"has marks", placeInText, indicator(func(v *observation) bool { return lists.Count(v.words, isWord) < len(v.words) })},

	{"probability", probabilities, func(v *observation, _ others) float64 { return math.Exp(v.logprob) }},
	{"token odds", probabilities, tokenOdds},
	{"repaired", retries, indicator(func(v *observation) bool { return v.job.repaired })},
	{"re-asked", retries, indicator(func(v *observation) bool { return v.job.reasked })},
	{"fallback", retries, indicator(func(v *observation) bool { return v.job.fallback })},
	{"unread", pictures, indicator(func(v *observation) bool { return v.job.unread })},
	{"unchecked", pictures, indicator(func(v *observation) bool { return v.unchecked })},

	{"value", seenValue, balanceOf((*phrase).valueFact)},
	{"value lift", seenValue, liftOf((*phrase).valueFact)},
	{"other field", seenValue, otherField},
	{"pattern", seenWords, balanceOf((*phrase).patternFact)},
	{"usual shape", seenWords, usualness((*phrase).shapeFact)},
	{"words in field", seenWords, wordsInField},
	{"word elsewhere", seenWords, wordElsewhere},
	{"word was wrong", seenWords, wordWasWrong},
	{"inner cut", seenWords, innerCut},
	{"usual before", seenContext, ifFound(usualness((*phrase).beforeFact))},
	{"before lift", seenContext, ifFound(liftOf((*phrase).beforeFact))},
	{"after lift", seenContext, ifFound(liftOf((*phrase).afterFact))},
	{"neighbour in field", seenContext, ifFound(neighbourInField)},
	{"loose neighbours", seenContext, ifFound(looseNeighbours)},
	{"worse end", seenContext, ifFound(worseEnd)},
}

// tokenOdds spreads out the probabilities near 1, where most of a model's are.
func tokenOdds(v *observation, _ others) float64 {
	const least, scale = 1e-5, 4
	p := min(max(math.Exp(v.logprob), least), 1-least)
	return math.Log(p/(1-p)) / scale
}

func indicator(holds func(*observation) bool) measure {
	return func(v *observation, _ others) float64 { return toNumber(holds(v)) }
}

func readingsThat(s stance) measure {
	return func(v *observation, _ others) float64 { return v.shareOf(s) }
}

func balanceOf(f func(*phrase) fact) measure {
	return func(v *observation, o others) float64 { return o.balance(f(&v.phrase)) }
}

func liftOf(f func(*phrase) fact) measure {
	return func(v *observation, o others) float64 { return o.lift(f(&v.phrase), v.fieldFact()) }
}

// usualness is about the share of a field's right values for which a fact holds.
func usualness(f func(*phrase) fact) measure {
	return func(v *observation, o others) float64 {
		return (o.count(f(&v.phrase)) + 0.5) / (o.count(v.fieldFact()) + 2)
	}
}

func ifFound(of measure) measure {
	return func(v *observation, o others) float64 {
		if !v.found {
			return unknown
		}
		return of(v, o)
	}
}

// A term is a signal that only some values have, such as being of a certain field.
type term struct {
	name  string
	topic *topic
	x     float64
}

// row is all that the regression is told of a value.
type row struct {
	// signals is in the order of [signals].
	signals []float64
	terms   []term
}

func describe(v *observation, o others) row {
	r := row{signals: make([]float64, len(signals)), terms: []term{{"field " + v.field, whichField, 1}}}
	for i, s := range signals {
		r.signals[i] = s.of(v, o)
	}
	if v.isMissing() { // which is usual for some fields, such as a category
		r.terms = append(r.terms, term{"not found in " + v.field, whichField, 1})
	}
	// Readers differ in what their word is worth. These terms add up to 0, so a model that is renamed does little harm.
	agreeing := share(v.opinions, func(o opinion) bool { return o.stance == same })
	for _, o := range v.opinions {
		r.terms = append(r.terms, term{"given by " + o.model, disagreement, toNumber(o.stance == same) - agreeing})
	}
	return r
}
