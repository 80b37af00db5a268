package web

import (
	"errors"
	"net/http"
	"strings"

	"winnow/internal/app"
)

// correctValue judges a value wrong, stores its record with what the visitor has typed in its place, and goes on to the next.
func (s *server) correctValue(w http.ResponseWriter, r *http.Request, f frame) error {
	ref, seen := postedValue(r, f)
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return err
	}
	e := s.valueEditor(r.Context(), f, story, ref.Path, r.PostForm)
	switch isAsSeen := seen == story.Stamp; {
	case isAsSeen && r.PostForm.Has("whole"):
		return s.showWholeRecord(w, r, f, story)
	case isAsSeen && !e.Changed:
		return s.showUncorrected(w, r, f, e, http.StatusUnprocessableEntity, "That is the value as it stands. Change it, or choose Right.")
	case isAsSeen && len(e.Problems) > 0:
		return s.showUncorrected(w, r, f, e, http.StatusUnprocessableEntity, "Nothing was saved: with this value, the record breaks a rule.")
	}
	err = s.judging(r, f).Correct(r.Context(), queueOf(f.Here), ref, seen, e.Text)
	if errors.As(err, new(app.InputError)) && !errors.As(err, new(app.ConfigError)) {
		return s.showUncorrected(w, r, f, e, http.StatusConflict, "Nothing was saved: somebody worked on this record while you had it open. It is shown as it is now.")
	} else if err != nil {
		return err
	}
	return redirect(w, r, f.Here.InQueue(queueOf(f.Here)).URL(valuesTab, "saved", ref.ID))
}

// showUncorrected shows a value again, with the correction that was not taken.
func (s *server) showUncorrected(w http.ResponseWriter, r *http.Request, f frame, e editor, status int, notice string) error {
	ref, _ := postedValue(r, f)
	value, err := s.judging(r, f).Value(r.Context(), queueOf(f.Here), ref)
	if errors.Is(err, app.ErrNotFound) {
		var typed string
		for name, texts := range r.PostForm {
			if strings.HasPrefix(name, "v/") {
				typed = texts[0]
			}
		}
		return s.showNotTaken(w, r, f, "Nothing was saved: the record of "+ref.ID+" no longer has that value.", typed)
	} else if err != nil {
		return err
	}
	view, err := s.newValueView(r, f)
	if err != nil {
		return err
	}
	s.showValue(r, &view, value)
	view.Editor, view.Notice = e, notice
	return s.views.page(w, status, "values", view)
}

// showWholeRecord carries a correction over to the form of its whole record, where the values that it clashes with can be changed too.
func (s *server) showWholeRecord(w http.ResponseWriter, r *http.Request, f frame, story *app.Story) error {
	f.Here.From = valuesTab
	view := s.newJobView(r.Context(), f, story, s.recordEditor(r.Context(), f, story, r.PostForm))
	view.Notice = "Your correction is filled in, and is not saved yet."
	return s.views.page(w, http.StatusUnprocessableEntity, "job", view)
}
