package web

import (
	"net/http"
	"slices"
	"strings"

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
	batches, err := s.Project.Workloads(r.Context(), app.Address{Batch: s.OnlyBatch})
	if err != nil {
		return err
	}
	view := batchesView{frame: frame{Title: "Batches", Reviewer: s.reviewer(r)}}
	for _, batch := range slices.Backward(batches) {
		view.Batches = append(view.Batches, progress{batch})
	}
	return s.views.page(w, http.StatusOK, "batches", view)
}

// phrase is a piece of a note: words, or a command.
type phrase struct {
	Text      string
	IsCommand bool
}

// phrases splits a note at the backticks around its commands.
func phrases(note string) (parts []phrase) {
	for i, text := range strings.Split(note, "`") {
		parts = append(parts, phrase{text, i%2 == 1})
	}
	return parts
}

type overviewView struct {
	frame
	app.Overview
	Progress progress
	Replays  []app.ReplayState
	Stages   []funnelStage
	Spend    chart
	Accuracy auditRate
	// Named gives the failing fields their labels.
	Named fields
}

func (s *server) overview(w http.ResponseWriter, r *http.Request) error {
	here := placeOf(r.URL)
	o, err := s.Project.Overview(r.Context(), here.Address)
	if err != nil {
		return err
	}
	batch := o.Status.BatchSummary
	view := overviewView{
		frame: frame{Title: "Overview", Tab: "overview", Here: here.Whole(), Batch: batch, Reviewer: s.reviewer(r)}, Overview: o,
		Progress: progress{o.Status}, Replays: s.background.Replays(batch), Stages: funnelStages(o.Funnel), Accuracy: auditRate{o.Audit},
	}
	if len(o.Fields) > 0 {
		options, err := s.finder.Options(r.Context(), batch)
		if err != nil {
			return err
		}
		view.Named = fieldsOf(options.Task)
	}
	if len(o.Models) > 0 {
		axis := axisOver(o.Models)
		slots, err := s.Project.Timeline(r.Context(), batch, axis.from, axis.slot)
		if err != nil {
			return err
		}
		view.Spend = newChart(axis, slots)
	}
	return s.views.page(w, http.StatusOK, "overview", view)
}

// colleague is a person at work. What she is Doing is to be seen at URL.
type colleague struct{ Name, Doing, URL string }

// Colleagues links to a document only if it was chosen by hand. Opening a drawn one would show its confidence to a judge.
func (v overviewView) Colleagues() (colleagues []colleague) {
	for _, person := range v.People {
		c := colleague{Name: person.Name}
		switch person.Queue {
		case app.SampleQueue:
			c.Doing, c.URL = "judges the sample", v.Here.URL("values")
		case app.HeldQueue:
			c.Doing, c.URL = "judges held values", v.Here.InQueue(person.Queue).URL("values")
		case app.WrongQueue:
			c.Doing, c.URL = "corrects wrong values", v.Here.InQueue(person.Queue).URL("values")
		case app.AuditQueue:
			c.Doing, c.URL = "audits records", v.Here.URL("audit")
		case app.WaitingQueue:
			c.Doing, c.URL = "answers questions", v.Here.URL("waiting")
		default:
			c.Doing, c.URL = "has "+person.ID+" open", v.Here.At(person.ID).URL("job")
		}
		colleagues = append(colleagues, c)
	}
	return colleagues
}

// Remarks are the notes, for whoever runs the batch.
func (v overviewView) Remarks() (remarks [][]phrase) {
	for _, note := range v.Notes {
		remarks = append(remarks, phrases(note))
	}
	return remarks
}

// funnelStage is one chance that documents get. Those that do not end in it reach the next.
type funnelStage struct {
	Name, Meaning, Class string
	Reached, Ended       int64
}

func funnelStages(f app.Funnel) []funnelStage {
	stages := []funnelStage{
		{Name: "First try", Meaning: "The first reply passed", Class: "first", Ended: f.FirstTry},
		{Name: "Local repair", Meaning: "Its form was mended", Class: "repaired", Ended: f.Repaired},
		{Name: "Re-ask", Meaning: "The model was asked again", Class: "reasked", Ended: f.Reasked},
		{Name: "Fallback", Meaning: "Another model was asked", Class: "fallback", Ended: f.Fallbacks},
		{Name: "Corrected", Meaning: "A person gave the record", Class: "corrected", Ended: f.Corrected},
		{Name: "Rejected", Meaning: "No record passed", Class: "rejected", Ended: f.Rejected},
	}
	if f.Recovered > 0 {
		stages = slices.Insert(stages, len(stages)-2, funnelStage{Name: "Stored reply", Meaning: "An earlier reply now passes", Class: "repaired", Ended: f.Recovered})
	}
	if f.ByReader > 0 {
		stages = slices.Insert(stages, len(stages)-2, funnelStage{Name: "Readers alone", Meaning: "Only a second model gave one", Class: "fallback", Ended: f.ByReader})
	}
	if f.Kept > 0 {
		stages = slices.Insert(stages, len(stages)-1, funnelStage{Name: "Kept", Meaning: "Kept from an earlier version", Class: "fallback", Ended: f.Kept})
	}
	if f.Cached > 0 {
		stages = slices.Insert(stages, 0, funnelStage{Name: "Cache", Meaning: "It was read before", Class: "cached", Ended: f.Cached})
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
