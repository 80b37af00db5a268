package app

import (
	"context"
	"errors"
	"iter"

	"winnow/internal/accuracy/certify"
	"winnow/internal/store"
)

// heldAtOnce is how many records' held values are put in order at a time, and counted exactly.
const heldAtOnce = 500

// ErrNoCertificate says that a batch has no sample to judge, and no held value.
var ErrNoCertificate = errors.New("the batch has no certificate")

// ValueStep is a verdict or a correction that a person has made in a queue of values.
type ValueStep = store.ValueStep

// Judging is one person's work on a batch's queues of values: [SampleQueue], [HeldQueue] and [WrongQueue]. All its state is in the ledger.
type Judging struct {
	project *Project
	batch   BatchSummary
	person  string
}

// NewJudging returns a person's Judging.
func (p *Project) NewJudging(batch BatchSummary, person string) Judging {
	return Judging{project: p, batch: batch, person: person}
}

// In is the person as a reviewer in one of the queues.
func (j Judging) In(queue Queue) Reviewer {
	return Reviewer{Batch: j.batch.ID, Queue: queue, Name: j.person}
}

// ValueQueues is how a batch's queues of values stand at one moment.
type ValueQueues struct {
	// Sample is nil if the batch has no certificate.
	Sample *Sample
	// Held counts the held values that have no verdict. With MoreHeld, there are more than that.
	// They are not counted until the sample has a result, since all are held until then.
	Held     int64
	MoreHeld bool
	// Wrong counts the values that were judged wrong, and are not corrected.
	Wrong int64
	// Last is the step that the person can undo, or nil.
	Last *ValueStep

	held, wrong []Item
}

// Queues brings the certificate up to date, and says what is left.
func (j Judging) Queues(ctx context.Context) (q ValueQueues, err error) {
	ledger := j.project.ledger
	if q.Sample, err = j.project.UpdateCertificate(ctx, j.batch); err != nil {
		return q, err
	}
	if q.Last, err = ledger.LastStep(ctx, j.batch.ID, j.person); err != nil {
		return q, err
	}
	q.wrong, err = ledger.Reports.WrongValues(ctx, j.batch.ID)
	if q.Wrong = int64(len(q.wrong)); err != nil || q.Sample == nil || q.Sample.State == certify.Waiting {
		return q, err
	}
	q.held, q.MoreHeld, err = ledger.Reports.HeldValues(ctx, j.batch.ID, heldAtOnce)
	if q.Held = int64(len(q.held)); err != nil || !q.MoreHeld {
		return q, err
	}
	// To count them all would take many seconds in a large batch.
	touched, err := ledger.Reports.CountTouched(ctx, j.batch.ID)
	q.Held = roundDown(max(q.Held, q.Sample.heldAtDraw()-touched) - 1)
	return q, err
}

// roundDown keeps a number's first three digits.
func roundDown(n int64) int64 {
	if n < 1000 {
		return n
	}
	return 10 * roundDown(n/10)
}

// Next hands the person a value from one of the queues. It is nil if none is free.
func (j Judging) Next(ctx context.Context, q ValueQueues, queue Queue) (next *ValueToJudge, h Handout, err error) {
	h, err = j.project.handOut(ctx, j.In(queue), queueSource{
		list: func(records int) ([]Item, bool, error) { return j.list(ctx, q, queue, records) },
		load: func(item Item) error {
			value, err := j.Value(ctx, queue, ValueRef{ID: item.ID, Path: item.Path})
			if err != nil {
				return err
			} else if !value.belongsIn(queue) {
				return ErrNotFound
			}
			next = value
			return nil
		},
	})
	return next, h, err
}

func (j Judging) list(ctx context.Context, q ValueQueues, queue Queue, records int) (items []Item, more bool, err error) {
	switch {
	case queue == WrongQueue:
		return q.wrong, false, nil
	case q.Sample == nil:
		return nil, false, nil
	case queue == SampleQueue:
		return q.Sample.waitingItems(), false, nil
	case q.Sample.State != certify.Waiting && records <= heldAtOnce:
		return q.held, q.MoreHeld, nil
	default:
		return j.project.ledger.Reports.HeldValues(ctx, j.batch.ID, max(records, heldAtOnce))
	}
}

