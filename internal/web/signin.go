package web

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"

	"winnow/internal/display"
)

const (
	sessionCookie  = "winnow_session"
	nameCookie     = "winnow_name"
	tokenParameter = "token"
	longestName    = 100
)

type signInView struct {
	frame
	// Then is the page that was asked for.
	Then, Name string
	Wrong      bool
}

// SignInLink is the address that signs a visitor in to the page at an origin, such as http://127.0.0.1:7468.
func SignInLink(origin, token string) string {
	return origin + "/?" + url.Values{tokenParameter: {token}}.Encode()
}

// derive makes a secret for one purpose, from which neither the token nor another such secret can be had.
func derive(token, purpose string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

// session is what the cookie holds in place of a token. Comparing two tokens
// by their sessions also hides their length.
func session(token string) string { return derive(token, "session") }

func (s *server) admits(given string) bool {
	return s.Token != "" && hmac.Equal([]byte(given), []byte(session(s.Token)))
}

func (s *server) requireToken(next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		here := signInView{Then: ownPage(r.URL.RequestURI())}
		switch query := r.URL.Query(); {
		case query.Has(tokenParameter) && r.Method == http.MethodGet:
			return s.signIn(w, r, query.Get(tokenParameter), here)
		case s.admits(cookieValue(r, sessionCookie)), s.admits(session(bearer)):
			next.ServeHTTP(w, r)
			return nil
		default:
			return s.askForToken(w, here)
		}
	})
}

func (s *server) askForToken(w http.ResponseWriter, view signInView) error {
	view.Title = "Sign in"
	w.Header().Set("WWW-Authenticate", "Bearer")
	return s.views.page(w, http.StatusUnauthorized, "signin", view)
}

func (s *server) signInByForm(w http.ResponseWriter, r *http.Request) error {
	return s.signIn(w, r, r.PostFormValue(tokenParameter), signInView{
		Then: ownPage(r.PostFormValue("then")),
		Name: display.Fit(strings.TrimSpace(r.PostFormValue("name")), longestName),
	})
}

// signIn ends in a redirect, which takes a link's token out of the address bar, and so out of any Referer.
func (s *server) signIn(w http.ResponseWriter, r *http.Request, token string, visit signInView) error {
	if !s.admits(session(strings.TrimSpace(token))) {
		visit.Wrong = true
		return s.askForToken(w, visit)
	}
	prefix := prefixFor(s.Token)
	// An empty name is set too: it comes before a cookie of that name which another port has set for all paths.
	for cookie, value := range map[string]string{sessionCookie: session(s.Token), nameCookie: url.QueryEscape(visit.Name)} {
		http.SetCookie(w, &http.Cookie{
			Name: cookie, Value: value, Path: prefix + "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
			Secure: r.Header.Get("X-Forwarded-Proto") == "https",
		})
	}
	return redirect(prefixed{w, prefix}, r, visit.Then)
}

// ownPage cuts an address down to one that cannot lead to another site, and has no prefix and no token.
func ownPage(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "/"
	}
	query := u.Query()
	query.Del(tokenParameter)
	return (&url.URL{Path: "/" + strings.TrimLeft(anyPrefix.ReplaceAllString(u.Path, ""), "/"), RawQuery: query.Encode()}).String()
}

// reviewer is the name under which a visitor's corrections and verdicts are stored.
func (s *server) reviewer(r *http.Request) string {
	name, _ := url.QueryUnescape(cookieValue(r, nameCookie))
	return cmp.Or(name, s.Reviewer)
}

func cookieValue(r *http.Request, name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}
