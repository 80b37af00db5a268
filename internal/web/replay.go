package web

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"winnow/internal/app"
)

type replayView struct {
	frame
	Plan app.ReplayPlan
	// Version is that of the task which the plan was made under.
	Version string
	// Model is the one of Models that takes the place of the task's, if any.
	Model   string
	Models  []string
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
	view := replayView{frame: f, Model: model, Command: app.ReplayCommand(f.Here.Address, f.Here.Cause) + s.Project.Flags()}
	run, release, whyNot := s.Project.PrepareReplay(f.Here.Address, view.replay(), true)
	if whyNot != nil {
		view.Obstacle = whyNot.Error()
		return view, nil // the view explains it
	}
	defer release()
	view.Version, view.Models = run.Task.Version.ID, slices.Sorted(maps.Keys(run.Worker.Config.Models))
	var err error
	view.Plan, err = run.PlanReplay(ctx, view.replay())
	return view, err
}

func (v replayView) replay() app.Replay {
	return app.Replay{Selection: v.Here.Selection(), Model: v.Model}
}

// wasAgreed reports whether the plan is, in effect, the one that a form was shown.
// A batch that is still running may have added a few rejects.
func (v replayView) wasAgreed(r *http.Request) bool {
	paid, _ := strconv.ParseInt(r.PostForm.Get("paid"), 10, 64)
	return v.Version == r.PostForm.Get("version") && v.Plan.Paid <= paid+paid/20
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
		err = s.launch(f.Here, replay)
	}
	if err != nil {
		view.Notice = "Nothing was started: " + err.Error()
		return s.views.page(w, http.StatusConflict, "replay", view)
	}
	return redirect(w, r, f.Here.Whole().URL("overview"))
}

func (s *server) launch(here place, replay app.Replay) error {
	run, release, err := s.Project.PrepareReplay(here.Address, replay, false)
	if err != nil {
		return err
	}
	return s.replays.start(run, replay, release)
}
