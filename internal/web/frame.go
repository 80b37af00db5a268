package web

import (
	"errors"
	"net/http"
	"path"
	"sync"

	"winnow/internal/app"
)

// frame is what every view has around it.
type frame struct {
	Title string
	// Tab is the view to mark in the bar. Without one, the view is of no batch.
	Tab   string
	Here  place
	Batch app.BatchSummary
	// Reviewer is empty for a visitor who has not signed in.
	Reviewer string
	// corrector reads the config once for the request, so that a record is stored under the rules that it was checked against.
	corrector func() (*app.Corrector, error)
}

func (s *server) frame(r *http.Request) frame {
	return frame{Here: placeOf(r.URL), Reviewer: s.reviewer(r)}
}

// ConfigMistake says what is wrong with the config, if anything is.
func (f frame) ConfigMistake() error {
	_, err := f.corrector()
	return err
}

// inBatch finds the batch that a request is about, and reads its form.
func (s *server) inBatch(serve func(http.ResponseWriter, *http.Request, frame) error) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) (err error) {
		f := s.frame(r)
		if err := errors.Join(r.ParseForm(), f.Here.Validate()); err != nil {
			return app.Invalid(err)
		}
		switch f.Batch, err = s.Project.BatchOrQueued(r.Context(), f.Here.Address); {
		case err != nil:
			return untouched{err}
		case f.Batch.ID != 0:
			f.corrector = sync.OnceValues(func() (*app.Corrector, error) { return s.Project.Corrector(f.Batch) })
			return serve(w, r, f)
		case r.Method != http.MethodGet || f.Here.ID != "":
			return app.ErrNotFound
		default:
			f.Title, f.Tab = "Not begun", path.Base(r.URL.Path)
			return s.views.page(w, http.StatusOK, "unbegun", f)
		}
	})
}
