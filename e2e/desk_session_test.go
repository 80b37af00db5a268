package e2e

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// network is a proxy between browsers and a review page. A test decides what becomes of the forms that they send.
type network struct {
	// desk is the page as it is reached through the proxy.
	desk   *desk
	target atomic.Pointer[url.URL]
	fault  atomic.Pointer[func(deliver func())]
	forms  atomic.Int64
	// checks is locked to hold back the editor's requests to be drawn anew.
	checks sync.Mutex
	// dropsCheck has the next of those fail.
	dropsCheck atomic.Bool
}

func newNetwork(d *desk) *network {
	n := &network{}
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(n.target.Load()) }}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/check") {
			n.checks.Lock()
			defer n.checks.Unlock()
			if n.dropsCheck.Swap(false) {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
		}
		if r.Header.Get("Winnow-Page") != "" {
			n.forms.Add(1)
			if fault := n.fault.Load(); fault != nil {
				(*fault)(func() { proxy.ServeHTTP(httptest.NewRecorder(), r) })
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	d.t.Cleanup(server.Close)
	n.desk = &desk{t: d.t, origin: server.URL}
	n.leadsTo(d)
	return n
}

func (n *network) leadsTo(d *desk) {
	target, err := url.Parse(d.origin)
	must(d.t, err)
	n.target.Store(target)
	n.desk.token = d.token
}

func (n *network) fails(fault func(deliver func())) { n.fault.Store(&fault) }
func (n *network) works()                           { n.fault.Store(nil) }

func cutOnTheWayThere(func()) { panic(http.ErrAbortHandler) }

func cutOnTheWayBack(deliver func()) {
	deliver()
	panic(http.ErrAbortHandler)
}

const (
	weightField = `input[aria-label^="Weight"]`
	portField   = "#editor .list-row input"
)

var schemaWithPorts = strings.Replace(laptopSchema, `"properties": {`, `"properties": {"ports": {"type": "array", "items": {"type": "string"}}, `, 1)

func jobNamed(id string) string { return "/job" + thisBatch + "&id=" + id }

func TestAFailedSaveKeepsThePageAndCanBeTriedAgain(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(4)).succeedsWith(4)
	wire := newNetwork(p.desk())
	ada := wire.desk.browser("Ada")
	const corrections = "SELECT id, record->>'weight_kg', corrected_by FROM corrections ORDER BY id"

	wire.fails(cutOnTheWayThere)
	wire.dropsCheck.Store(true)
	ada.opens(jobNamed("d1")).fills(weightField, "11").shows("Was 1.5").saves().shows("Winnow cannot be reached").holds(weightField, "11")
	p.wantRows(corrections)
	wire.fails(cutOnTheWayBack)
	ada.clicks("#retry").settled().shows("This may not have been saved. Your text is still here.")
	wire.works()
	ada.clicks("#retry").awaits(`!location.search.includes("id=d1")`)
	p.wantRows(corrections, "d1|11|Ada")

	p.write("winnow.yaml", "tasks: [")
	ada.opens(jobNamed("d2")).shows("The Acme-2 weighs").shows("Corrections cannot be saved").fills(weightField, "22").saves().
		shows("The project's settings have a mistake").shows("Nothing was saved.").holds(weightField, "22")
	p.configure(settings{})
	ada.clicks("#retry").saved("d2").reloads()
	lacks(t, "the page, reloaded", ada.reads("document.body.textContent"), "Saved d2")

	// The page is started again, with a new token.
	ada.opens(jobNamed("d3")).fills(weightField, "33")
	wire.leadsTo(p.desk())
	ada.saves().shows("You are signed out").fills("#signin-again [name=token]", "not the token").types(kb.Enter).shows("That is not the link")
	ada.fills("#signin-again [name=token]", wire.desk.origin+"/?token="+wire.desk.token).types(kb.Enter).saved("d3")
	p.wantRows(corrections, "d1|11|Ada", "d2|22|Ada", "d3|33|Ada")
	equal(t, "drafts that are left", ada.reads("localStorage.length"), "0")
}

func TestADraftOutlastsItsTabButIsNeverPutIntoAChangedRecord(t *testing.T) {
	p := newProject(t, settings{})
	p.write("laptop.schema.json", schemaWithPorts)
	p.run(p.listings(2)).succeedsWith(2)
	d := p.desk()
	ada, bob := d.browser("Ada"), d.colleague("Bob")

	ada.opens(jobNamed("d1")).clicks("#editor button.add").fills(portField, markup).fills(weightField, "7.50")
	ada.reloads().shows("This is what you typed earlier").holds(portField, markup).holds(weightField, "7.50")
	address := ada.reads("location")
	ada.opens(jobNamed("d2")).holds(weightField, "2.5").reads("history.back()")
	ada.holds(weightField, "7.50").opens("/batches")

	bob.submits(bob.gets(jobNamed("d1")), "#record", "record", `{"name":"Acme-1","weight_kg":9}`)
	tab := ada.newTab(address).shows("Your text has not been put back").shows("7.50").holds(weightField, "9")
	tab.clicks(".draft .restore").holds(weightField, "7.50").holds(portField, markup)
	tab.clicks(".draft .discard").holds(weightField, "9")
	equal(t, "drafts after discarding", tab.reads("localStorage.length"), "0")

	tab.fills(weightField, "heavy").saves().shows("Nothing was saved").holds(weightField, "heavy").reloads().holds(weightField, "heavy")
	tab.clicks("#signout button").shows("Link or token")
	equal(t, "drafts after signing out", tab.reads("localStorage.length"), "0")
	ada.shows("Link or token")
}

