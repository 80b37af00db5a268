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

// startParameter names a replay that is being started.
const startParameter = "start"

// planReplay shows a plan. After a start, it leads to the overview, or says above the plan why nothing was started.
func (s *server) planReplay(w http.ResponseWriter, r *http.Request, f frame) error {
	view, err := s.newReplayView(r.Context(), f, r.Form.Get("model"))
	if err != nil {
		return err
	}
	start := r.Form.Get(startParameter)
	wait := func(title, progress, plan string) error {
		view.Title = title
		again := view.Here.URL("replay", "model", view.Model, startParameter, start, "plan", plan)
		return s.views.page(w, http.StatusOK, "stillworking", stillWorkingView{view.frame, progress, again, view.Here.ListURL()})
	}
	if start != "" {
		isOver, failure := s.planner.Started(start)
		if !isOver {
			return wait("Starting the replay", "The model's stored answers are being read again. This goes on if you leave the page.", "")
		} else if failure == nil {
			return redirect(w, r, f.Here.Whole().URL("overview"))
		}
		view.Notice = "Nothing was started: " + s.Project.Redact(failure.Error())
	}

	var token string
	switch view.Plan, token, err = s.planner.Plan(view.PlanRequest, r.Form.Get("plan")); {
	case errors.As(err, new(app.InputError)): // the user can mend it
		view.Obstacle = err.Error()
	case err != nil:
		return err
	case token != "":
		return wait("Working out what a replay would cost", "The model's stored answers are being read again. Nothing is changed or spent.", token)
	}
	return s.views.page(w, http.StatusOK, "replay", view)
}

func (s *server) startReplay(w http.ResponseWriter, r *http.Request, f frame) error {
	view, err := s.newReplayView(r.Context(), f, r.Form.Get("model"))
	if err != nil {
		return err
	}
	paid, _ := strconv.ParseInt(r.PostForm.Get("paid"), 10, 64) // without it, she has agreed to pay for none
	token, err := s.planner.Start(view.PlanRequest, app.Consent{FreeOnly: r.PostForm.Has("free_only"), Version: r.PostForm.Get("version"), Paid: paid})
	if err != nil {
		return err
	}
	return redirect(w, r, view.Here.URL("replay", "model", view.Model, startParameter, token))
}
