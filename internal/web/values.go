package web

import (
	"errors"
	"net/http"
	"slices"
	"strconv"

	"winnow/internal/app"
)

const valuesTab = "values"

var valueQueues = []app.Queue{app.SampleQueue, app.HeldQueue, app.WrongQueue}

// valueView shows one value to judge. It has nothing that tells how far Winnow trusts it.
type valueView struct {
	frame
	app.ValueQueues
	// Sample is nil if the batch has no certificate.
	Sample *sampleView
	Queue  app.Queue
	// Value is nil if the queue has none for the visitor. Left then says why, unless it is empty.
	Value    *app.ValueToJudge
	Left     *leftView
	Document documentView
	Editor   editor
	Lease    leaseView
	// Notice says why a form was not taken.
	Notice string
	// Typed is a correction that was not taken, and whose value is no longer there to be shown with it.
	Typed string
	// Changed says that records have changed or been found wrong since the draw. It is known only where no value is shown.
	Changed bool
}

func queueOf(here place) app.Queue {
	if queue := app.Queue(here.Queue); slices.Contains(valueQueues, queue) {
		return queue
	}
	return app.SampleQueue
}

// In is the place of one of the queues.
func (v valueView) In(queue app.Queue) place { return v.Here.InQueue(queue) }

// At is the place of the value's record.
func (v valueView) At() place { return v.In(v.Queue).At(v.Value.ID) }

func (s *server) judging(r *http.Request, f frame) app.Judging {
	return s.Project.NewJudging(f.Batch, s.reviewer(r))
}

func (s *server) newValueView(r *http.Request, f frame) (view valueView, err error) {
	f.Title, f.Tab = "Values", valuesTab
	view.frame, view.Queue = f, queueOf(f.Here)
	view.ValueQueues, err = s.judging(r, f).Queues(r.Context())
	view.Sample = newSampleView(view.ValueQueues.Sample)
	return view, err
}

func (s *server) showValue(r *http.Request, view *valueView, v *app.ValueToJudge) {
	view.Value, view.Editor = v, s.valueEditor(r.Context(), view.frame, v.Story, v.Path, nil)
	view.Document = newDocumentView(view.Here, v.Story, []location{{v.Label, v.Evidence}})
	view.Lease = newLeaseView(view.Here, view.Queue, app.Item{Job: v.Story.Job, Path: v.Path}, nil)
}

func (s *server) values(w http.ResponseWriter, r *http.Request, f frame) error {
	view, err := s.nextValueView(r, f)
	if err != nil {
		return err
	}
	return s.views.page(w, http.StatusOK, "values", view)
}

func (s *server) nextValueView(r *http.Request, f frame) (valueView, error) {
	view, err := s.newValueView(r, f)
	if err != nil {
		return view, err
	}
	value, handout, err := s.judging(r, f).Next(r.Context(), view.ValueQueues, view.Queue)
	switch view.Left = newLeftView(handout, view.In(view.Queue), valuesTab); {
	case err != nil:
	case value != nil:
		s.showValue(r, &view, value)
	case view.Queue == app.SampleQueue && view.Sample != nil && view.Left == nil:
		view.Changed, err = s.Project.HasChangedSinceDraw(r.Context(), f.Batch)
	}
	return view, err
}

func postedValue(r *http.Request, f frame) (_ app.ValueRef, seen string) {
	return app.ValueRef{ID: f.Here.ID, Path: r.Form.Get("path")}, seenIn(r.PostForm)
}

// judgeValue stores a verdict, and goes on to the next value.
func (s *server) judgeValue(w http.ResponseWriter, r *http.Request, f frame) error {
	right, err := app.ParseVerdict(r.PostForm.Get("verdict"))
	if err != nil {
		return err
	}
	value, seen := postedValue(r, f)
	err = s.judging(r, f).Judge(r.Context(), queueOf(f.Here), value, seen, right)
	if errors.As(err, new(app.InputError)) {
		return s.showNotTaken(w, r, f, "Your verdict was not saved. "+err.Error()+".", "")
	} else if err != nil {
		return err
	}
	return redirect(w, r, f.Here.InQueue(queueOf(f.Here)).URL(valuesTab))
}

// showNotTaken goes on to the next value, after a write to one that had changed.
func (s *server) showNotTaken(w http.ResponseWriter, r *http.Request, f frame, notice, typed string) error {
	view, err := s.nextValueView(r, f)
	if err != nil {
		return err
	}
	view.Notice, view.Typed = notice, typed
	return s.views.page(w, http.StatusConflict, "values", view)
}

// undoValue takes back the visitor's last step, and shows its value again.
func (s *server) undoValue(w http.ResponseWriter, r *http.Request, f frame) error {
	number, err := strconv.ParseInt(r.PostForm.Get("step"), 10, 64)
	if err != nil {
		return app.Invalid(err)
	}
	queue := queueOf(f.Here)
	switch step, err := s.judging(r, f).Undo(r.Context(), number); {
	case errors.Is(err, app.ErrChanged):
		return s.showNotTaken(w, r, f, "Nothing was undone. "+err.Error()+".", "")
	case err != nil:
		return err
	case step != nil:
		queue = step.Queue
	}
	return redirect(w, r, f.Here.InQueue(queue).URL(valuesTab))
}
