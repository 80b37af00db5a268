package web

import (
	"net/http"
	"slices"

	"winnow/internal/app"
)

// home goes straight to the batch, if there is only one.
func (s *server) home(w http.ResponseWriter, r *http.Request) error {
	batches, err := s.Project.Status(r.Context(), app.Address{Batch: s.OnlyBatch})
	if err != nil {
		return err
	}
	if len(batches) != 1 {
		return redirect(w, r, "/batches")
	}
	return redirect(w, r, place{Address: app.AddressOf(batches[0])}.URL("overview"))
}

type batchesView struct {
	frame
	Batches []progress
}

func (s *server) batches(w http.ResponseWriter, r *http.Request) error {
	batches, err := s.Project.Status(r.Context(), app.Address{Batch: s.OnlyBatch})
	if err != nil {
		return err
	}
	view := batchesView{frame: frame{Title: "Batches", Reviewer: s.reviewer(r)}}
	for _, batch := range slices.Backward(batches) {
		view.Batches = append(view.Batches, progress{batch})
	}
	return s.views.page(w, http.StatusOK, "batches", view)
}

// progress is how far a batch has come.
type progress struct{ app.BatchSummary }

func (p progress) ToDo() int64  { return p.Queued + p.Pending }
func (p progress) Done() int64  { return p.Succeeded + p.Rejected + p.Cancelled }
func (p progress) Total() int64 { return p.Done() + p.Waiting + p.ToDo() }

type overviewView struct {
	frame
	app.Overview
	Progress progress
	Replays  []app.ReplayState
	Stages   []funnelStage
	Spend    chart
	Accuracy auditRate
}

func (s *server) overview(w http.ResponseWriter, r *http.Request) error {
	here := placeOf(r.URL)
	o, err := s.Project.Overview(r.Context(), here.Address)
	if err != nil {
		return err
	}
	view := overviewView{
		frame: frame{Title: "Overview", Tab: "overview", Here: here.Whole(), Batch: o.Status, Reviewer: s.reviewer(r)}, Overview: o,
		Progress: progress{o.Status}, Replays: s.background.Replays(here.Address), Stages: funnelStages(o.Funnel), Accuracy: auditRate{o.Audit},
	}
	if len(o.Models) > 0 {
		axis := axisOver(o.Models)
		slots, err := s.Project.Timeline(r.Context(), o.Status, axis.from, axis.slot)
		if err != nil {
			return err
		}
		view.Spend = newChart(axis, slots)
	}
	return s.views.page(w, http.StatusOK, "overview", view)
}

// funnelStage is one chance that documents get. Those that do not end in it reach the next.
type funnelStage struct {
	Name, Class    string
	Reached, Ended int64
}

func funnelStages(f app.Funnel) []funnelStage {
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
	if f.ByReader > 0 {
		stages = slices.Insert(stages, len(stages)-2, funnelStage{Name: "Readers alone", Class: "fallback", Ended: f.ByReader})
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
