package web

import (
	"errors"
	"net/http"
	"slices"

	"winnow/internal/app"
)

// questionsAhead is how far along the waiting documents a visitor can skip.
const questionsAhead = 1000

// waiting shows one document that waits: the one that is named, or else the oldest.
func (s *server) waiting(w http.ResponseWriter, r *http.Request, f frame) error {
	view, err := s.newWaitingView(r, f)
	if err != nil {
		return err
	} else if view.Question == nil && f.Here.ID != "" {
		return s.showAnswered(w, r, f)
	} else if view.Question == nil {
		return s.views.page(w, http.StatusOK, "answered", view)
	}
	return s.views.page(w, http.StatusOK, "job", view)
}

func (s *server) newWaitingView(r *http.Request, f frame) (jobView, error) {
	f.Title, f.Tab = "Waiting", "waiting"
	oldest, err := s.Project.Questions(r.Context(), f.Batch, nil, questionsAhead)
	chosen := oldest
	if f.Here.ID != "" && err == nil {
		chosen, err = s.Project.Questions(r.Context(), f.Batch, []string{f.Here.ID}, 1)
	}
	if err != nil && !errors.Is(err, app.ErrNotFound) {
		return jobView{}, err
	} else if len(chosen) == 0 {
		return jobView{frame: f, Stalled: s.stalled(r.Context(), f, f.Here.Saved)}, nil
	}

	q := chosen[0]
	story, err := s.story(r.Context(), f.Here.At(q.Key.ID))
	if err != nil {
		return jobView{}, err
	}
	view := s.newQuestionView(r.Context(), f, story, q, nil)
	if i := slices.IndexFunc(oldest, func(other app.Question) bool { return other.Job > q.Job }); i >= 0 {
		view.Question.Next = f.Here.Whole().At(oldest[i].Key.ID).URL("waiting")
	}
	return view, nil
}
