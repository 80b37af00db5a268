package web

import (
	"context"
	"crypto/hmac"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"winnow/internal/app"
)

const (
	sessionCookie = "winnow_session"
	// invitationCookie holds a session with no name, which admits only to the form that asks for one.
	invitationCookie = "winnow_invitation"
	// nameHeader is the name that a script acts under, or that a form's page was shown to. It may be percent-encoded.
	nameHeader = "Winnow-Name"
)

type reviewerKey struct{}

// reviewer is the name under which a visitor's work is stored and leased. No one is admitted without one.
func (s *server) reviewer(r *http.Request) string {
	name, _ := r.Context().Value(reviewerKey{}).(string)
	return name
}

// isToken compares digests, which also hides the token's length.
func (s *server) isToken(given string) bool {
	return s.Token != "" && hmac.Equal([]byte(derive(given, "token")), []byte(derive(s.Token, "token")))
}

// admit lets in those who have a session or the token, and a name.
func (s *server) admit(next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		if r.Method == http.MethodGet && r.URL.Query().Has(tokenParameter) {
			return s.followLink(w, r)
		}
		name, err := s.nameOf(r)
		if err != nil {
			return err
		} else if name == "" {
			return s.askToSignIn(w, r, http.StatusUnauthorized, signInView{Then: ownPage(r.URL.RequestURI())})
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), reviewerKey{}, name)))
		return nil
	})
}

// nameOf is empty for a stranger.
func (s *server) nameOf(r *http.Request) (string, error) {
	header := r.Header.Get(nameHeader)
	if decoded, err := url.PathUnescape(header); err == nil {
		header = decoded
	}
	claimed := cleanName(header)

	// A tab of one person's does not post as another, who has since signed in to the same browser.
	if _, name := s.sessionIn(r, sessionCookie); name != "" && (header == "" || sameName(claimed, name)) {
		return name, nil
	}
	switch bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); {
	case !s.isToken(bearer):
		return "", nil
	case header == "":
		return s.Operator, nil
	case claimed == "":
		return "", app.Invalidf("the header %s needs a name, with a letter or a digit", nameHeader)
	default:
		return s.spelling(claimed), nil
	}
}

// sessionIn tries each cookie of a name, since a server on another port can add one. id is empty if none is live.
func (s *server) sessionIn(r *http.Request, cookie string) (id, name string) {
	for _, c := range r.CookiesNamed(cookie) {
		if name, live := s.sessions.nameOf(c.Value); live {
			return c.Value, name
		}
	}
	return "", ""
}

// spelling gives a name the case in which it is already in use, so that one person has one set of leases.
func (s *server) spelling(name string) string {
	known := append([]string{s.Operator}, s.sessions.names()...)
	if i := slices.IndexFunc(known, func(other string) bool { return sameName(name, other) }); i >= 0 {
		return known[i]
	}
	return name
}
