package config

const (
	minPartTokens = 100
	// A re-ask must have room for the prompt, the part, a reply and the next reply.
	contextPerPart = 3
	partPerOverlap = 10
	maxOverlap     = 500
)

// readSplit reads true, false, or the sizes.
func (t *taskDraft) readSplit(v value) {
	if v.Kind != mapping {
		flag(&t.split)(v)
		return
	}
	t.split = true
	v.read(keys{
		"part_tokens":    count(&t.definition.Split.PartTokens, minPartTokens),
		"overlap_tokens": count(&t.definition.Split.OverlapTokens, 0),
	})
}

// sizeParts gives numbers to the sizes that were left out, since every worker
// must divide a document in the same places, whatever models it has.
func (t *taskDraft) sizeParts(v value) {
	split := &t.definition.Split
	if split.PartTokens == 0 && len(t.Policy.Models) > 0 {
		first := t.Policy.Models[0]
		if first.ContextTokens == 0 {
			v.failf("the size of a part is not known: give the first model context_tokens, or write split: {part_tokens: 8000}")
			return
		}
		split.PartTokens = max(minPartTokens, first.ContextTokens/contextPerPart)
	}
	if !v.isSet("overlap_tokens") {
		split.OverlapTokens = min(split.PartTokens/partPerOverlap, maxOverlap)
	}
	if split.OverlapTokens > split.PartTokens/3 {
		v.at("overlap_tokens").failf("must be at most a third of a part, which is %d tokens", split.PartTokens)
	}
}
