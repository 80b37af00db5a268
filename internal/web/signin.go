package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	tokenParameter = "token"
	wrongToken     = "That is not the link or the token. If Winnow was started again, ask for its new link."
	// giveBackWithin keeps a database that is down from holding up a sign-out.
	giveBackWithin = 5 * time.Second
)

type signInView struct {
	frame
	// Then is the page that was asked for.
	Then, Name string
	// Invited says that the visitor has come by the link, and has only her name to give.
	Invited bool
	Problem string
}

// SignInLink is the address that admits a visitor to the page at an origin, such as http://127.0.0.1:7468.
func SignInLink(origin, token string) string {
	return origin + "/?" + url.Values{tokenParameter: {token}}.Encode()
}

// tokenIn takes a token, or a link that has one.
func tokenIn(typed string) string {
	typed = strings.TrimSpace(typed)
	if link, err := url.Parse(typed); err == nil && link.Host != "" {
		return cmp.Or(link.Query().Get(tokenParameter), typed)
	}
	return typed
}

// followLink ends in a redirect, which takes the token out of the address bar, and so out of any Referer.
func (s *server) followLink(w http.ResponseWriter, r *http.Request) error {
	then := ownPage(r.URL.RequestURI())
	if !s.isToken(r.URL.Query().Get(tokenParameter)) {
		return s.askToSignIn(w, r, http.StatusUnauthorized, signInView{Then: then, Problem: wrongToken})
	}
	id := s.sessions.begin("")
	s.firstInvitation.CompareAndSwap(nil, &id)
	s.setCookie(w, r, invitationCookie, id)
	return redirect(prefixed{w, prefixFor(s.Token)}, r, then)
}

func (s *server) askToSignIn(w http.ResponseWriter, r *http.Request, status int, view signInView) error {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if isScripted(r) {
		sendJSON(w, status, trouble{Title: "You are signed out", Advice: view.Problem, Unsaved: true})
		return nil
	}
	invitation, _ := s.sessionIn(r, invitationCookie)
	view.Title, view.Invited = "Sign in", invitation != ""
	// Only the first to follow the link is offered the operator's name. Those to whom it is passed on give their own.
	if first := s.firstInvitation.Load(); first != nil && *first == invitation && view.Problem == "" {
		view.Name = s.Operator
	}
	return s.views.page(w, status, "signin", view)
}

func (s *server) signIn(w http.ResponseWriter, r *http.Request) error {
	view := signInView{Then: ownPage(r.PostFormValue("then")), Name: cleanName(r.PostFormValue("name"))}
	if invitation, _ := s.sessionIn(r, invitationCookie); invitation == "" && !s.isToken(tokenIn(r.PostFormValue(tokenParameter))) {
		view.Problem = wrongToken
		return s.askToSignIn(w, r, http.StatusUnauthorized, view)
	}
	if view.Name == "" {
		view.Problem = "Give your name, so that your colleagues can see who did what."
		return s.askToSignIn(w, r, http.StatusUnprocessableEntity, view)
	}
	if err := s.endSessions(w, r); err != nil {
		return err
	}
	s.setCookie(w, r, sessionCookie, s.sessions.begin(s.spelling(view.Name)))
	goOn(w, r, prefixFor(s.Token)+view.Then)
	return nil
}

// signOut also succeeds for a session that has lapsed.
func (s *server) signOut(w http.ResponseWriter, r *http.Request) error {
	_, name := s.sessionIn(r, sessionCookie)
	if err := s.endSessions(w, r); err != nil {
		return err
	}
	if name != "" {
		ctx, cancel := context.WithTimeout(r.Context(), giveBackWithin)
		defer cancel()
		if err := s.Project.EndLeases(ctx, name); err != nil {
			s.Log.Warn("the leases of a reviewer who has signed out are left to lapse", "error", err)
		}
	}
	goOn(w, r, "/")
	return nil
}

// endSessions ends the session and the invitation that a request carries.
func (s *server) endSessions(w http.ResponseWriter, r *http.Request) (err error) {
	for _, cookie := range []string{sessionCookie, invitationCookie} {
		if id, _ := s.sessionIn(r, cookie); id != "" {
			err = errors.Join(err, s.sessions.end(id))
			s.setCookie(w, r, cookie, "")
		}
	}
	return err
}

// setCookie removes the cookie if the id is empty.
func (s *server) setCookie(w http.ResponseWriter, r *http.Request, name, id string) {
	cookie := &http.Cookie{
		Name: name, Value: id, Path: prefixFor(s.Token) + "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.Header.Get("X-Forwarded-Proto") == "https",
	}
	if id == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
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
