package web

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestWhoIsLetIn(t *testing.T) {
	const token = "a-token-that-is-long-enough"
	s := &server{Options: Options{Token: token}, views: parseViews()}
	page := guard(s.requireToken(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
	cookie := sessionCookie + "=" + session(token)
	for name, c := range map[string]struct {
		method, target string
		header         http.Header
		want           int
	}{
		"a stranger":            {"GET", "/", nil, http.StatusUnauthorized},
		"a wrong link":          {"GET", "/?token=other", nil, http.StatusUnauthorized},
		"the link":              {"GET", "/?token=" + token, nil, http.StatusSeeOther},
		"the token as a bearer": {"GET", "/", http.Header{"Authorization": {"Bearer " + token}}, http.StatusOK},
		"the token as a cookie": {"GET", "/", http.Header{"Cookie": {sessionCookie + "=" + token}}, http.StatusUnauthorized},
		"a session":             {"POST", "/job", http.Header{"Cookie": {cookie}}, http.StatusOK},
		"another site's post":   {"POST", "/job", http.Header{"Cookie": {cookie}, "Sec-Fetch-Site": {"cross-site"}}, http.StatusForbidden},
	} {
		request, response := httptest.NewRequest(c.method, c.target, nil), httptest.NewRecorder()
		request.Header = c.header
		if page.ServeHTTP(response, request); response.Code != c.want {
			t.Errorf("%s: got %d, want %d", name, response.Code, c.want)
		}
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
