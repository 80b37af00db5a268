package web

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"winnow/internal/app"
	"winnow/internal/extract"
)

type jobView struct {
	frame
	Story    *app.Story
	Document documentView
	Attempts []attemptView
	Editor   editor
	// Seen comes back with the form, to show that the job is still as the visitor saw it.
	Seen string
	// Audit is set when the job was drawn for an audit.
	Audit *auditRate
	// Question is set when the job waits for a person.
	Question *questionView
	// Notice says why the form was not taken.
	Notice string
}

func (s *server) job(w http.ResponseWriter, r *http.Request, f frame) error {
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return err
	}
	if story.Status == extract.Waiting {
		return s.waiting(w, r, f)
	}
	return s.views.page(w, http.StatusOK, "job", s.newJobView(r.Context(), f, story, ""))
}

func (s *server) story(ctx context.Context, here place) (*app.Story, error) {
	return s.Project.Story(ctx, here.Address, here.ID, 0)
}

// newJobView puts typed in the editor, or if that is empty the best start that there is.
func (s *server) newJobView(ctx context.Context, f frame, story *app.Story, typed string) jobView {
	f.Title, f.Tab = story.ID, f.Here.Tab()
	record := story.Record
	if record == nil {
		record = story.Candidate
	}
	view := jobView{
		frame: f, Story: story, Seen: story.Stamp, Attempts: attemptViews(story.Attempts),
	}

	_, version, err := s.corrector(ctx, f, story)
	if record == nil && err == nil {
		record = blankRecord(version.Schema())
	}
	view.Editor = checkedEditor(version, err, story, cmp.Or(typed, indented(record)))
	view.Document = newDocumentView(f.Here, story, s.Project.Locate(ctx, story, json.RawMessage(view.Editor.Text)))
	return view
}

// ShowsValues is false while the visitor is judging, since confidence would sway her.
func (v jobView) ShowsValues() bool {
	return v.Story.Values != nil && v.Audit == nil && v.Tab != valuesTab
}
