package web

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"winnow/internal/app"
	"winnow/internal/extract"
	"winnow/internal/form"
	"winnow/internal/parse"
	"winnow/internal/task/schema"
)

// recordEditor edits a story's record, or else its nearest record, or else a blank one.
// posted is a request's PostForm, or nil for the record as it is stored.
func (s *server) recordEditor(ctx context.Context, f frame, story *app.Story, posted url.Values) editor {
	stored := story.Record
	if stored == nil {
		stored = story.Candidate
	}
	return s.checkedRecord(ctx, f, story, stored, posted)
}

// checkedRecord checks an edit as a story's record. If the task cannot be loaded, that is its one problem.
func (s *server) checkedRecord(ctx context.Context, f frame, story *app.Story, stored json.RawMessage, posted url.Values) editor {
	version, err := f.version(ctx, story)
	if err != nil {
		return newEditor(form.New(nil, stored, posted), cannotCheck(err), nil)
	}
	if stored == nil {
		stored = form.Blank(version.Schema())
	}
	edited := form.New(version.Schema(), stored, posted)
	checked, problems := version.CheckCorrection(story.Submitted(), edited.Text)
	return newEditor(edited, problems, checked.Problems)
}

func cannotCheck(err error) []parse.Problem {
	return []parse.Problem{{Message: "the record cannot be checked: " + err.Error()}}
}

// questionEditor edits what a question asks to have approved: a record, or a tool's arguments.
func (s *server) questionEditor(ctx context.Context, f frame, story *app.Story, q app.Question, posted url.Values) (e editor) {
	if q.Kind == extract.ReviewEvent {
		e = s.checkedRecord(ctx, f, story, json.RawMessage(q.Input), posted)
	} else {
		e = argumentsEditor(q, posted)
	}
	e.Of = ofQuestion
	return e
}

func argumentsEditor(q app.Question, posted url.Values) editor {
	parameters, err := schema.Compile([]byte(q.Schema), nil)
	edited := form.New(parameters, json.RawMessage(q.Input), posted)
	if err != nil {
		return newEditor(edited, cannotCheck(err), nil)
	}
	return newEditor(edited, parse.Read(edited.Text, parameters, parse.Options{NoRepair: true}).Problems, nil)
}

// valueEditor edits the one value at a path of a story's record, with {{template "value-input" .}}.
// Its Text is the whole record.
func (s *server) valueEditor(ctx context.Context, f frame, story *app.Story, path string, posted url.Values) editor {
	e := s.recordEditor(ctx, f, story, posted)
	e.Of, e.Label = ofValue, path
	if field := e.Find(path); field != nil && field.HasControl() {
		e.Value, e.Label, e.Description = field, field.FullLabel(), field.NearestDescription()
	}
	return e
}

// postedEditor reads back whichever editor some fields were posted from.
func (s *server) postedEditor(ctx context.Context, f frame, story *app.Story, posted url.Values) (editor, error) {
	switch posted.Get("form.of") {
	case ofValue:
		return s.valueEditor(ctx, f, story, posted.Get("form.path"), posted), nil
	case ofQuestion:
		questions, err := s.Project.Questions(ctx, f.Batch, []string{story.ID}, 1)
		if err != nil {
			return editor{}, err
		}
		return s.questionEditor(ctx, f, story, questions[0], posted), nil
	default:
		return s.recordEditor(ctx, f, story, posted), nil
	}
}

// check draws the editor anew from its posted fields: at each pause in the typing, and for each of its buttons.
func (s *server) check(w http.ResponseWriter, r *http.Request, f frame) error {
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return err
	}
	e, err := s.postedEditor(r.Context(), f, story, r.PostForm)
	switch {
	case err != nil:
		return err
	case e.Of == ofValue:
		return s.views.part(w, http.StatusOK, "job", "value-input", e)
	case r.PostForm.Has("form.trust"):
		e = e.WithValues(story.Values)
	}
	return s.views.part(w, http.StatusOK, "job", "editor", e)
}
