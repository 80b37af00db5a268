package confidence

import "math"

// A signal is one number about a value.
type signal struct {
	// name is stored with the signal's weight, and topic is what a report calls it.
	name, topic string
	// isPlain marks the few signals that tell in any task. Their weights are hardly penalised.
	isPlain bool
	of      func(*observation, others) float64
}

const (
	topicField     = "which field it is"
	topicAgreement = "whether the readings agree"
	topicEvidence  = "whether it stands in the text"
	topicPlace     = "where it begins and ends in the text"
	topicLength    = "how long it is"
	topicTokens    = "the model's own token probabilities"
	topicRetries   = "repairs, re-asks and fallbacks"
	topicPictures  = "pictures and unread parts of the file"
	topicValue     = "whether labels have seen the value"
	topicWords     = "whether labels have seen its words and its shape"
	topicContext   = "whether labels have seen its neighbours in the text"
)

var signals = []signal{
	{"agreed", topicAgreement, true, func(v *observation, _ others) float64 { return v.shareOf(same) }},
	{"absent", topicAgreement, false, func(v *observation, _ others) float64 { return v.shareOf(absent) }},
	{"longer", topicAgreement, false, func(v *observation, _ others) float64 { return v.shareOf(longer) }},
	{"shorter", topicAgreement, false, func(v *observation, _ others) float64 { return v.shareOf(shorter) }},
	{"different", topicAgreement, false, func(v *observation, _ others) float64 { return v.shareOf(different) }},
	{"record agreed", topicAgreement, false, func(v *observation, _ others) float64 { return v.job.agreement }},

	{"not found", topicEvidence, true, flag(func(v *observation) bool { return v.isWritten && !v.found })},
	{"respelt", topicEvidence, false, flag(func(v *observation) bool { return v.found && !v.verbatim })},
	{"record found", topicEvidence, false, func(v *observation, _ others) float64 { return v.job.found }},
	{"cuts word", topicPlace, false, flag(func(v *observation) bool { return v.cutsWord })},
	{"overlaps", topicPlace, false, flag(func(v *observation) bool { return v.overlaps })},
	{"loose before", topicPlace, false, flag(func(v *observation) bool { return v.before.isLoose() })},
	{"loose after", topicPlace, false, flag(func(v *observation) bool { return v.after.isLoose() })},
	{"value before", topicPlace, false, flag(func(v *observation) bool { return v.before.field != "" })},
	{"value after", topicPlace, false, flag(func(v *observation) bool { return v.after.field != "" })},
	{"at start", topicPlace, false, flag(func(v *observation) bool { return v.found && v.before.token == "" })},
	{"at end", topicPlace, false, flag(func(v *observation) bool { return v.found && v.after.token == "" })},
	{"words", topicLength, false, func(v *observation, _ others) float64 { return math.Log1p(float64(len(v.words))) }},
	{"has marks", topicLength, false, flag(func(v *observation) bool { return count(v.words, isWord) < len(v.words) })},

	{"probability", topicTokens, true, func(v *observation, _ others) float64 { return math.Exp(v.logprob) }},
	{"log odds", topicTokens, true, func(v *observation, _ others) float64 { return tokenOdds(v.logprob) }},
	{"repaired", topicRetries, false, flag(func(v *observation) bool { return v.job.repaired })},
	{"re-asked", topicRetries, false, flag(func(v *observation) bool { return v.job.reasked })},
	{"fallback", topicRetries, false, flag(func(v *observation) bool { return v.job.fallback })},
	{"unread", topicPictures, false, flag(func(v *observation) bool { return v.job.unread })},
	{"unchecked", topicPictures, false, flag(func(v *observation) bool { return v.unchecked })},

	{"value right", topicValue, false, func(v *observation, o others) float64 { return min(o.count(v.valueFact()), 1) }},
	{"value balance", topicValue, false, func(v *observation, o others) float64 { return o.balance(v.valueFact()) }},
	{"value lift", topicValue, false, liftOf((*phrase).valueFact)},
	{"other field", topicValue, false, func(v *observation, o others) float64 {
		all := o.count(v.anyFieldFact())
		return (all - o.count(v.valueFact())) / (all + 1)
	}},
	{"shape lift", topicWords, false, liftOf((*phrase).shapeFact)},
	{"shape share", topicWords, false, func(v *observation, o others) float64 {
		return (o.count(v.shapeFact()) + 0.5) / (o.count(v.fieldFact()) + 2)
	}},
	{"first lift", topicWords, false, liftOf((*phrase).firstFact)},
	{"last lift", topicWords, false, liftOf((*phrase).lastFact)},
	{"words in field", topicWords, false, func(v *observation, o others) float64 {
		return mean(each(v.words, func(w string) float64 { return o.inField(v.field, w) }))
	}},
	{"words elsewhere", topicWords, false, func(v *observation, o others) float64 {
		return highest(each(v.words, func(w string) float64 { return o.elsewhere(v.field, w) }))
	}},
	{"words outside", topicWords, false, func(v *observation, o others) float64 {
		return highest(each(v.words, func(w string) float64 { return -o.balance(anyWordFact(w)) }))
	}},
	{"words wrong", topicWords, false, func(v *observation, o others) float64 {
		return highest(each(v.words, func(w string) float64 { return -o.balance(wordFact(v.field, w)) }))
	}},
	{"before lift", topicContext, false, ifFound(liftOf((*phrase).beforeFact))},
	{"after lift", topicContext, false, ifFound(liftOf((*phrase).afterFact))},
	{"neighbour in field", topicContext, false, ifFound(func(v *observation, o others) float64 {
		return highest(each([]neighbour{v.before, v.after}, func(n neighbour) float64 {
			if !isWord(n.token) {
				return o.inField(v.field, n.token) * o.inField(v.field, n.beyond)
			}
			return o.inField(v.field, n.token)
		}))
	})},
	{"loose in value", topicContext, false, ifFound(func(v *observation, o others) float64 {
		sum := 0.0
		for _, n := range []neighbour{v.before, v.after} {
			if n.isLoose() {
				sum += o.balance(anyWordFact(n.token))
			}
		}
		return sum
	})},
	{"ends", topicContext, false, ifFound(func(v *observation, o others) float64 {
		return min(o.cut(v.before.token, v.first()), o.cut(v.last(), v.after.token))
	})},
	{"both ends", topicContext, false, ifFound(func(v *observation, o others) float64 {
		return o.cut(v.before.token, v.first()) + o.cut(v.last(), v.after.token)
	})},
	{"inner cut", topicWords, false, func(v *observation, o others) float64 {
		worst := -0.5
		for i := 1; i < len(v.words); i++ {
			worst = max(worst, o.cut(v.words[i-1], v.words[i]))
		}
		return worst
	}},
}

