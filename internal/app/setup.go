package app

import (
	"slices"
	"strings"

	"winnow/internal/extract"
	"winnow/internal/store/report"
	"winnow/internal/task"
)

// anyModel is the stored identity of a model of which nothing is known.
const anyModel = "*"

// sameModel compares a stored identity with a present one. The stored one may be only a prefix, if an upgrade filled it in.
func sameModel(stored, present string) bool {
	return stored == anyModel || strings.HasPrefix(present, stored)
}

func sameModels(stored, present []string) bool { return slices.EqualFunc(stored, present, sameModel) }

// cameFrom reports whether an outcome came from a task's present models. A record that the
// first model gave by itself does not depend on the other models, so those may have changed.
func cameFrom(o Outcome, policy task.Policy, identities []string) bool {
	stored := report.ModelsOf(o)
	byFirstAlone := !o.Reasked || policy.RetryModel == nil && o.Model == policy.Models[0].Name
	if o.Status == extract.Succeeded && !o.Fallback && byFirstAlone {
		return sameModel(stored[0], identities[0])
	}
	return sameModels(stored, identities)
}

func (r *Run) setup() report.Setup {
	return report.Setup{Version: r.task.Version.ID, Models: r.worker.Config.Identities(r.task)}
}
