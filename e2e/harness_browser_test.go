package e2e

import (
	"context"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"winnow/internal/testenv"
)

const markup = `<script>window.hacked=1</script><img src=x onerror="window.hacked=1"></textarea><b id=hacked>`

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

// browser is a tab of headless Chromium, used by keyboard.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T, url string) browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Chromium(t)), chromedp.StartTimeout(patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(stopBrowser)
	t.Cleanup(closeTab)
	must(t, chromedp.Do(ctx, chromedp.Navigate(url)))
	return browser{t, ctx}
}

// shows waits until the page has loaded with some text in it, and checks that no markup has come to life.
func (b browser) shows(text string) browser {
	b.t.Helper()
	await(b.t, fmt.Sprintf("the page to show %q", text), func() bool {
		shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState == "complete" ? document.body.innerText : ""`))
		return strings.Contains(shown, text) // an error means that the page is changing
	})
	hacked, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`"hacked" in window`))
	must(b.t, err)
	equal(b.t, "a document's markup has run", hacked, false)
	return b
}

func (b browser) types(keys string, options ...chromedp.KeyOption) browser {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(keys, options...)))
	return b
}

// edits replaces the first value at fault. chromedp types the e even though the page has taken it as a command.
func (b browser) edits(value string) browser { return b.types("e" + kb.Backspace + value) }

func (b browser) saves() browser {
	return b.types(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl))
}
