package config

import "winnow/internal/task"

// defaultThreshold had no wrong hit in the measurement in docs/caches.md.
const defaultThreshold = 0.95

func (t *taskDraft) readCache(v value) {
	c := &task.Cache{}
	v.read(keys{
		"ttl":      period(&c.TTL),
		"scope":    word(&c.Scope),
		"semantic": func(v value) { c.Semantic = readSemantic(v) },
	}, "ttl")
	t.Policy.Cache = c
}

func readSemantic(v value) *task.Semantic {
	s := &task.Semantic{Threshold: defaultThreshold}
	v.read(keys{
		"model":     func(v value) { s.Model = namedModel(v) },
		"threshold": number(&s.Threshold, "a cosine similarity above 0 and up to 1", func(t float64) bool { return 0 < t && t <= 1 }),
		"reuse":     flag(&s.Reuse),
	}, "model")
	return s
}
