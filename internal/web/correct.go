package web

import (
	"context"
	"net/http"
	"strings"

	"winnow/internal/app"
	"winnow/internal/task"
)

const changedMeanwhile = "This document or its record changed while you had it open, so nothing was saved. " +
	"The page now shows it as it is, with your text kept in the editor."

// entry is a record that a visitor has posted for a job.
type entry struct {
	story     *app.Story
	editor    editor
	corrector *app.Corrector
	// stale says that the job is no longer as the visitor saw it.
	stale bool
}

func (s *server) readEntry(r *http.Request, f frame) (entry, error) {
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return entry{}, err
	}
	e := entry{story: story, stale: r.PostForm.Get("seen") != story.Stamp}
	typed := strings.ReplaceAll(r.PostForm.Get("record"), "\r\n", "\n")
	corrector, version, err := s.corrector(r.Context(), f, story)
	e.corrector, e.editor = corrector, checkedEditor(version, err, story, typed)
	return e, nil
}

// corrector also returns the version that a record for the story must pass.
func (s *server) corrector(ctx context.Context, f frame, story *app.Story) (*app.Corrector, *task.Version, error) {
	corrector, err := s.Project.Corrector(f.Batch)
	if err != nil {
		return nil, nil, err
	}
	version, err := corrector.VersionFor(ctx, story.Version)
	return corrector, version, err
}

// save stores a correction and goes on to the next reject.
func (s *server) save(w http.ResponseWriter, r *http.Request, f frame) error {
	e, err := s.readEntry(r, f)
	if err != nil {
		return err
	}
	if e.stale || len(e.editor.Problems) > 0 {
		return s.showRefused(w, s.newJobView(r.Context(), f, e.story, e.editor.Text), e)
	}
	changed, err := e.corrector.Correct(r.Context(), app.Correction{ID: e.story.ID, Record: e.editor.Text, By: s.reviewer(r), Seen: r.PostForm.Get("seen")})
	if err != nil {
		return err
	}
	var saved string
	if changed {
		saved = e.story.ID
	}
	if f.Here.From == valuesTab {
		return redirect(w, r, f.Here.Whole().URL(valuesTab, "saved", saved))
	}
	to, err := s.adjacentURL(r.Context(), f, false, saved)
	if err != nil {
		return err
	}
	return redirect(w, r, to)
}

// showRefused shows an entry that was not taken, with all that was typed.
func (s *server) showRefused(w http.ResponseWriter, view jobView, e entry) error {
	view.Editor, view.Notice = e.editor, "Nothing was saved: the record still has problems."
	status := http.StatusUnprocessableEntity
	if e.stale {
		view.Notice, status = changedMeanwhile, http.StatusConflict
	}
	return s.views.page(w, status, "job", view)
}
