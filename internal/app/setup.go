package app

import (
	"context"
	"maps"
	"slices"
	"strings"

	"winnow/internal/config"
	"winnow/internal/extract"
	"winnow/internal/store"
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

// cameFrom reports whether an outcome came from a task's present models, apart from its readers. A record that the
// first model gave by itself does not depend on its fallbacks, so those may have changed.
func cameFrom(o Outcome, policy task.Policy, identities []string) bool {
	stored, _ := config.SplitIdentities(report.ModelsOf(o))
	identities, _ = config.SplitIdentities(identities)
	byFirstAlone := !o.Reasked || policy.RetryModel == nil && o.Model == policy.Models[0].Name
	if o.Status == extract.Succeeded && !o.Fallback && byFirstAlone {
		return sameModel(stored[0], identities[0])
	}
	return sameModels(stored, identities)
}

// hadReaders reports whether an outcome came from a task's present readers and tie-break model.
func hadReaders(o Outcome, identities []string) bool {
	_, stored := config.SplitIdentities(report.ModelsOf(o))
	_, present := config.SplitIdentities(identities)
	return slices.Equal(stored, present)
}

func (r *Run) setup() report.Setup {
	return report.Setup{Version: r.task.Version.ID, Models: r.worker.Config.Identities(r.task)}
}

// hasOtherSetups reports whether any of a batch's outcomes came from another version or other models.
func (r *Run) hasOtherSetups(ctx context.Context, batch store.BatchID) (bool, error) {
	setups, err := r.ledger.Reports.Setups(ctx, batch)
	own := r.setup()
	return slices.ContainsFunc(setups, func(s report.Setup) bool { return s.Version != own.Version || !sameModels(s.Models, own.Models) }), err
}

// pinVersion makes the run's version that of all the batch's unfinished work, so
// that a prompt that was fixed halfway applies to what an earlier run left in the stream.
// It returns the batch as it then stands.
func (r *Run) pinVersion(ctx context.Context, batch BatchSummary) (BatchSummary, error) {
	version := r.task.Version
	if err := r.ledger.PinVersion(ctx, batch.ID, version.ID); err != nil {
		return batch, err
	}
	r.ledger.UpdateRecordViews(ctx, batch.Task)
	keepsReplies, err := r.otherPendingVersions(ctx, batch)
	if err != nil {
		return batch, err
	}
	for id, keep := range keepsReplies {
		if err := r.ledger.MovePending(ctx, batch.ID, id, version.ID, keep); err != nil {
			return batch, err
		}
	}
	return r.batchNow(ctx)
}

// otherPendingVersions says, for each other version that a batch's pending jobs have, whether its replies serve the run's own.
func (r *Run) otherPendingVersions(ctx context.Context, batch BatchSummary) (map[string]bool, error) {
	if batch.Open == 0 {
		return nil, nil
	}
	pending, err := r.ledger.Reports.PendingVersions(ctx, batch.ID)
	version, keepsReplies := r.task.Version, map[string]bool{}
	for _, id := range slices.DeleteFunc(pending, func(id string) bool { return id == version.ID }) {
		other, err := r.ledger.Version(ctx, id)
		if err != nil {
			return nil, err
		}
		keepsReplies[id] = task.SameQuestion(other, version) && !(task.Change{Old: other, New: version}).LoosensSchema()
	}
	return keepsReplies, err
}

// countBought counts the pending jobs for which [Run.pinVersion] would discard what a provider batch has bought.
func (r *Run) countBought(ctx context.Context, batch BatchSummary) (int64, error) {
	versions, err := r.otherPendingVersions(ctx, batch)
	maps.DeleteFunc(versions, func(_ string, keepsReplies bool) bool { return keepsReplies })
	if err != nil || len(versions) == 0 {
		return 0, err
	}
	return r.ledger.Reports.CountBought(ctx, batch.ID, slices.Collect(maps.Keys(versions)))
}
