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
	app.PlanRequest
	Plan    app.ReplayPlan
	Cause   causeWords
	Command string
	// Obstacle says why there is no plan, and Notice why a replay was not started.
	Obstacle, Notice string
}

func (s *server) newReplayView(ctx context.Context, f frame, model string) (replayView, error) {
	f.Title, f.Tab, f.Here = "Replay", rejectsTab, f.Here.in("")
	filter := f.Here.Filter
	if err := filter.Validate(); err != nil {
		return replayView{}, app.Invalid(err)
	}
	options, err := s.finder.Options(ctx, f.Batch)
	return replayView{
		frame: f, PlanRequest: app.PlanRequest{Address: f.Here.Address, Filter: filter, Model: model},
		Cause: fieldsOf(options.Task).wordsFor(filter.Cause), Command: s.Project.ReplayCommand(f.Here.Address, filter.Cause, filter.Search),
	}, err
}

// takePlan keeps an error that the user can mend as the obstacle, and returns any other.
func (v *replayView) takePlan(plan app.ReplayPlan, err error) error {
	if v.Plan = plan; errors.As(err, new(app.InputError)) {
		v.Obstacle, err = err.Error(), nil
	}
	return err
}

func (s *server) planReplay(w http.ResponseWriter, r *http.Request, f frame) error {
	view, err := s.newReplayView(r.Context(), f, r.Form.Get("model"))
	if err != nil {
		return err
	}
	plan, token, err := s.planner.Plan(view.PlanRequest, r.Form.Get("plan"))
	if err := view.takePlan(plan, err); err != nil {
		return err
	}
	if token == "" {
		return s.views.page(w, http.StatusOK, "replay", view)
	}
	view.Title = "Working out what a replay would cost"
	return s.views.page(w, http.StatusOK, "patience", patienceView{
		view.frame, "The model's stored answers are being read again. Nothing is changed or spent.",
		view.Here.URL("replay", "model", view.Model, "plan", token), view.Here.ListURL(),
	})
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
	replay := view.Replay()
	if err := view.takePlan(s.background.PlanReplay(r.Context(), f.Here.Address, replay)); err != nil {
		return err
	}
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