// Judge stores a verdict on a value from a queue. seen is the stamp of its story.
func (j Judging) Judge(ctx context.Context, queue Queue, value ValueRef, seen string, right bool) error {
	if _, err := j.project.JudgeValue(ctx, j.batch, ValueVerdict{ValueRef: value, Right: right, By: j.person, Seen: seen}); err != nil {
		return err
	}
	return errors.Join(j.project.ledger.NoteVerdict(ctx, j.In(queue), value.ID, value.Path), j.project.EndLease(ctx, j.batch, j.person, value.ID))
}

// Correct judges a value wrong and stores a record in which it is put right: both, or neither.
func (j Judging) Correct(ctx context.Context, queue Queue, value ValueRef, seen, record string) error {
	corrector, err := j.project.Corrector(j.batch)
	if err != nil {
		return err
	}
	changed, err := corrector.Correct(ctx, Correction{ID: value.ID, Record: record, By: j.person, Seen: seen, Wrong: []string{value.Path}})
	if err != nil {
		return err
	} else if !changed {
		return Invalidf("that is the value as it stands")
	}
	return errors.Join(j.project.ledger.NoteCorrection(ctx, j.In(queue), value.ID, value.Path), j.project.EndLease(ctx, j.batch, j.person, value.ID))
}

// Undo takes back the person's last step, if it has some number, and leases its value to her again. Otherwise she
// has undone that one already, and it returns nil. It returns [ErrChanged] if somebody has worked on the value since.
func (j Judging) Undo(ctx context.Context, number int64) (*ValueStep, error) {
	step, err := j.project.ledger.LastStep(ctx, j.batch.ID, j.person)
	if err != nil || step == nil || step.Number != number {
		return nil, err
	}
	if err := j.project.ledger.UndoStep(ctx, *step); err != nil {
		return nil, aboutDocument(step.ID, err)
	}
	if err := updateCertificateOf(ctx, j.project.ledger, j.batch, step.Job); err != nil {
		return nil, err
	}
	_, err = j.project.TakeLease(ctx, j.In(step.Queue), step.Item)
	return step, err
}

// QueueAfter is the queue for a command that goes on to the held values once the sample is judged.
// It does not do so sooner, since which values are held would sway a judge.
func (j Judging) QueueAfter(first Queue, sample *Sample) (Queue, error) {
	switch {
	case first == WrongQueue:
		return first, nil
	case sample == nil:
		return "", Invalidf("%w, so no value is drawn or held; `%s --target 95%%` draws a sample", ErrNoCertificate, Command("certify", AddressOf(j.batch)))
	case sample.Left() == 0:
		return HeldQueue, nil
	default:
		return first, nil
	}
}

// Waiting lists at most limit values of the queue that [Judging.QueueAfter] gives, and leases none.
func (j Judging) Waiting(ctx context.Context, first Queue, limit int) (iter.Seq2[*ValueToJudge, error], *Sample, error) {
	sample, err := j.project.UpdateCertificate(ctx, j.batch)
	if err != nil {
		return nil, nil, err
	}
	var items []Item
	queue, err := j.QueueAfter(first, sample)
	switch queue {
	case SampleQueue:
		items = sample.waitingItems()
	case HeldQueue:
		items, _, err = j.project.ledger.Reports.HeldValues(ctx, j.batch.ID, max(limit, heldAtOnce))
	case WrongQueue:
		items, err = j.project.ledger.Reports.WrongValues(ctx, j.batch.ID)
	}
	if err != nil {
		return nil, nil, err
	}
	return func(yield func(*ValueToJudge, error) bool) {
		for _, item := range items[:min(limit, len(items))] {
			if !yield(j.Value(ctx, queue, ValueRef{ID: item.ID, Path: item.Path})) {
				return
			}
		}
	}, sample, nil
}
