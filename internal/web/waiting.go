package web

import (
	"net/http"

	"winnow/internal/app"
)

// noQuestionView stands in for a question if none is free.
type noQuestionView struct {
	frame
	Left    *leftView
	Stalled *stalledJob
}

// waiting shows the document that is named, or else the oldest that waits and is free.
func (s *server) waiting(w http.ResponseWriter, r *http.Request, f frame) error {
	ctx := r.Context()
	f.Title, f.Tab = "Waiting", waitingTab
	if f.Here.ID == "" {
		handout, err := s.Project.NextWaiting(ctx, f.Batch, s.reviewer(r))
		if err != nil {
			return err
		} else if handout.Item == nil {
			left := newLeftView(handout, f.Here.InQueue(app.WaitingQueue), waitingTab)
			return s.views.page(w, http.StatusOK, "answered", noQuestionView{f, left, s.stalled(ctx, f, f.Here.Saved)})
		}
		f.Here.ID = handout.Item.ID
	}
	story, err := s.story(ctx, f.Here)
	if err != nil {
		return err
	}
	view, err := s.newCurrentQuestionView(ctx, f, story)
	if err == nil && view.Question != nil {
		view.Others, err = s.takeLease(r, f, app.WaitingQueue, story)
	}
	if err != nil {
		return err
	}
	return s.views.page(w, http.StatusOK, "job", view)
}
