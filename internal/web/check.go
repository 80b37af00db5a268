package web

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"winnow/internal/app"
	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
)

// recordEditor edits a story's record, or else its nearest record, or else a blank one.
// posted is a request's PostForm, or nil for the record as it is stored.
func (s *server) recordEditor(ctx context.Context, f frame, story *app.Story, posted url.Values) editor {
	_, version, err := s.corrector(ctx, f, story)
	stored := story.Record
	if stored == nil {
		stored = story.Candidate
	}
	if stored == nil && err == nil {
		stored = blankRecord(version.Schema())
	}
	e := checkedEditor(version, err, story, postedText(posted, stored))
	e.Changed = !sameJSON(e.Text, stored)
	return e
}

// questionEditor edits what a question asks to have approved: a record, or a tool's arguments.
func (s *server) questionEditor(ctx context.Context, f frame, story *app.Story, q app.Question, posted url.Values) editor {
	text := postedText(posted, json.RawMessage(q.Input))
	e := newEditor(text, nil, nil)
	if q.Kind == extract.ReviewEvent {
		_, version, err := s.corrector(ctx, f, story)
		e = checkedEditor(version, err, story, text)
	} else if _, err := q.Answered(extract.Edited, text, ""); err != nil {
		e = newEditor(text, []parse.Problem{{Message: err.Error()}}, nil)
	}
	e.Of, e.Changed = "question", !sameJSON(text, json.RawMessage(q.Input))
	return e
}

// valueEditor edits the one value at a path of a story's record, with {{template "value-input" .}}.
// Its Text is the whole record.
func (s *server) valueEditor(ctx context.Context, f frame, story *app.Story, path string, posted url.Values) editor {
	e := s.recordEditor(ctx, f, story, posted)
	e.Label = path
	for _, v := range jsonvalue.Values(story.Record) {
		if v.Path == path {
			e.input = jsonvalue.Text(v.JSON)
		}
	}
	return e
}

func postedText(posted url.Values, stored json.RawMessage) string {
	if !posted.Has("record") {
		return indented(stored)
	}
	return strings.ReplaceAll(posted.Get("record"), "\r\n", "\n")
}

// check answers each pause in the typing with the editor's marks.
func (s *server) check(w http.ResponseWriter, r *http.Request, f frame) error {
	story, err := s.story(r.Context(), f.Here)
	if err != nil {
		return err
	}
	return s.views.part(w, http.StatusOK, "job", "checked", s.recordEditor(r.Context(), f, story, r.PostForm))
}
