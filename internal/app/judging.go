package app

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
)

// heldAtOnce is how many records' held values are queued at a time. Choosing them reads the whole batch.
const heldAtOnce = 1000

// ErrNoCertificate says that a batch has no sample to judge, and no held value.
var ErrNoCertificate = errors.New("the batch has no certificate")

// Judging chooses the values of a batch that a person is shown: first the certificate's sample, in its order, and
// then the held values. It is safe for concurrent use.
type Judging struct {
	project *Project
	batch   BatchSummary

	mu      sync.Mutex
	held    []ValueRef
	skipped map[ValueRef]bool
}

// NewJudging starts with nothing skipped.
func (p *Project) NewJudging(batch BatchSummary) *Judging {
	return &Judging{project: p, batch: batch, skipped: map[ValueRef]bool{}}
}

func (j *Judging) sample(ctx context.Context) (*Sample, error) {
	sample, err := j.project.UpdateCertificate(ctx, j.batch)
	if err == nil && sample == nil {
		err = Invalidf("%w, so no value is drawn or held; `%s --target 95%%` draws a sample", ErrNoCertificate, Command("certify", AddressOf(j.batch)))
	}
	return sample, err
}

// Next returns the value to judge now, or nil if none waits, and how the certificate stands. heldOnly passes over the sample.
func (j *Judging) Next(ctx context.Context, heldOnly bool) (*ValueToJudge, *Sample, error) {
	sample, err := j.sample(ctx)
	if err != nil {
		return nil, nil, err
	}
	if len(sample.Waiting) > 0 && !heldOnly {
		value, err := j.project.valueToJudge(ctx, j.batch, refOf(sample.Waiting[0]), true)
		return value, sample, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	value, err := j.firstHeld(ctx)
	if value != nil || err != nil {
		return value, sample, err
	}
	if j.held, err = j.project.ledger.Reports.HeldValues(ctx, j.batch.ID, heldAtOnce+len(j.skipped)); err == nil {
		value, err = j.firstHeld(ctx)
	}
	return value, sample, err
}

func refOf(d DrawnValue) ValueRef { return ValueRef{ID: d.ID, Path: d.CurrentPath} }

// firstHeld drops from the front of the queue what has been judged, corrected or released since it was queued.
func (j *Judging) firstHeld(ctx context.Context) (*ValueToJudge, error) {
	for ; len(j.held) > 0; j.held = j.held[1:] {
		if j.skipped[j.held[0]] {
			continue
		}
		value, err := j.project.valueToJudge(ctx, j.batch, j.held[0], false)
		if !errors.Is(err, ErrNotFound) && (err != nil || value.awaitsRelease()) {
			return value, err
		}
	}
	return nil, nil
}

// Skip keeps a held value from being shown again. A drawn one cannot be skipped, since that would bias the sample.
func (j *Judging) Skip(value ValueRef) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.skipped[value] = true
}

// Undo takes back a person's verdict on a value, which is then shown again.
func (j *Judging) Undo(ctx context.Context, value ValueRef, by string) error {
	now, err := j.project.latestOutcome(ctx, j.batch, value.ID)
	if err != nil {
		return err
	}
	if err := j.project.ledger.DeleteLabel(ctx, now.Job, value.Path, by); errors.Is(err, ErrNotFound) {
		return Invalidf("%s: the latest verdict on %s is not yours, or the record has changed since", value.ID, value.Path)
	} else if err != nil {
		return err
	}
	j.mu.Lock()
	j.held = slices.Insert(j.held, 0, value)
	j.mu.Unlock()
	_, err = j.project.UpdateCertificate(ctx, j.batch)
	return err
}

// Waiting lists at most limit values in the order of [Judging.Next]. It lists
// held values only once the sample is judged, since which values are held would sway a judge.
func (j *Judging) Waiting(ctx context.Context, heldOnly bool, limit int) (iter.Seq2[*ValueToJudge, error], *Sample, error) {
	sample, err := j.sample(ctx)
	if err != nil {
		return nil, nil, err
	}
	var refs []ValueRef
	isDrawn := len(sample.Waiting) > 0 && !heldOnly
	if isDrawn {
		for _, drawn := range sample.Waiting {
			refs = append(refs, refOf(drawn))
		}
	} else if refs, err = j.project.ledger.Reports.HeldValues(ctx, j.batch.ID, limit); err != nil {
		return nil, nil, err
	}
	return func(yield func(*ValueToJudge, error) bool) {
		for _, ref := range refs[:min(limit, len(refs))] {
			if !yield(j.project.valueToJudge(ctx, j.batch, ref, isDrawn)) {
				return
			}
		}
	}, sample, nil
}
