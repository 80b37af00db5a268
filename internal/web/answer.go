package web

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"winnow/internal/app"
	"winnow/internal/extract"
)

// answer stores an answer, lets the job go on, and shows the next that waits.
func (s *server) answer(w http.ResponseWriter, r *http.Request, f frame) error {
	view, err := s.newWaitingView(r, f)
	if err != nil {
		return err
	}
	q := view.Question
	if q == nil || f.Here.ID == "" || strconv.Itoa(q.N) != r.PostForm.Get("n") {
		return app.Invalidf("nothing was saved: the document has been answered meanwhile")
	}
	q.Subject, q.Words = strings.ReplaceAll(r.PostForm.Get("subject"), "\r\n", "\n"), r.PostForm.Get("words")
	answer := app.Answer{Result: extract.Result(r.PostForm.Get("answer")), Text: q.Words, By: s.reviewer(r)}
	if answer.Result == extract.Approved && q.Takes(extract.Edited) && !sameJSON(q.Subject, json.RawMessage(q.Input)) {
		answer.Result, answer.Text = extract.Edited, q.Subject
	}

	_, err = s.Project.Answer(r.Context(), f.Batch, []app.Question{q.Question}, answer)
	if errors.As(err, new(app.InputError)) {
		view.Notice = "Nothing was saved: " + err.Error()
		return s.views.page(w, http.StatusUnprocessableEntity, "job", view)
	} else if err != nil {
		return err
	}
	s.background.Continue(f.Here.Address)
	return redirect(w, r, f.Here.Whole().URL("waiting", "saved", f.Here.ID))
}
