package extract

import (
	"winnow/internal/llm"
	"winnow/internal/task"
)

// logprobs gives the values of an attempt, whose reply has been checked, their probabilities.
func (j *job) logprobs(a *Attempt, tokens []llm.Token) task.Logprobs {
	if tokens == nil || a.Record == nil && a.Candidate == nil {
		return nil
	}
	r, _ := j.readingOfCall(a.Call)
	logprobs := r.Version.ValueLogprobs(task.Reply{Text: a.Reply, Mode: a.Mode}, tokens)
	if a.IsPatched {
		return r.patchedBy(a).Logprobs.Patched(a.Patch.Fields, logprobs)
	}
	return logprobs
}
