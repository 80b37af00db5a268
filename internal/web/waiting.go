package web

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"winnow/internal/app"
	"winnow/internal/extract"
)

// questionsAhead is how far along the waiting documents a visitor can skip.
const questionsAhead = 1000

// questionView is what a job waits for, with what the visitor has typed so far.
type questionView struct {
	app.Question
	// Subject is the arguments or the record to approve. Only what can be edited has one.
	Subject, Words string
	// Next is the address of the next document that waits, if there is one.
	Next string
}

func (q questionView) Title() string {
	switch q.Kind {
	case extract.ReviewEvent:
		return "This record needs review"
	case extract.QuestionEvent:
		return "The model asks"
	case extract.ResendEvent:
		return "Sends have brought no answer"
	case extract.InterruptionEvent:
		return "A call was interrupted"
	default:
		return "A call needs approval"
	}
}

// Takes reports whether the question can be answered in some way.
func (q questionView) Takes(answer extract.Result) bool {
	return slices.Contains(q.Kind.Answers(), answer)
}

// waiting shows one document that waits: the one that is named, or else the oldest.
func (s *server) waiting(w http.ResponseWriter, r *http.Request, f frame) error {
	view, err := s.newWaitingView(r, f)
	if err != nil {
		return err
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
		return jobView{frame: f}, nil
	}

	q := &questionView{Question: chosen[0]}
	if f.Here.ID = q.Key.ID; q.Takes(extract.Edited) {
		q.Subject = indented(json.RawMessage(q.Input))
	}
	if i := slices.IndexFunc(oldest, func(other app.Question) bool { return other.Job > q.Job }); i >= 0 {
		q.Next = f.Here.Whole().At(oldest[i].Key.ID).URL("waiting")
	}
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return jobView{}, err
	}
	view := s.newJobView(r.Context(), f, story, "")
	view.Tab, view.Question = f.Tab, q
	return view, nil
}
