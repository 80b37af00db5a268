package confidence

// These facts hold for a right value, and their opposites for a wrong one.

func (p *phrase) valueFact() fact    { return factOf("value", p.field, p.text) }
func (p *phrase) anyFieldFact() fact { return factOf("value", p.text) }
func (p *phrase) shapeFact() fact    { return factOf("shape", p.field, shapeOf(p.words)) }
func (p *phrase) fieldFact() fact    { return factOf("field", p.field) }
func (p *phrase) firstFact() fact    { return factOf("first", p.field, p.first()) }
func (p *phrase) lastFact() fact     { return factOf("last", p.field, p.last()) }
func (p *phrase) beforeFact() fact   { return factOf("before", p.field, p.before.token) }
func (p *phrase) afterFact() fact    { return factOf("after", p.field, p.after.token) }

// wordFact says that a right value of a field has a word, and anyWordFact that the word is in or beside any right value.
func wordFact(field, word string) fact { return factOf("word", field, word) }
func anyWordFact(word string) fact     { return factOf("word", word) }

// cutFacts say that a right value begins or ends between two tokens. Their opposites say that one runs on there.
func cutFacts(left, right string) [3]fact {
	return [...]fact{factOf("cut", left, right), factOf("cut", left, "kind", kindOf(right)), factOf("cut", "kind", kindOf(left), right)}
}

func (p *phrase) first() string { return append(p.words[:len(p.words):len(p.words)], "")[0] }
func (p *phrase) last() string {
	if len(p.words) == 0 {
		return ""
	}
	return p.words[len(p.words)-1]
}

// facts lists what a label on a value shows.
func (p *phrase) facts(right bool) []fact {
	facts := []fact{p.valueFact(), p.anyFieldFact(), p.shapeFact(), p.fieldFact(), p.firstFact(), p.lastFact()}
	if p.found {
		facts = append(facts, p.beforeFact(), p.afterFact())
	}
	for i, f := range facts {
		facts[i] = f.orOpposite(right)
	}
	for _, word := range p.words {
		facts = append(facts, wordFact(p.field, word).orOpposite(right))
	}
	if !right {
		return facts
	}
	for i, word := range p.words {
		facts = append(facts, anyWordFact(word))
		if i > 0 {
			for _, f := range cutFacts(p.words[i-1], word) {
				facts = append(facts, f.opposite())
			}
		}
	}
	if p.found {
		start, end := cutFacts(p.before.token, p.first()), cutFacts(p.last(), p.after.token)
		facts = append(append(facts, start[:]...), end[:]...)
		for _, n := range []neighbour{p.before, p.after} {
			if n.field == "" {
				facts = append(facts, anyWordFact(n.token).opposite())
			}
		}
	}
	return facts
}
