package web

import (
	"bytes"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"winnow/internal/app"
	"winnow/internal/cost"
	"winnow/internal/display"
)

// views holds each page's template by its file's name.
type views map[string]*template.Template

func parseViews() views {
	layout := template.Must(template.New("").Funcs(template.FuncMap{
		"number":  display.Number[int64],
		"count":   display.Count[int64],
		"percent": display.Percent,
		"share":   share,
		"width":   func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) },
		"dollars": dollars,
		"ms":      func(ms int64) string { return display.Duration(time.Duration(ms) * time.Millisecond) },
		"words":   func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
		"command": app.Command,
		"join":    strings.Join,
		"placeOf": func(b app.BatchSummary) place { return place{Address: app.AddressOf(b)} },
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
