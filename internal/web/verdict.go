package web

import (
	"errors"
	"net/http"

	"winnow/internal/app"
)

const auditTab = "audit"

// judge stores a verdict, and an edit as a correction.
func (s *server) judge(w http.ResponseWriter, r *http.Request, f frame) (err error) {
	ctx, posted := r.Context(), r.PostForm
	verdict := app.Verdict{By: s.reviewer(r), Seen: seenIn(posted)}
	isCorrection := posted.Get("verdict") == "corrected"
	if !isCorrection {
		if verdict.Right, err = app.ParseVerdict(posted.Get("verdict")); err != nil {
			return err
		}
	}
	story, err := s.story(ctx, f.Here)
	if err != nil {
		return err
	}
	e, stale := s.recordEditor(ctx, f, story, posted), isStale(posted, story)
	isEdited := e.Changed
	if !story.HasRecordOf(verdict.Seen) { // the editor compares with a record that she never saw, so only her button tells
		isEdited = isCorrection
	}

	var saved string
	switch hasFault := isEdited && len(e.Problems) > 0; {
	case hasFault && stale:
		err = app.ErrChanged
	case hasFault:
		view, err := s.newAuditView(ctx, f, story, e)
		if err != nil {
			return err
		}
		return s.showProblems(w, view, hasProblems)
	default:
		if isEdited {
			verdict.Edit, saved = e.Text, story.ID
		}
		corrector, _ := f.corrector() // a broken config stops an edit, but not a verdict
		err = corrector.Judge(ctx, story, verdict)
	}
	switch {
	case errors.Is(err, app.ErrChanged) && isEdited:
		return s.showChangedRecord(w, r, f, posted)
	case errors.Is(err, app.ErrChanged):
		return s.showChangedRecord(w, r, f, nil)
	case err != nil:
		return err
	default:
		return redirect(w, r, f.Here.Whole().URL(auditTab, "saved", saved))
	}
}
