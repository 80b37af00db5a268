package e2e

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// startReview returns the page's process, and the link that it prints.
func (p *project) startReview() (*process, *url.URL) {
	page := p.winnow("review", "--listen", "0", "--by", "reviewer").awaitSaying("The review page is up")
	await(p.t, "the page's address", func() bool { return strings.HasSuffix(page.stdout.String(), "\n") })
	link, err := url.Parse(strings.TrimSpace(page.stdout.String()))
	must(p.t, err)
	return page, link
}

// review returns an address at which the page needs no signing in: that of a proxy which adds the printed token.
func (p *project) review() string {
	_, link := p.startReview()
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = link.Scheme, link.Host
			if token := link.Query().Get("token"); token != "" {
				r.Out.Header.Set("Authorization", "Bearer "+token)
			}
		},
	})
	p.t.Cleanup(proxy.Close)
	return proxy.URL
}

// desk is a running review page, which people open under their names: in a browser, or over plain HTTP.
type desk struct {
	t             *testing.T
	process       *process
	origin, token string
}

func (p *project) desk() *desk {
	process, link := p.startReview()
	d := &desk{t: p.t, process: process, origin: "http://" + link.Host, token: link.Query().Get("token")}
	for _, variable := range p.env {
		if token, ok := strings.CutPrefix(variable, "WINNOW_REVIEW_TOKEN="); ok {
			d.token = token
		}
	}
	return d
}

// colleague is a visitor who has signed in. Her methods take a view, such as /job?task=laptops&batch=default&id=d1.
type colleague struct {
	visitor
	// site is the origin with the prefix.
	site string
}

func (d *desk) colleague(name string) colleague {
	d.t.Helper()
	v := newVisitor(d.t)
	landed := v.asks("POST", d.origin+"/signin", url.Values{"token": {d.token}, "name": {name}, "then": {"/batches"}})
	equal(d.t, "the status after signing in", landed.status, http.StatusOK)
	return colleague{v, d.origin + path.Dir(landed.url.Path)}
}

func (c colleague) gets(view string) visited {
	c.t.Helper()
	return c.opens(c.site + view)
}

func (c colleague) posts(view string, form url.Values) {
	c.t.Helper()
	c.asks("POST", c.site+view, form)
}

// submits posts a page's form with its hidden fields, and with others given as names and values in turn.
func (c colleague) submits(page visited, selector string, fields ...string) visited {
	c.t.Helper()
	document, err := html.Parse(strings.NewReader(page.page))
	must(c.t, err)
	form := cascadia.Query(document, cascadia.MustCompile(selector))
	if form == nil {
		c.t.Fatalf("the page has no %s:\n%.3000s", selector, page.page)
	}
	attribute := func(n *html.Node, name string) string {
		for _, a := range n.Attr {
			if a.Key == name {
				return a.Val
			}
		}
		return ""
	}
	values := url.Values{}
	for _, input := range cascadia.QueryAll(form, cascadia.MustCompile("input[type=hidden]")) {
		values.Add(attribute(input, "name"), attribute(input, "value"))
	}
	for i := 0; i < len(fields); i += 2 {
		values.Set(fields[i], fields[i+1])
	}
	action, err := page.url.Parse(attribute(form, "action"))
	must(c.t, err)
	return c.asks("POST", action.String(), values)
}

// visitor keeps cookies as a browser does: by host and path, whatever the port.
type visitor struct {
	t      *testing.T
	client *http.Client
}

func newVisitor(t *testing.T) visitor {
	jar, err := cookiejar.New(nil)
	must(t, err)
	return visitor{t, &http.Client{Jar: jar}}
}

// visited is where a request ended, after any redirects.
type visited struct {
	status int
	url    *url.URL
	page   string
}

// asks takes headers as names and values in turn.
func (v visitor) asks(method, address string, form url.Values, headers ...string) visited {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, address, strings.NewReader(form.Encode()))
	must(v.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := v.client.Do(request)
	must(v.t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(v.t, err)
	return visited{response.StatusCode, response.Request.URL, string(page)}
}

func (v visitor) opens(address string, headers ...string) visited {
	v.t.Helper()
	return v.asks("GET", address, nil, headers...)
}
