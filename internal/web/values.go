package web

import (
	"errors"
	"net/http"

	"winnow/internal/app"
	"winnow/internal/task/evidence"
)

const valuesTab = "values"

// valueView shows one value to judge. It has nothing that tells how far Winnow trusts it.
type valueView struct {
	jobView
	// Value is nil if none waits, and Sample if the batch has no certificate.
	Value  *app.ValueToJudge
	Sample *app.Sample
	// Last is the value that the visitor has just judged, if its Path is set.
	Last app.ValueRef
}

func (s *server) judgingOf(batch app.BatchSummary) *app.Judging {
	judging, _ := s.judgings.LoadOrStore(batch.ID, s.Project.NewJudging(batch))
	return judging.(*app.Judging)
}

func (s *server) values(w http.ResponseWriter, r *http.Request, f frame) error {
	return s.showNextValue(w, r, f, http.StatusOK, "")
}

func (s *server) showNextValue(w http.ResponseWriter, r *http.Request, f frame, status int, notice string) (err error) {
	f.Title, f.Tab = "Values", valuesTab
	view := valueView{jobView: jobView{frame: f, Notice: notice}, Last: app.ValueRef{ID: r.Form.Get("last_id"), Path: r.Form.Get("last_path")}}
	if view.Value, view.Sample, err = s.judgingOf(f.Batch).Next(r.Context(), false); err != nil && !errors.Is(err, app.ErrNoCertificate) {
		return err
	}
	if v := view.Value; v != nil {
		view.Story, view.Document = v.Story, newDocumentView(f.Here, v.Story, []evidence.Location{v.Evidence})
	}
	return s.views.page(w, status, "values", view)
}

// judgeValue takes a verdict, a skip or an undo, and goes on to the next value.
func (s *server) judgeValue(w http.ResponseWriter, r *http.Request, f frame) (err error) {
	verdict := app.ValueVerdict{ValueRef: app.ValueRef{ID: f.Here.ID, Path: r.Form.Get("path")}, By: s.reviewer(r), Seen: r.PostForm.Get("stamp")}
	next := f.Here.Whole().URL("values")
	switch word := r.PostForm.Get("verdict"); word {
	case "skip":
		s.judgingOf(f.Batch).Skip(verdict.ValueRef)
	case "undo":
		err = s.judgingOf(f.Batch).Undo(r.Context(), verdict.ValueRef, verdict.By)
	default:
		if verdict.Right, err = app.ParseVerdict(word); err == nil {
			_, err = s.Project.JudgeValue(r.Context(), f.Batch, verdict)
		}
		next = f.Here.Whole().URL("values", "last_id", verdict.ID, "last_path", verdict.Path)
	}
	if errors.As(err, new(app.InputError)) {
		return s.showNextValue(w, r, f, http.StatusConflict, "Nothing was saved: "+err.Error())
	} else if err != nil {
		return err
	}
	return redirect(w, r, next)
}
