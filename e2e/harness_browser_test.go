package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"winnow/internal/testenv"
)

const markup = `<script>window.hacked=1</script><img src=x onerror="window.hacked=1"></textarea><b id=hacked>`

// browser is a tab of headless Chromium. Its methods take CSS selectors, and wait for what they need.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// chromium is started by the first test that needs it, and shared by all.
var chromium struct {
	sync.Once
	ctx  context.Context
	stop func()
	err  error
}

// withChromium runs the tests, and then stops their Chromium.
type withChromium struct{ *testing.M }

func (m withChromium) Run() int {
	code := m.M.Run()
	if chromium.stop != nil {
		chromium.stop()
	}
	return code
}

// newBrowser opens an address with cookies and storage of its own.
func newBrowser(t *testing.T, url string) browser {
	t.Helper()
	program := testenv.Chromium(t)
	chromium.Do(func() {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.StartTimeout(patience),
			chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.WindowSize(1280, 900))
		if os.Geteuid() == 0 {
			options = append(options, chromedp.NoSandbox)
		}
		ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, closeTab := chromedp.NewContext(ctx)
		chromium.ctx, chromium.stop = ctx, func() { closeTab(); stopBrowser() }
		chromium.err = chromedp.Do(ctx, chromedp.Navigate("about:blank"))
	})
	must(t, chromium.err)
	return browser{t, chromium.ctx}.newTab(url, chromedp.WithNewBrowserContext())
}

// browser signs a person in, and leaves her at the first page.
func (d *desk) browser(name string) browser {
	d.t.Helper()
	return newBrowser(d.t, d.origin).fills("main [name=token]", d.token).fills("main [name=name]", name).types(kb.Enter).
		awaits(`location.pathname.startsWith("/s/")`)
}

// newTab opens another tab of the same person's.
func (b browser) newTab(url string, options ...chromedp.ContextOption) browser {
	b.t.Helper()
	ctx, closeTab := chromedp.NewContext(b.ctx, append(options, chromedp.WithNewWindow(true))...)
	b.t.Cleanup(closeTab)
	tab := browser{b.t, ctx}.do(chromedp.Navigate(url))
	_, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	must(b.t, err)
	return tab
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) browser {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
	return b
}

// reads returns the value of a JavaScript expression, as text.
func (b browser) reads(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	must(b.t, err)
	return value
}

// awaits waits until a page has loaded in which a JavaScript expression is true.
func (b browser) awaits(expression string) browser {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		// An error means that the page is changing.
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && !!(`+expression+`)`)); holds {
			return b
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s at %s, which shows:\n%.3000s", expression, b.reads("location"), b.reads("document.body.innerText"))
		}
	}
}

func quoted(text string) string {
	literal, _ := json.Marshal(text) // any string can be encoded
	return string(literal)
}

// opens goes to a view, such as /job?task=laptops&batch=default&id=d1.
func (b browser) opens(view string) browser {
	b.t.Helper()
	return b.do(chromedp.Navigate(b.reads(`location.origin + (location.pathname.match(/^\/s\/\w+/) ?? "")`) + view))
}

func (b browser) reloads() browser {
	b.t.Helper()
	return b.do(chromedp.Reload())
}

// shows waits until the page has some text in it, and checks that no markup has come to life.
func (b browser) shows(text string) browser {
	b.t.Helper()
	// A toast may have faded by the time that a slow machine looks.
	b.awaits(fmt.Sprintf(`(document.body.innerText + document.querySelector(".toast")?.textContent).includes(%s)`, quoted(text)))
	equal(b.t, "a document's markup has run", b.reads(`"hacked" in window`), "false")
	return b
}

// saved waits until the page has said that a document was saved.
func (b browser) saved(id string) browser {
	b.t.Helper()
	return b.shows("Saved " + id)
}

// has waits until an element can be seen.
func (b browser) has(selector string) browser {
	b.t.Helper()
	return b.awaits(fmt.Sprintf("document.querySelector(%s)?.checkVisibility()", quoted(selector)))
}

// holds waits until a control has a value.
func (b browser) holds(selector, value string) browser {
	b.t.Helper()
	return b.awaits(fmt.Sprintf("document.querySelector(%s)?.value === %s", quoted(selector), quoted(value)))
}

// settled waits as a person does, until no post is in flight and the page has been there long enough to be seen.
func (b browser) settled() browser {
	b.t.Helper()
	return b.awaits(`!document.documentElement.hasAttribute("data-busy")`)
}

func (b browser) clicks(selector string) browser {
	b.t.Helper()
	return b.settled().has(selector).do(chromedp.Click(chromedp.CSS(selector)))
}

// fills replaces the text of a control, and leaves the focus in it.
func (b browser) fills(selector, text string) browser {
	b.t.Helper()
	b.settled().has(selector).reads(fmt.Sprintf(`((control, text) => {
		control.focus();
		control.value = text;
		for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, {bubbles: true}));
	})(document.querySelector(%s), %s)`, quoted(selector), quoted(text)))
	return b
}

func (b browser) types(keys string, options ...chromedp.KeyOption) browser {
	b.t.Helper()
	return b.settled().do(chromedp.KeyEvent(keys, options...))
}

// edits replaces the first value at fault. chromedp types the e even though the page has taken it as a command.
func (b browser) edits(value string) browser { return b.types("e" + kb.Backspace + value) }

func (b browser) saves() browser {
	return b.types(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl))
}
