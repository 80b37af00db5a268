package web

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const testToken = "a-token-that-is-long-enough"

func TestWhoIsLetInAndUnderWhichName(t *testing.T) {
	s := &server{Options: Options{Token: testToken, Operator: "operator"}, views: parseViews(), sessions: newSessions(t.TempDir(), testToken)}
	page := guard(s.admit(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, s.reviewer(r)) })))

	lapsed, ended := s.sessions.begin("Ada"), s.sessions.begin("Ada")
	if err := os.Chtimes(s.sessions.file(lapsed), time.Time{}, time.Now().Add(-sessionLifetime)); err != nil {
		t.Fatal(err)
	}
	if err := s.sessions.end(ended); err != nil {
		t.Fatal(err)
	}
	with := func(id string) string { return sessionCookie + "=" + id }
	ada, bearer := with(s.sessions.begin("Ada")), "Bearer "+testToken
	ofAnotherToken := newSessions(s.sessions.folder, "another-token-as-long").begin("Eve")

	for name, c := range map[string]struct {
		method, target string
		header         http.Header
		want           int
		reviewer       string
	}{
		"a stranger":               {"GET", "/", nil, http.StatusUnauthorized, ""},
		"a wrong link":             {"GET", "/?token=other", nil, http.StatusUnauthorized, ""},
		"the link":                 {"GET", "/?token=" + testToken, nil, http.StatusSeeOther, ""},
		"the token as a bearer":    {"GET", "/", http.Header{"Authorization": {bearer}}, http.StatusOK, "operator"},
		"a script with a name":     {"GET", "/", http.Header{"Authorization": {bearer}, nameHeader: {"Zo%C3%AB"}}, http.StatusOK, "Zoë"},
		"a name in another case":   {"GET", "/", http.Header{"Authorization": {bearer}, nameHeader: {"ADA"}}, http.StatusOK, "Ada"},
		"another token's name":     {"GET", "/", http.Header{"Authorization": {bearer}, nameHeader: {"EVE"}}, http.StatusOK, "EVE"},
		"a name alone":             {"GET", "/", http.Header{nameHeader: {"Ada"}}, http.StatusUnauthorized, ""},
		"the token as a cookie":    {"GET", "/", http.Header{"Cookie": {with(testToken)}}, http.StatusUnauthorized, ""},
		"a session":                {"POST", "/job", http.Header{"Cookie": {ada}}, http.StatusOK, "Ada"},
		"another port's cookie":    {"POST", "/job", http.Header{"Cookie": {with("../x") + "; " + ada}}, http.StatusOK, "Ada"},
		"another person's tab":     {"POST", "/job", http.Header{"Cookie": {ada}, nameHeader: {"Bob"}}, http.StatusUnauthorized, ""},
		"a session with no name":   {"GET", "/", http.Header{"Cookie": {with(s.sessions.begin(""))}}, http.StatusUnauthorized, ""},
		"a session that lapsed":    {"GET", "/", http.Header{"Cookie": {with(lapsed)}}, http.StatusUnauthorized, ""},
		"a session that was ended": {"GET", "/", http.Header{"Cookie": {with(ended)}}, http.StatusUnauthorized, ""},
		"another token's session":  {"GET", "/", http.Header{"Cookie": {with(ofAnotherToken)}}, http.StatusUnauthorized, ""},
		"another site's post":      {"POST", "/job", http.Header{"Cookie": {ada}, "Sec-Fetch-Site": {"cross-site"}}, http.StatusForbidden, ""},
	} {
		request, response := httptest.NewRequest(c.method, c.target, nil), httptest.NewRecorder()
		request.Header = c.header
		if page.ServeHTTP(response, request); response.Code != c.want {
			t.Errorf("%s: got %d, want %d", name, response.Code, c.want)
		} else if c.want == http.StatusOK && response.Body.String() != c.reviewer {
			t.Errorf("%s: acts as %q, want %q", name, response.Body, c.reviewer)
		}
	}
}

func TestSessionsNeedNoFolderThatCanBeWritten(t *testing.T) {
	for _, folder := range []string{"", filepath.Join(os.DevNull, "sessions")} {
		s := newSessions(folder, testToken)
		ada, bob := s.begin("Ada"), s.begin("Bob")
		if err := s.end(bob); err != nil {
			t.Fatal(err)
		}
		s.unfiled.Add("lapsed", session{"Eve", time.Now().Add(-sessionLifetime)})
		wantText(t, strings.Join(s.names(), " "), "Ada")
		for id, want := range map[string]bool{ada: true, bob: false, "lapsed": false, "": false} {
			if name, live := s.nameOf(id); live != want {
				t.Errorf("folder %q: the session of %q is live: %t", folder, name, live)
			}
		}
	}
}

func TestASessionsFileIsTheUsersAlone(t *testing.T) {
	s := newSessions(filepath.Join(t.TempDir(), "sessions"), testToken)
	for _, name := range []string{s.file(s.begin("Ada")), s.folder} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: got %v and %v", name, info, err)
		}
	}
}

func TestNamesAreCleaned(t *testing.T) {
	for typed, want := range map[string]string{
		"  Ada \t\n Byron\u00a0":  "Ada Byron",
		"A\x00d\u202ea\u200b\xff": "Ada",
		"Zoe\u0308":               "Zoë",
		"van der Berg":            "van der Berg",
		"علی\u200cرضا":            "علی\u200cرضا",
		" \u200b\u3164-":          "",
		strings.Repeat("é", 200):  strings.Repeat("é", longestName),
	} {
		wantText(t, cleanName(typed), want)
	}
}

func TestSigningInLeadsOnlyToOurOwnPages(t *testing.T) {
	for address, want := range map[string]string{
		"/job?id=a&token=secret":    "/job?id=a",
		"/s/0123abc/rejects":        "/rejects",
		"https://other.example/job": "/job",
		"///other.example":          "/other.example",
		"%":                         "/",
	} {
		wantText(t, ownPage(address), want)
	}
}
