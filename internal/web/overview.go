package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"winnow/internal/jobs"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/worker"
)

const topFields = 6

// home goes straight to the batch, if there is only one.
func (s *server) home(w http.ResponseWriter, r *http.Request) error {
	batches, err := s.Project.Batches("", "")
	if err != nil {
		return err
	}
	if len(batches) != 1 {
		return redirect(w, r, "/batches")
	}
	return redirect(w, r, place{Address: jobs.Address{Task: batches[0].Task, Batch: batches[0].Batch}}.URL("overview"))
}

type batchesView struct {
	frame
	Batches []progress
}

func (s *server) batches(w http.ResponseWriter, _ *http.Request) error {
	batches, err := s.Project.Batches("", "")
	if err != nil {
		return err
	}
	view := batchesView{frame: frame{Title: "Batches"}}
	for _, batch := range slices.Backward(batches) {
		view.Batches = append(view.Batches, progress{batch})
	}
	return s.views.page(w, http.StatusOK, "batches", view)
}

// progress is how far a batch has come.
type progress struct{ report.BatchSummary }

func (p progress) ToDo() int64  { return p.Queued + p.Pending }
func (p progress) Done() int64  { return p.Succeeded + p.Rejected + p.Cancelled }
func (p progress) Total() int64 { return p.Done() + p.Waiting + p.ToDo() }

type overviewView struct {
	frame
	Progress progress
	Notes    []string
	Replays  []replayState
	Funnel   []funnelStage
	Spend    chart
	Fields   []report.FailingField
	Models   []modelState
	Audit    auditRate
}

func (s *server) overview(w http.ResponseWriter, r *http.Request) error {
	here := placeOf(r.URL)
	if err := here.Validate(); err != nil {
		return badRequest{err}
	}
	batches, err := s.Project.Batches(here.Task, here.Batch)
	if err != nil {
		return err
	}
	if len(batches) == 0 {
		return fmt.Errorf("the batch %s is %w", here.Address, store.ErrNotFound)
	}
	view := overviewView{
		frame:    frame{Title: "Overview", Tab: "overview", Here: here.Whole(), Batch: batches[0]},
		Progress: progress{batches[0]}, Notes: s.Project.Notes(batches[0]), Replays: s.replays.of(here.Address),
	}
	if err := s.addFigures(r.Context(), &view); err != nil {
		return err
	}
	return s.views.page(w, http.StatusOK, "overview", view)
}

func (s *server) addFigures(ctx context.Context, view *overviewView) error {
	funnel, err := s.Ledger.Reports.Funnel(ctx, view.Batch.ID)
	if err != nil {
		return err
	}
	view.Funnel = funnelStages(funnel)
	if view.Fields, err = s.Ledger.Reports.FailingFields(ctx, view.Batch, topFields); err != nil {
		return err
	}
	if view.Audit.AuditTally, err = s.Ledger.Reports.Audited(ctx, view.Batch.ID); err != nil {
		return err
	}

	activity, err := s.Ledger.Reports.ModelActivity(ctx, view.Batch.ID)
	if err != nil || len(activity) == 0 {
		return err
	}
	fleet, err := worker.Running(ctx, s.Ledger)
	if err != nil {
		return err
	}
	view.Models = modelStates(activity, fleet)

	axis := axisOver(activity)
	slots, err := s.Ledger.Reports.Timeline(ctx, view.Batch.ID, axis.from, axis.slot)
	view.Spend = newChart(axis, slots)
	return err
}

// funnelStage is one chance that documents get. Those that it does not settle reach the next.
type funnelStage struct {
	Name, Class    string
	Reached, Ended int64
}

func funnelStages(f report.Funnel) []funnelStage {
	stages := []funnelStage{
		{Name: "First try", Class: "first", Ended: f.FirstTry},
		{Name: "Local repair", Class: "repaired", Ended: f.Repaired},
		{Name: "Re-ask", Class: "reasked", Ended: f.Reasked},
		{Name: "Fallback", Class: "fallback", Ended: f.Fallbacks},
		{Name: "Corrected", Class: "corrected", Ended: f.Corrected},
		{Name: "Rejected", Class: "rejected", Ended: f.Rejected},
	}
	if f.Recovered > 0 {
		stages = slices.Insert(stages, len(stages)-2, funnelStage{Name: "Stored reply", Class: "repaired", Ended: f.Recovered})
	}
	if f.Cached > 0 {
		stages = slices.Insert(stages, 0, funnelStage{Name: "Cache", Class: "cached", Ended: f.Cached})
	}
	var reached int64
	for i := range slices.Backward(stages) {
		reached += stages[i].Ended
		stages[i].Reached = reached
	}
	return stages
}

// Passed counts the documents that went on to later stages.
func (s funnelStage) Passed() int64 { return s.Reached - s.Ended }
