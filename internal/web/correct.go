package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"winnow/internal/app"
	"winnow/internal/extract"
	"winnow/internal/task"
)

// version is the one that a record for the story must pass. While the config is broken, it is the job's own.
func (f frame) version(ctx context.Context, story *app.Story) (*task.Version, error) {
	corrector, _ := f.corrector() // it returns the error again when it is asked to store a record
	return corrector.VersionFor(ctx, story.Version)
}

// save stores a correction and goes on to the next job.
func (s *server) save(w http.ResponseWriter, r *http.Request, f frame) error {
	ctx, posted := r.Context(), r.PostForm
	story, err := s.story(ctx, f.Here)
	if err != nil {
		return err
	}
	e := s.recordEditor(ctx, f, story, posted)
	if len(e.Problems) > 0 && isStale(posted, story) {
		return s.showChangedRecord(w, r, f, posted)
	} else if len(e.Problems) > 0 {
		return s.showProblems(w, s.newJobView(ctx, f, story, e), hasProblems)
	}
	corrector, err := f.corrector()
	if err != nil {
		return err
	}
	changed, err := corrector.Correct(ctx, app.Correction{ID: story.ID, Record: e.Text, By: s.reviewer(r), Seen: seenIn(posted)})
	if errors.Is(err, app.ErrChanged) || errors.As(err, new(app.InputError)) { // the latter if it was checked against a newer revision
		return s.showChangedRecord(w, r, f, posted)
	} else if err != nil {
		return err
	}
	var saved string
	if changed {
		saved = story.ID
	}
	switch f.Here.From {
	case valuesTab, auditTab, waitingTab:
		return redirect(w, r, f.Here.InQueue(app.Queue(f.Here.Queue)).URL(f.Here.From, "saved", saved))
	}
	to, err := s.nextURL(r, f, saved)
	if err != nil {
		return err
	}
	return redirect(w, r, to)
}

// showChangedRecord answers a correction or a verdict on a job that has changed. It offers what can be
// done with the job now. edits are the posted fields, or nil if the visitor had not edited the record.
func (s *server) showChangedRecord(w http.ResponseWriter, r *http.Request, f frame, edits url.Values) error {
	ctx := r.Context()
	story, err := s.story(ctx, f.Here)
	if err != nil {
		return err
	}
	e, mine := s.recordEditor(ctx, f, story, edits), ""
	if edits != nil {
		mine = e.Text
	}
	var view jobView
	switch isJudging := r.URL.Path == "/"+auditTab; {
	case story.Status == extract.Waiting:
		view, err = s.newCurrentQuestionView(ctx, f, story)
	case isJudging && story.Status == extract.Succeeded && story.CorrectedBy == "":
		view, err = s.newAuditView(ctx, f, story, e)
	case isJudging:
		f.Here.From = auditTab
		fallthrough
	default:
		view = s.newJobView(ctx, f, story, e)
	}
	if err != nil {
		return err
	}
	return s.showConflict(w, view, r.PostForm, mine)
}