func TestKeysThatAreTooQuickDecideNothing(t *testing.T) {
	p := newProject(t, settings{})
	p.write("laptop.schema.json", schemaWithPorts)
	p.run(p.listings(5)).succeedsWith(5)
	wire := newNetwork(p.desk())
	ada := wire.desk.browser("Ada").opens("/audit" + thisBatch)

	ada.types("?").shows("Keys on this screen")
	help := ada.reads(`document.getElementById("keys").innerText`)
	contains(t, "the keys of an audit", help, "Right", "Wrong", "Overview")
	lacks(t, "the keys of an audit", help, "Search", "Approve", "replay")
	ada.types(kb.Escape).clicks(`input[aria-label="Name"]`).types("y").awaits(`document.activeElement.value.includes("y")`).types(kb.Backspace + kb.Escape)

	// What is typed for a row that has yet to appear is no verdict.
	func() {
		wire.checks.Lock()
		defer wire.checks.Unlock()
		ada.clicks("#editor button.add").types("yn")
	}()
	ada.has(portField).types(kb.Escape)
	equal(t, "forms that were sent by typing ahead", wire.forms.Load(), 0)

	held := make(chan struct{})
	release := sync.OnceFunc(func() { close(held) })
	t.Cleanup(release)
	wire.fails(func(func()) { <-held })
	ada.has(`[data-key="y"]`).types("y").shows("Sending…").do(chromedp.KeyEvent("yyn1"), chromedp.DoubleClick(chromedp.CSS(`[data-key="n"]`)))
	release()
	ada.shows("1 of 1 audited").types("n").shows("1 of 2 audited")
	equal(t, "forms that were sent", wire.forms.Load(), 2)

	const leases = "SELECT count(*) FROM winnow_private.review_lease"
	p.wantRows(leases, "1")
	ada.clicks("#signout button").shows("Link or token")
	p.wantRows(leases, "0")
}

// relayDatabase puts a relay before the project's database. It returns a switch that cuts the connections, or lets them be made again.
func (p *project) relayDatabase() (setDown func(bool)) {
	database, err := url.Parse(p.databaseURL)
	must(p.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(p.t, err)
	var (
		mu     sync.Mutex
		isDown bool
		open   []net.Conn
	)
	setDown = func(down bool) {
		mu.Lock()
		defer mu.Unlock()
		for _, conn := range open {
			conn.Close()
		}
		isDown, open = down, nil
	}
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either side may be cut
		to.Close()
	}
	go func(address string) {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			mu.Lock()
			if isDown {
				near.Close()
			} else if far, err := net.Dial("tcp", address); err == nil {
				open = append(open, near)
				go pipe(near, far)
				go pipe(far, near)
			}
			mu.Unlock()
		}
	}(database.Host)
	p.t.Cleanup(func() { listener.Close() })
	database.Host = listener.Addr().String()
	p.env = append(p.env, "WINNOW_DATABASE_URL="+database.String())
	return setDown
}

func TestNoPageIsBare(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(2)).succeedsWith(2)
	p.enqueue(p.listings(3), "--batch", "later").exits(0)
	p.leavesWork = true
	setDown := p.relayDatabase()
	ada := p.desk().colleague("Ada")
	expect := func(what string, got visited, status int, parts ...string) {
		t.Helper()
		equal(t, what, got.status, status)
		contains(t, what, got.page, parts...)
	}
	const tabs = `id="tabs"`

	for _, tab := range []string{"/rejects", "/audit", "/waiting", "/values"} {
		expect(tab, ada.gets(tab+"?task=laptops&batch=later"), http.StatusOK, tabs, "This batch has not begun", "3 documents")
	}
	expect("an unknown document", ada.gets(jobNamed("d9")), http.StatusNotFound, tabs, "This could not be found", "All batches")
	expect("an unknown page", ada.gets("/unknown"), http.StatusNotFound, "Sign out", "There is no such page")

	p.write("winnow.yaml", "tasks: [")
	for _, view := range []string{"/batches", "/overview", "/rejects", "/audit", "/waiting", "/values"} {
		expect(view+" with a broken config", ada.gets(view+thisBatch), http.StatusOK)
	}
	audit := ada.gets("/audit" + thisBatch)
	expect("an edit in an audit", ada.submits(audit, "#record", "verdict", "corrected", "record", record(7)), http.StatusServiceUnavailable,
		"settings have a mistake", "Nothing was saved")
	expect("a verdict", ada.submits(audit, "#record", "verdict", "right"), http.StatusOK, "1 of 1 audited")
	p.configure(settings{})

	job := ada.gets(jobNamed("d1"))
	setDown(true)
	expect("a page without the database", ada.gets(jobNamed("d1")), http.StatusServiceUnavailable, tabs, "The database is not answering", "Try again")
	expect("a save without the database", ada.submits(job, "#record", "record", record(7)), http.StatusServiceUnavailable, "Nothing was saved")
	setDown(false)
	await(t, "the page to come back", func() bool { return ada.gets(jobNamed("d1")).status == http.StatusOK })
	p.wantRows("SELECT count(*) FROM corrections", "0")
}
