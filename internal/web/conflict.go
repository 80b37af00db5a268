package web

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/app"
)

// conflict tells a visitor what has happened to a job while she had it open. It decides nothing: the stamp has done that.
type conflict struct {
	Resubmitted bool
	// Steps are what people have done since.
	Steps []historyStep
	// Mine sets what the job has now, as Before, against what she sent.
	Mine differences
	// Unsent is her text, where neither the form nor Mine can hold it.
	Unsent string
}

// LastStepAt comes back with the form, and tells which steps of the history the visitor has not seen.
func (v jobView) LastStepAt() int64 {
	if len(v.History) == 0 {
		return 0
	}
	return v.History[len(v.History)-1].At.UnixMicro()
}

// isStale reports whether a form was drawn for another state of a job.
func isStale(posted url.Values, story *app.Story) bool { return posted.Get("seen") != story.Stamp }

// seenIn is the stamp that a form gives. One that gives none matches no job.
func seenIn(posted url.Values) string {
	if seen := posted.Get("seen"); seen != "" && seen != app.AnyStamp {
		return seen
	}
	return "none"
}

// showConflict shows a job as it is now. mine is the record or the arguments that the visitor sent, if she had edited them.
func (s *server) showConflict(w http.ResponseWriter, view jobView, posted url.Values, mine string) error {
	known, _ := strconv.ParseInt(posted.Get("seen.step"), 10, 64)
	revision, err := strconv.Atoi(posted.Get("seen.revision"))
	c := &conflict{
		Resubmitted: err == nil && revision != view.Story.Revision,
		Steps:       slices.DeleteFunc(slices.Clone(view.History), func(step historyStep) bool { return step.At.UnixMicro() <= known }),
	}
	now := view.Story.Record
	if view.Question != nil && view.Question.HasSubject() {
		now = json.RawMessage(view.Question.Input)
	} else if now == nil {
		now = view.Story.Candidate
	}
	if jsontext.Value(mine).IsValid() {
		c.Mine = differencesOf(view.schema, now, json.RawMessage(mine))
	}
	if isInForm := view.Question == nil && view.Answered == nil; !isInForm && (c.Mine.More > 0 || !jsontext.Value(mine).IsValid()) {
		c.Unsent = mine
	}
	view.Conflict = c
	return s.views.page(w, http.StatusConflict, "job", view)
}

// showProblems shows a form that was not taken, with all that was typed.
func (s *server) showProblems(w http.ResponseWriter, view jobView, notice string) error {
	view.Notice = "Nothing was saved: " + notice
	return s.views.page(w, http.StatusUnprocessableEntity, "job", view)
}

const hasProblems = "some fields still have problems. They are marked below."
