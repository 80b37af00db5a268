package web

import (
	"bytes"
	"net/http"
	"regexp"
)

// A browser sends a cookie to every port of its host, and so to any server that another user
// of the machine runs. But it sends it only for addresses under the cookie's path. So a visitor
// who has signed in sees the page under a prefix that others cannot guess, and the cookie is tied
// to that. The prefix alone admits nobody. Views and their links know nothing of it.

// prefixFor differs between tokens, so two pages on one host keep their own cookies.
func prefixFor(token string) string { return "/s/" + derive(token, "prefix")[:24] }

// anyPrefix also matches that of a page which has stopped.
var anyPrefix = regexp.MustCompile(`^/s/[0-9a-f]+`)

// prefixed is a response whose links and redirects get a prefix.
type prefixed struct {
	http.ResponseWriter
	prefix string
}

// underPrefix serves a request as if it had come without the prefix.
func underPrefix(prefix string, next http.Handler) http.Handler {
	return http.StripPrefix(prefix, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(prefixed{w, prefix}, r)
	}))
}

// withoutOldPrefix serves a tab that was opened under another token as it would a stranger.
func withoutOldPrefix(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.StripPrefix("/s/"+r.PathValue("code"), next).ServeHTTP(w, r)
	})
}

// prefixOf is empty unless the request came with the prefix, so no stranger is told it.
func prefixOf(w http.ResponseWriter) string {
	p, _ := w.(prefixed)
	return p.prefix
}

// ownLink matches only a template's own attributes, since html/template escapes the quotes in all data.
var ownLink = regexp.MustCompile(`\s(?:href|src|action|formaction|data-check)$`)

// prefixLinks does not run the expression over the whole page, which is slow for a document of megabytes.
func prefixLinks(html []byte, prefix string) []byte {
	const longestName = 32
	out := make([]byte, 0, len(html))
	for {
		before, after, found := bytes.Cut(html, []byte(`="/`))
		if out = append(out, before...); !found {
			return out
		}
		if out = append(out, `="`...); ownLink.Match(before[max(0, len(before)-longestName):]) {
			out = append(out, prefix...)
		}
		out, html = append(out, '/'), after
	}
}
