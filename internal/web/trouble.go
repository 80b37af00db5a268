package web

import (
	"errors"
	"net/http"
	"path"

	"winnow/internal/app"
	"winnow/internal/texts"
)

// trouble is an error in plain words. A page shows it, or submit.js does beside the form that failed.
type trouble struct {
	Title  string `json:"title"`
	Advice string `json:"advice,omitempty"`
	// Detail is for whoever runs Winnow.
	Detail string `json:"detail,omitempty"`
	// Unsaved says that a post has certainly changed nothing.
	Unsaved bool `json:"unsaved"`
	// Passes says that the same request can succeed later.
	Passes bool `json:"passes"`
	status int
}

var errNoSuchPage = errors.New("there is no such page")

// untouched marks an error that came before anything could be written.
type untouched struct{ error }

func (e untouched) Unwrap() error { return e.error }

func (s *server) troubleOf(err error) trouble {
	message := s.Project.Redact(err.Error())
	t := trouble{Unsaved: true}
	switch {
	case errors.Is(err, errNoSuchPage):
		t.status, t.Title, t.Advice = http.StatusNotFound, "There is no such page", "The link may be incomplete."
	case errors.Is(err, app.ErrNotFound):
		t.status, t.Title, t.Detail = http.StatusNotFound, "This could not be found", message
		t.Advice = "The batch or the document is not here. It may have been removed, or the link may be incomplete."
	case errors.Is(err, app.ErrChanged):
		t.status, t.Title, t.Detail = http.StatusConflict, "This has changed since you opened it", message
		t.Advice = "Reload the page to see it as it is now."
	case errors.As(err, new(*http.MaxBytesError)):
		t.status, t.Title, t.Advice = http.StatusRequestEntityTooLarge, "This is too long", "Shorten the text, and try again."
	case errors.As(err, new(app.ConfigError)):
		t.status, t.Title, t.Detail, t.Passes = http.StatusServiceUnavailable, "The project's settings have a mistake", message, true
		t.Advice = "Ask whoever runs Winnow to fix them, and then try again."
	case errors.As(err, new(app.InputError)):
		t.status, t.Title, t.Advice = http.StatusBadRequest, "This cannot be done", texts.Capitalise(message)
	case app.IsOutage(err):
		t.status, t.Title, t.Detail, t.Passes = http.StatusServiceUnavailable, "The database is not answering", message, true
		t.Advice, t.Unsaved = "Try again in a moment. If it lasts, tell whoever runs Winnow.", errors.As(err, new(untouched))
	default:
		t.status, t.Title, t.Detail, t.Passes = http.StatusInternalServerError, "Something went wrong in Winnow", message, true
		t.Advice, t.Unsaved = "Try again. If it happens again, tell whoever runs Winnow.", errors.As(err, new(untouched))
	}
	return t
}

type errorView struct {
	frame
	Trouble trouble
	// Posted says that a form was sent without the script.
	Posted bool
}

// handle turns an error into a page, or into an answer for submit.js.
func (s *server) handle(serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := serve(w, r)
		if err == nil || r.Context().Err() != nil {
			return
		}
		t := s.troubleOf(err)
		if t.status >= http.StatusInternalServerError && !errors.As(err, new(app.ConfigError)) {
			s.Log.Error("the review page failed", "path", r.URL.Path, "error", err)
		}
		if isScripted(r) {
			sendJSON(w, t.status, t)
			return
		}
		view := errorView{frame: s.frame(r), Trouble: t, Posted: r.Method == http.MethodPost}
		view.Title = t.Title
		if view.Reviewer != "" && view.Here.Validate() == nil && !errors.Is(err, app.ErrNoBatch) {
			view.Tab = path.Base(r.URL.Path)
		}
		if s.views.page(w, t.status, "error", view) != nil {
			http.Error(w, t.Title, t.status)
		}
	})
}
