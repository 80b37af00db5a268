package extract

import (
	"slices"
	"strings"
)

// DecidingModels takes the identities of a task's present models, and puts in its place any
// other model whose reply decided the job: the config may have changed since it was asked.
func (h History) DecidingModels(present []string) []string {
	var accepted, last []Attempt
	for _, a := range h.Attempts {
		if a.Purpose == Embed || a.Purpose == HealthCheck || !a.Outcome.Answered() {
			continue
		}
		if last = []Attempt{a}; a.Outcome == Accepted && !a.sentBack {
			accepted = append(accepted, a)
		}
	}
	if accepted == nil {
		accepted = last
	}
	authors := slices.Clone(present)
	for _, a := range accepted {
		if !slices.ContainsFunc(present, func(identity string) bool { return strings.HasPrefix(identity, a.ModelIdentity) }) {
			authors[min(a.Stage, len(authors)-1)] = a.ModelIdentity
		}
	}
	return authors
}
