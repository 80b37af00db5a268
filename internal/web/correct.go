package web

import (
	"net/http"
	"strings"

	"winnow/internal/app"
	"winnow/internal/store"
	"winnow/internal/store/report"
)

const changedMeanwhile = "This document or its record changed while you had it open, so nothing was saved. " +
	"The page now shows it as it is, with your text kept in the editor."

// entry is a record that a visitor has posted for a job.
type entry struct {
	story  *report.Story
	editor editor
	// correction is ready to be stored if the editor has no problems.
	correction store.Correction
	// stale says that the job is no longer as the visitor saw it.
	stale bool
}

func (s *server) readEntry(r *http.Request, f frame) (entry, error) {
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return entry{}, err
	}
	e := entry{story: story, stale: r.PostForm.Get("seen") != fingerprint(story)}
	typed := strings.ReplaceAll(r.PostForm.Get("record"), "\r\n", "\n")
	version, whyNot := s.version(r.Context(), story)
	if whyNot != nil {
		e.editor = uncheckedEditor(typed, whyNot)
		return e, nil // shown in the editor, which keeps what was typed
	}
	corrector, err := app.NewCorrector(r.Context(), s.Ledger, f.Batch.ID, version)
	if err != nil {
		return e, err
	}
	correction, problems, err := corrector.Check(r.Context(), story.ID, typed)
	correction.By = s.reviewer(r)
	e.correction, e.editor = correction, newEditor(typed, problems, correction.End.Problems)
	return e, err
}

// check answers each pause in the typing with the editor's marks.
func (s *server) check(w http.ResponseWriter, r *http.Request, f frame) error {
	e, err := s.readEntry(r, f)
	if err != nil {
		return err
	}
	return s.views.part(w, http.StatusOK, "job", "checked", e.editor)
}

// save stores a correction and goes on to the next reject.
func (s *server) save(w http.ResponseWriter, r *http.Request, f frame) error {
	e, err := s.readEntry(r, f)
	if err != nil {
		return err
	}
	if e.stale || len(e.editor.Problems) > 0 {
		return s.handBack(w, s.newJobView(r.Context(), f, e.story, e.editor.Text), e)
	}
	changed, err := s.Ledger.Correct(r.Context(), e.correction)
	if err != nil {
		return err
	}
	var saved string
	if changed {
		saved = e.story.ID
	}
	to, err := s.urlBeside(r.Context(), f, false, saved)
	if err != nil {
		return err
	}
	return redirect(w, r, to)
}

// handBack shows an entry that was not taken, with all that was typed.
func (s *server) handBack(w http.ResponseWriter, view jobView, e entry) error {
	view.Editor, view.Notice = e.editor, "Nothing was saved: the record still has problems."
	status := http.StatusUnprocessableEntity
	if e.stale {
		view.Notice, status = changedMeanwhile, http.StatusConflict
	}
	return s.views.page(w, status, "job", view)
}
