package web

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"winnow/internal/app"
	"winnow/internal/extract"
	"winnow/internal/lists"
	"winnow/internal/task/schema"
)

// jobView is a document beside what a person can do about it: correct its record, judge it, or answer its question.
type jobView struct {
	frame
	Story    *app.Story
	Document documentView
	Attempts []attemptView
	History  []historyStep
	// Editor is unset for a question that has no subject.
	Editor editor
	// Seen comes back with the form, to show that the job is still as the visitor saw it.
	Seen string
	// Audit is set when the job was drawn for an audit.
	Audit *auditRate
	// Question is set when the job waits for a person, and Answered when it is shown for an answer that it has had.
	Question *questionView
	Answered *answeredView
	// Notice says why the form was not taken. Conflict is set if that is because the job has changed.
	Notice   string
	Conflict *conflict
	// Stalled is set when the job that the visitor has just answered cannot go on.
	Stalled *stalledJob
	// Others are the people who have the job open.
	Others people

	// schema is nil if the task cannot be loaded.
	schema *schema.Schema
}

func (s *server) job(w http.ResponseWriter, r *http.Request, f frame) error {
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return err
	}
	if story.Status == extract.Waiting {
		return s.waiting(w, r, f)
	}
	if f.Here.From == "" && story.Status == extract.Succeeded && f.Here.Position.IsZero() { // it was not opened from the rejects
		f.Here = f.Here.in(recordsTab)
	}
	view := s.newJobView(r.Context(), f, story, s.recordEditor(r.Context(), f, story, nil))
	if view.Others, err = s.takeLease(r, f, app.RecordQueue, story); err != nil {
		return err
	}
	return s.views.page(w, http.StatusOK, "job", view)
}

func (s *server) story(ctx context.Context, here place) (*app.Story, error) {
	return s.Project.Story(ctx, here.Address, here.ID, 0)
}

func (s *server) newJobView(ctx context.Context, f frame, story *app.Story, e editor) jobView {
	f.Title, f.Tab = story.ID, f.Here.Tab()
	if f.Here.From == auditTab || f.Here.From == waitingTab {
		f.Tab = f.Here.From
	}
	labels := f.schemaOf(ctx, story)
	return jobView{
		frame: f, Story: story, Editor: e, Seen: story.Stamp, Attempts: attemptViews(story.Attempts), History: historyOf(story, labels),
		Document: newDocumentView(f.Here, story, s.locate(ctx, f, story, json.RawMessage(e.Text))), schema: labels,
	}
}

// schemaOf is nil if the task cannot be loaded.
func (f frame) schemaOf(ctx context.Context, story *app.Story) *schema.Schema {
	version, err := f.version(ctx, story)
	if err != nil {
		return nil
	}
	return version.Schema()
}

// ShowsTrust is false while the visitor is judging, since confidence and the readings' votes would sway her.
func (v jobView) ShowsTrust() bool { return v.Audit == nil && v.Tab != valuesTab }

// RecordEditor is the editor, with what is known of each value where that may be shown.
func (v jobView) RecordEditor() editor {
	if v.ShowsTrust() && v.Story.Values != nil {
		return v.Editor.WithValues(v.Story.Values)
	}
	return v.Editor
}

// Unchecked names the values that only a picture could bear out.
func (v jobView) Unchecked() []string {
	var paths []string
	if json.Unmarshal(v.Story.Unchecked, &paths) != nil {
		return nil
	}
	labels := labelsOf(v.schema, v.Story.Record)
	return lists.Map(paths, func(path string) string { return cmp.Or(labels[path], path) })
}

// State says in a word or two how the job stands.
func (v jobView) State() string {
	switch s := v.Story; {
	case s.CorrectedBy != "":
		return "corrected"
	case s.Status == extract.Succeeded:
		return "accepted"
	case s.Status == extract.Pending:
		return "in progress"
	default:
		return string(s.Status)
	}
}
