package confidence

import "winnow/internal/lists"

// These facts hold for a right value, and their opposites for a wrong one.

func (p *phrase) fieldFact() fact    { return factOf("field", p.field) }
func (p *phrase) valueFact() fact    { return factOf("value", p.field, p.text) }
func (p *phrase) anyFieldFact() fact { return factOf("value", p.text) }
func (p *phrase) patternFact() fact  { return factOf("pattern", p.field, p.pattern) }
func (p *phrase) shapeFact() fact    { return factOf("shape", p.field, p.shape) }
func (p *phrase) beforeFact() fact   { return factOf("before", p.field, p.before.word) }
func (p *phrase) afterFact() fact    { return factOf("after", p.field, p.after.token) }

func wordFact(field, word string) fact { return factOf("word", field, word) }

// anyWordFact says that a word is in a right value of any field. Its opposite says that the word stands beside one, and is in none.
func anyWordFact(word string) fact { return factOf("word", word) }

// cutFacts say that a right value begins or ends between two tokens. Their opposites say that one runs on there.
func cutFacts(left, right string) []fact {
	return []fact{factOf("cut", left, right), factOf("cut after", left, kindOf(right)), factOf("cut before", kindOf(left), right)}
}

// facts lists what a label on a value shows.
func (p *phrase) facts(right bool) []fact {
	facts := []fact{p.fieldFact(), p.valueFact(), p.anyFieldFact(), p.patternFact(), p.shapeFact()}
	if p.found {
		facts = append(facts, p.beforeFact(), p.afterFact())
	}
	for _, word := range p.words {
		facts = append(facts, wordFact(p.field, word))
	}
	if !right {
		return lists.Map(facts, fact.opposite)
	}
	for i, word := range p.words {
		facts = append(facts, anyWordFact(word))
		if i > 0 {
			facts = append(facts, lists.Map(cutFacts(p.words[i-1], word), fact.opposite)...)
		}
	}
	if !p.found {
		return facts
	}
	for _, n := range p.neighbours() {
		if !n.isValue {
			facts = append(facts, anyWordFact(n.token).opposite())
		}
	}
	return append(append(facts, cutFacts(p.before.token, p.first())...), cutFacts(p.last(), p.after.token)...)
}

// The rest are signals: what the labels of other documents show of a value.

// otherField is about the share of the times that a value was right in which it was another field's.
func otherField(v *observation, o others) float64 {
	all := o.count(v.anyFieldFact())
	return (all - o.count(v.valueFact())) / (all + 1)
}

func wordsInField(v *observation, o others) float64 {
	return mean(lists.Map(v.words, func(word string) float64 { return o.inField(v.field, word) }))
}

func wordElsewhere(v *observation, o others) float64 {
	return highest(lists.Map(v.words, func(word string) float64 { return o.knowsWord(word) - o.inField(v.field, word) }))
}

func wordWasWrong(v *observation, o others) float64 {
	return highest(lists.Map(v.words, func(word string) float64 { return -o.balance(wordFact(v.field, word)) }))
}

// innerCut is high if right values tend to end in the middle of this one.
func innerCut(v *observation, o others) float64 {
	const ofOneWord = -0.5
	worst := ofOneWord
	for i := 1; i < len(v.words); i++ {
		worst = max(worst, o.cut(v.words[i-1], v.words[i]))
	}
	return worst
}

// worseEnd is low if right values tend to run on where this one begins or ends.
func worseEnd(v *observation, o others) float64 {
	return min(o.cut(v.before.token, v.first()), o.cut(v.last(), v.after.token))
}

// neighbourInField is high if what stands beside the value is usually part of it.
func neighbourInField(v *observation, o others) float64 {
	return highest(lists.Map(v.neighbours(), func(n neighbour) float64 {
		return min(o.inField(v.field, n.token), o.inField(v.field, n.word))
	}))
}

// looseNeighbours is high if the record has left out words beside the value that are usually in some value.
func looseNeighbours(v *observation, o others) (sum float64) {
	for _, n := range v.neighbours() {
		if n.isLoose() {
			sum += o.balance(anyWordFact(n.token))
		}
	}
	return sum
}

// knowsWord rises from 0 towards 1 with the labelled documents that have a word.
func (o others) knowsWord(word string) float64 {
	n := o.both(anyWordFact(word))
	return n / (n + 0.5)
}

// inField is the part of knowsWord that comes from the right values of one field.
func (o others) inField(field, word string) float64 {
	return o.count(wordFact(field, word)) / (o.both(anyWordFact(word)) + 0.5)
}

func (o others) cut(left, right string) float64 {
	return mean(lists.Map(cutFacts(left, right), o.balance))
}
