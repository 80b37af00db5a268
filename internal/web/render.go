package web

import (
	"bytes"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"winnow/internal/app"
	"winnow/internal/cost"
	"winnow/internal/display"
)

// frame is what every view has around it.
type frame struct {
	Title string
	// Tab is the view to mark in the bar. Without one, the view is of no batch.
	Tab   string
	Here  place
	Batch app.BatchSummary
	// corrector reads the config once for the request, so that a record is stored under the rules that it was checked against.
	corrector func() (*app.Corrector, error)
}

// views holds each page's template by its file's name.
type views map[string]*template.Template

func parseViews() views {
	layout := template.Must(template.New("").Funcs(template.FuncMap{
		"number":   display.Number[int64],
		"count":    display.Count[int64],
		"percent":  display.Percent,
		"share":    share,
		"width":    func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) },
		"dollars":  dollars,
		"ms":       func(ms int64) string { return display.Duration(time.Duration(ms) * time.Millisecond) },
		"words":    func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
		"indented": indented,
		"command":  app.Command,
		"notes":    app.ValueNotes,
		"join":     strings.Join,
		"placeOf":  func(b app.BatchSummary) place { return place{Address: app.AddressOf(b)} },
	}).ParseFS(files, "templates/layout.html", "templates/parts/*.html"))

	names, _ := fs.Glob(files, "templates/*.html") // the pattern is sound
	parsed := views{}
	for _, name := range names {
		parsed[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(files, name))
	}
	return parsed
}

func (v views) page(w http.ResponseWriter, status int, view string, data any) error {
	return v.part(w, status, view, "layout", data)
}

// part sends nothing unless the whole template ran.
func (v views) part(w http.ResponseWriter, status int, view, name string, data any) error {
	var html bytes.Buffer
	if err := v[view].ExecuteTemplate(&html, name, data); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(prefixLinks(html.Bytes(), prefixOf(w))) // the visitor may have left
	return nil
}

func redirect(w http.ResponseWriter, r *http.Request, to string) error {
	http.Redirect(w, r, prefixOf(w)+to, http.StatusSeeOther)
	return nil
}

func share(part, whole int64) float64 { return float64(part) / float64(max(1, whole)) }

// dollars rounds an amount to cents or, below a dollar, to three digits.
func dollars(m cost.Money) string {
	if !m.Valid {
		return m.String()
	}
	magnitude := int32(m.Decimal.NumDigits()) + m.Decimal.Exponent()
	return cost.Dollars(m.Decimal.Round(max(2, 3-magnitude))).String()
}

type errorView struct {
	frame
	Message string
}

// handle turns an error into a page.
func (s *server) handle(serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := serve(w, r)
		if err == nil || r.Context().Err() != nil {
			return
		}
		status := statusOf(err)
		if status == http.StatusInternalServerError {
			s.Log.Error("the review page failed", "path", r.URL.Path, "error", err)
		}
		if isScripted(r) {
			sendJSON(w, status, map[string]string{"title": "This was not saved", "advice": err.Error()})
		} else if s.views.page(w, status, "error", errorView{frame{Title: http.StatusText(status)}, err.Error()}) != nil {
			http.Error(w, err.Error(), status)
		}
	})
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, app.ErrNotFound):
		return http.StatusNotFound
	case errors.As(err, new(*http.MaxBytesError)):
		return http.StatusRequestEntityTooLarge
	case errors.As(err, new(app.InputError)):
		return http.StatusBadRequest
	default:
		return http.StatusInternalServerError
	}
}

// inBatch finds the batch that a request is about, and reads its form.
func (s *server) inBatch(serve func(http.ResponseWriter, *http.Request, frame) error) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		here := placeOf(r.URL)
		if err := errors.Join(r.ParseForm(), here.Validate()); err != nil {
			return app.Invalid(err)
		}
		batch, err := s.Project.Batch(r.Context(), here.Address)
		if err != nil {
			return err
		}
		corrector := sync.OnceValues(func() (*app.Corrector, error) { return s.Project.Corrector(batch) })
		return serve(w, r, frame{Here: here, Batch: batch, corrector: corrector})
	})
}