// tokenOdds spreads out the probabilities near 1, where most of a model's are, over about the range of the other signals.
func tokenOdds(logprob float64) float64 {
	const least, scale = 1e-5, 4
	p := min(max(math.Exp(logprob), least), 1-least)
	return math.Log(p/(1-p)) / scale
}

func (o others) wordTotal(word string) float64 {
	return o.count(anyWordFact(word)) + o.count(anyWordFact(word).opposite())
}

func (o others) inField(field, word string) float64 {
	return o.count(wordFact(field, word)) / (o.wordTotal(word) + 0.5)
}

func (o others) elsewhere(field, word string) float64 {
	return (o.wordTotal(word) - o.count(wordFact(field, word))) / (o.wordTotal(word) + 0.5)
}

func (o others) cut(left, right string) float64 {
	facts := cutFacts(left, right)
	return mean(each(facts[:], o.balance))
}

func flag(holds func(*observation) bool) func(*observation, others) float64 {
	return func(v *observation, _ others) float64 { return toNumber(holds(v)) }
}

func liftOf(f func(*phrase) fact) func(*observation, others) float64 {
	return func(v *observation, o others) float64 { return o.lift(f(&v.phrase), v.fieldFact()) }
}

func ifFound(of func(*observation, others) float64) func(*observation, others) float64 {
	return func(v *observation, o others) float64 {
		if !v.found {
			return unknown
		}
		return of(v, o)
	}
}

// A term is a signal that only some values have, such as being of a certain field.
type term struct {
	name, topic string
	x           float64
}

// row is all that the regression is told of a value.
type row struct {
	// signals is in the order of [signals].
	signals []float64
	terms   []term
}

func describe(v *observation, o others) row {
	r := row{signals: make([]float64, len(signals)), terms: []term{{"field " + v.field, topicField, 1}}}
	for i, s := range signals {
		r.signals[i] = s.of(v, o)
	}
	if v.isWritten && !v.found {
		r.terms = append(r.terms, term{"not found in " + v.field, topicEvidence, 1})
	}
	// Readers differ in how much their agreement is worth. These terms add up to 0, so a model that is renamed does little harm.
	agreeing := share(v.opinions, func(o opinion) bool { return o.stance == same })
	for _, o := range v.opinions {
		r.terms = append(r.terms, term{"given by " + o.model, topicAgreement, toNumber(o.stance == same) - agreeing})
	}
	return r
}
