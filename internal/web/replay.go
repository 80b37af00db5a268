package web

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"winnow/internal/app"
)

type replayView struct {
	frame
	Plan app.ReplayPlan
	// Model is the one of the plan's that takes the place of the task's models, if any.
	Model   string
	Command string
	// Obstacle says why there is no plan, and Notice why a replay was not started.
	Obstacle, Notice string
}

func (s *server) planReplay(w http.ResponseWriter, r *http.Request, f frame) error {
	view, err := s.newReplayView(r.Context(), f, r.Form.Get("model"))
	if err != nil {
		return err
	}
	return s.views.page(w, http.StatusOK, "replay", view)
}

func (s *server) newReplayView(ctx context.Context, f frame, model string) (replayView, error) {
	f.Title, f.Tab = "Replay", "rejects"
	view := replayView{frame: f, Model: model, Command: s.Project.ReplayCommand(f.Here.Address, f.Here.Cause)}
	var err error
	if view.Plan, err = s.background.PlanReplay(ctx, f.Here.Address, view.replay()); errors.As(err, new(app.InputError)) {
		view.Obstacle, err = err.Error(), nil
	}
	return view, err
}

func (v replayView) replay() app.Replay {
	return app.Replay{Selection: v.Here.Selection(), Model: v.Model}
}

// wasAgreed reports whether the plan is, in effect, the one that a form was shown.
// A batch that is still running may have added a few rejects.
func (v replayView) wasAgreed(r *http.Request) bool {
	paid, _ := strconv.ParseInt(r.PostForm.Get("paid"), 10, 64)
	return v.Plan.Version == r.PostForm.Get("version") && v.Plan.Paid <= paid+paid/20
}

func (s *server) startReplay(w http.ResponseWriter, r *http.Request, f frame) error {
	view, err := s.newReplayView(r.Context(), f, r.Form.Get("model"))
	if err != nil {
		return err
	}
	replay := view.replay()
	replay.FreeOnly = r.PostForm.Has("free_only")
	if view.Obstacle == "" && !replay.FreeOnly && !view.wasAgreed(r) {
		err = errors.New("the task or its rejects have changed since the plan was made. This is the new one")
	} else {
		err = s.background.Replay(f.Here.Address, replay)
	}
	if err != nil {
		view.Notice = "Nothing was started: " + err.Error()
		return s.views.page(w, http.StatusConflict, "replay", view)
	}
	return redirect(w, r, f.Here.Whole().URL("overview"))
}
