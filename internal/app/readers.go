package app

import (
	"context"
	"fmt"
	"slices"

	"winnow/internal/config"
	"winnow/internal/task"
)

// Readers returns a task's readers. It is nil if the task has none, or no config supplies the task.
func (p *Project) Readers(taskName string) *task.Readers {
	if !p.hasConfig() {
		return nil
	}
	_, t, _ := p.loadTask(taskName) // [Project.Previews] reports the error
	return t.Policy.Readers
}

// readerWarnings names the readers that will give no reading of some documents.
func readerWarnings(policy task.Policy) (warnings []string) {
	if !slices.ContainsFunc(policy.Models, func(m task.Model) bool { return m.SeesImages }) {
		return nil
	}
	for _, m := range policy.Readers.All() {
		if !m.SeesImages {
			warnings = append(warnings, fmt.Sprintf("%s sees no images, so it gives no record for a document that has one, and counts as disagreeing", m.Name))
		}
	}
	return warnings
}

// sameReaders lists the readings, other than the lead's, whose model was the same in a stored outcome as it is now.
func sameReaders(stored []string, policy task.Policy, identities []string) (same []int) {
	_, before := config.SplitIdentities(stored)
	_, now := config.SplitIdentities(identities)
	for i, n := range policy.Readings()[1:] {
		if i < len(before) && before[i] == now[i] || n == task.TieBreakReading && slices.Contains(before, now[i]) {
			same = append(same, n)
		}
	}
	return same
}

// addToResume lists jobs whose readers have changed, and whose lead has not. Where a job's
// replies still stand under the run's version it keeps them, and buys only the readings that it lacks.
func (p *redoPlan) addToResume(ctx context.Context, jobs []int64) error {
	if len(jobs) == 0 {
		return nil
	}
	precedents, err := p.ledger.Reports.Precedents(ctx, jobs)
	if err != nil {
		return err
	}
	var toReopen []int64
	for _, job := range precedents {
		old, err := p.ledger.Version(ctx, job.Version)
		if err != nil {
			return err
		}
		if v := p.task.Version; !job.CanResume || !task.SameQuestion(old, v) || (task.Change{Old: old, New: v}).RelaxesAnything() {
			toReopen = append(toReopen, job.Job)
			continue
		}
		p.estimate.addMissingReadings(job)
		if err := p.toResume.add(job.Job); err != nil {
			return err
		}
	}
	return p.addToReopen(ctx, toReopen)
}
