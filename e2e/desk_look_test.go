package e2e

import (
	_ "embed"
	"flag"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

var screenshotFolder = flag.String("screenshots", "", "save a picture of each screen of the review page in this `folder`")

//go:embed testdata/look.js
var faultsOfLook string

const november = "?task=invoices&batch=november"

func (n invoice) in(view string) string { return view + november + "&id=" + url.QueryEscape(n.id()) }

// screens are those of the review page, on the data of readInvoices. Each is opened, and
// looked at once it shows its text. If it names something to click, that is clicked first.
var screens = []struct{ name, view, click, shows string }{
	{"batches", "/batches", "", "38 values to judge"},
	{"overview", "/overview" + november, "#remarks summary", "2 documents wait for an answer"},
	{"overview-done", "/overview?task=invoices&batch=october", "", "Nothing is left to do"},
	{"keys", "/batches", ".help", "Keys on this screen"},
	{"rejects", "/rejects" + november, "", "INV-2026-0403"},
	{"rejects-none", "/rejects?task=invoices&batch=october", "", "Rejects"},
	{"records", "/records" + november, "", "INV-2026-0411"},
	{"replay", "/replay" + november, "", "Replay"},
	{"reject", misreadInvoice.in("/job"), "", "The lines must add up"},
	{"held", invoice(411).in("/job"), "", "INV-2026-0411"},
	{"desk", "/job?task=invoices&batch=october&id=" + invoice(307).id(), `#record [data-path="lines[1].price"]`, "Found"},
	{"review", largeInvoice.in("/waiting"), "", "needs a second look"},
	{"approval", newSupplierInvoice.in("/waiting"), "", "INV-2026-0410"},
	{"audit", "/audit" + november, "", "INV-2026"},
	{"values", "/values" + november, "", "INV-2026"},
	{"values-none", "/values?task=invoices&batch=october", "", "certificate"},
	{"sheet", "/sheet" + november, "", "Download"},
	{"not-found", "/job" + november + "&id=none", "#trouble summary", "none"},
}

const wideWindow, windowHeight = 1360, 920

var looks = []struct {
	name, scheme string
	width        int64
}{{"light", "light", wideWindow}, {"dark", "dark", wideWindow}, {"narrow", "light", 400}}

func TestEveryScreenIsReadableInEveryLook(t *testing.T) {
	p := newProject(t, settings{})
	p.readInvoices()
	d := p.desk()
	newBrowser(t, d.origin).shows("Sign in").checkLooks("signin")
	d.colleague("Accounts").gets("/audit" + november)
	tab := d.browser("Front desk")
	for _, screen := range screens {
		tab.do(chromedp.EmulateViewport(wideWindow, windowHeight))
		if tab.opens(screen.view); screen.click != "" {
			tab.clicks(screen.click)
		}
		tab.shows(screen.shows).checkLooks(screen.name)
	}
}

func (b browser) checkLooks(screen string) {
	b.t.Helper()
	for _, look := range looks {
		scheme := &emulation.MediaFeature{Name: "prefers-color-scheme", Value: look.scheme}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{scheme}})
		must(b.t, err)
		b.do(chromedp.EmulateViewport(look.width, windowHeight))
		b.awaits(`!document.getAnimations().some(a => a instanceof CSSTransition)`)
		if faults := b.reads(faultsOfLook) + b.unnamedControls(); faults != "" {
			b.t.Errorf("%s, %s:\n%s", screen, look.name, faults)
		}
		if *screenshotFolder != "" {
			b.savePicture(filepath.Join(*screenshotFolder, screen+"-"+look.name))
		}
	}
}

// unnamedControls goes by the names that Chromium gives to a screen reader.
func (b browser) unnamedControls() (faults string) {
	b.t.Helper()
	roles := strings.Fields("button link textbox searchbox combobox listbox checkbox radio switch spinbutton slider tab Date DisclosureTriangle")
	text := func(v *accessibility.Value) string {
		if v == nil {
			return ""
		}
		return strings.Trim(string(v.Value), `" `)
	}
	tree, err := chromedp.Call(b.ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	must(b.t, err)
	for _, node := range tree.Nodes {
		if !node.Ignored && slices.Contains(roles, text(node.Role)) && text(node.Name) == "" {
			faults += "\nno name: a " + text(node.Role) + " " + text(node.Value)
		}
	}
	return faults
}

// savePicture writes STEM.png of the window, and STEM-whole.png of the page.
func (b browser) savePicture(stem string) {
	b.t.Helper()
	b.awaits(`!document.querySelector(".page")?.checkVisibility() || document.querySelector(".page[data-state=drawn]")`)
	must(b.t, os.MkdirAll(filepath.Dir(stem), 0o755))
	save := func(name string, capture chromedp.Action[[]byte]) {
		png, err := chromedp.Run(b.ctx, capture)
		must(b.t, err)
		must(b.t, os.WriteFile(name, png, 0o644))
	}
	save(stem+".png", chromedp.CaptureScreenshot())
	if b.reads("document.documentElement.scrollHeight > innerHeight") == "true" {
		save(stem+"-whole.png", chromedp.FullScreenshot(100))
	}
}
