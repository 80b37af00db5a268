package web

import (
	"net/http"

	"winnow/internal/app"
)

// judge stores a verdict, and an edit as a correction.
func (s *server) judge(w http.ResponseWriter, r *http.Request, f frame) error {
	right, err := app.ParseVerdict(r.PostForm.Get("verdict"))
	if err != nil {
		return err
	}
	e, err := s.readEntry(r, f)
	if err != nil {
		return err
	}
	edited := !sameJSON(e.editor.Text, e.story.Record)
	if e.stale || edited && len(e.editor.Problems) > 0 {
		view, err := s.newAuditView(r.Context(), f, e.story, e.editor.Text)
		if err != nil {
			return err
		}
		return s.showRefused(w, view, e)
	}

	given, saved := app.Verdict{Right: right, By: s.reviewer(r), Seen: r.PostForm.Get("seen")}, ""
	if edited {
		given.Edit, saved = e.editor.Text, e.story.ID
	}
	if err := s.Project.Judge(r.Context(), f.Batch, e.story, given); err != nil {
		return err
	}
	return redirect(w, r, f.Here.Whole().URL("audit", "saved", saved))
}
