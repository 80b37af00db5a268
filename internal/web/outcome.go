package web

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// A handler answers a post as for a browser without scripts: with a redirect, or with a page that
// keeps what was typed. This file turns either into an address that shows the outcome once, so that
// no post is in the browser's history, and a reload or Back shows things as they are by then.

const (
	// pageHeader marks a post from submit.js, and holds the address of the form's page.
	pageHeader = "Winnow-Page"
	// onceParameter names an outcome.
	onceParameter = "once"
	// savedParameter, in a post's redirect, names the document that was saved.
	savedParameter = "saved"
	// outcomesKept is ample, since each is fetched at once.
	outcomesKept = 64
)

// outcome is what a post leaves for the next page.
type outcome struct {
	reviewer string
	saved    string
	// page is shown in place of the one at the address.
	page *recording
}

// recording is a response that has not been sent.
type recording struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (r *recording) Header() http.Header         { return r.header }
func (r *recording) WriteHeader(status int)      { r.status = status }
func (r *recording) Write(p []byte) (int, error) { return r.body.Write(p) }

func (r *recording) sendTo(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
	_, _ = r.body.WriteTo(w) // the visitor may have left
}

// postReply tells submit.js where to go. Taken is false if the form is to be shown again.
type postReply struct {
	To    string `json:"to"`
	Taken bool   `json:"taken"`
}

func isScripted(r *http.Request) bool { return r.Header.Get(pageHeader) != "" }

func sendJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the visitor may have left
}

// goOn answers a post that was taken. to has its prefix already.
func goOn(w http.ResponseWriter, r *http.Request, to string) {
	if isScripted(r) {
		sendJSON(w, http.StatusOK, postReply{To: to, Taken: true})
	} else {
		http.Redirect(w, r, to, http.StatusSeeOther)
	}
}

func (s *server) withOutcomes(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			s.keepOutcome(w, r, next)
			s.Project.AnnounceSoon()
			return
		}
		left := s.takeOutcome(r)
		if left.page != nil {
			left.page.sendTo(w)
			return
		}
		r = r.Clone(r.Context())
		r.URL = withParameter(r.URL, savedParameter, left.saved)
		if left.saved != "" { // this page may only lead on to another
			s.keepOutcome(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func (s *server) keepOutcome(w http.ResponseWriter, r *http.Request, next http.Handler) {
	answer := &recording{header: http.Header{}, status: http.StatusOK}
	next.ServeHTTP(prefixed{answer, prefixOf(w)}, r)

	to, err := url.Parse(answer.header.Get("Location"))
	switch {
	case answer.status == http.StatusSeeOther && err == nil:
		if saved := to.Query().Get(savedParameter); saved != "" {
			to = s.leave(withParameter(to, savedParameter, ""), outcome{reviewer: s.reviewer(r), saved: saved})
		}
		goOn(w, r, to.String())
	case isScripted(r) && strings.HasPrefix(answer.header.Get("Content-Type"), "text/html"):
		from, _ := url.Parse(prefixOf(w) + ownPage(r.Header.Get(pageHeader))) // ownPage has parsed it
		sendJSON(w, http.StatusOK, postReply{To: s.leave(from, outcome{reviewer: s.reviewer(r), page: answer}).String()})
	default:
		answer.sendTo(w)
	}
}

// leave returns an address that shows an outcome.
func (s *server) leave(at *url.URL, o outcome) *url.URL {
	id := rand.Text()
	s.outcomes.Add(id, o)
	return withParameter(at, onceParameter, id)
}

func (s *server) takeOutcome(r *http.Request) outcome {
	id := r.URL.Query().Get(onceParameter)
	if o, ok := s.outcomes.Peek(id); ok && o.reviewer == s.reviewer(r) && s.outcomes.Remove(id) {
		return o
	}
	return outcome{}
}

// withParameter sets a parameter in a copy of an address, or removes it if the value is empty.
func withParameter(address *url.URL, name, value string) *url.URL {
	u, query := *address, address.Query()
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	u.RawQuery = query.Encode()
	return &u
}
