package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"winnow/internal/source/convert/sample"
)

func TestAMorningInTheBrowserByKeyboard(t *testing.T) {
	p := newProject(t, settings{task: `max_retries: 1, grounded: [name], review: ["record.weight_kg == 4.5"]`})
	p.provider.script(when(func(c call) bool { return c.doc == 2 || c.doc == 3 }, func(c call) reply {
		return giving(c, fmt.Sprintf(`{"name":"Acme-%d","weight_kg":%q}`, c.doc, fmt.Sprint(markup, c.try)))
	}))
	hostile := fmt.Sprintf(`{"id":%q,"note":%[1]q,"text":%q}`+"\n", markup, markup+listing(2))
	p.worker()
	p.enqueue(p.write("first.jsonl", row(1)+hostile), "--wait")
	tab := p.desk().browser("reviewer").shows("2 of 2 documents")
	p.enqueue(p.listingsFrom(3, 4))
	tab.shows("3 of 4 documents").shows("1 waiting")

	tab.types("2").shows("not a value that is allowed").shows(markup).types("j" + kb.Enter).shows("Nearest record").shows(markup + "The Acme-2")
	tab.edits("true").shows("Must be a number like 1234.5").saves().shows("Nothing was saved")
	tab.edits("2.5").shows("No problems").saves().shows("The Acme-3 weighs")
	p.wantRows("SELECT record->>'weight_kg', corrected_by FROM corrections", "2.5|reviewer")

	p.provider.script(right)
	tab.types("u").shows("1 reject").shows("Replay these").types("r").shows("Replay 1 reject")
	tab.clicks("main button.primary").shows("Replay finished")

	tab.types("4").shows("This record needs review").types("y").shows("Nothing is waiting")
	p.awaitRows("SELECT succeeded FROM batches", "4")
	tab.types("3").shows("Valid is not the same as right").types("y").shows("1 of 1 audited").types("n").shows("1 of 2 audited")
}

func TestTheEditorCautionsAgainstAValueThatIsNotInTheDocument(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0, grounded: [weight_kg]"})
	p.provider.script(func(c call) reply { return giving(c, `{"name":"Acme-1","weight_kg":9}`) })
	p.run(p.listings(1)).ends("invalid_output")
	newBrowser(t, p.review()+"/job?task=laptops&batch=default&id=d1").shows("1 not in the document").clicks("[data-save]")
	p.awaitRows("SELECT record->>'weight_kg' FROM corrections", "9")
	await(t, "the correction to be announced", func() bool { return len(p.announced()) == 2 })
	p.wantAnnouncedAsExported("default")
}

func TestTheEditorHasNoCautionAboutAnImage(t *testing.T) {
	p := newProject(t, settings{main: "images: true", task: "grounded: [name]"})
	p.provider.script(func(c call) reply { return giving(c, record(1)) })
	p.run(p.write("photo.png", noise(t, 20))).ends("succeeded")
	response, err := http.Get(p.review() + "/job?task=laptops&batch=default&id=photo.png")
	must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(t, err)
	contains(t, "the page", string(page), "No problems")
	lacks(t, "the page", string(page), "Save it only if you know better")
}

const rejectedJob = "/job?batch=default&id=d5&task=laptops"

func TestOtherSitesAndStrangersAreKeptOut(t *testing.T) {
	p := newMixedMorning(t)
	_, link := p.startReview()
	origin, token, stranger := "http://"+link.Host, link.Query().Get("token"), newVisitor(t)
	prefix := path.Dir(newVisitor(t).opens(link.String()).url.Path)

	for _, route := range strings.Fields(`GET/ GET/batches GET/overview GET/rejects GET/records GET/beside GET/job POST/job POST/check
		GET/waiting POST/waiting GET/image GET/audit POST/audit GET/replay POST/replay GET/unknown`) {
		method, view, _ := strings.Cut(route, "/")
		view = "/" + view + "?task=laptops&batch=default&id=d5"
		refusal := stranger.asks(method, origin+view, nil)
		equal(t, route, refusal.status, 401)
		lacks(t, route, refusal.page, prefix)
		equal(t, route+" under the prefix", stranger.asks(method, origin+prefix+view, nil).status, 401)
	}
	job, bearer := origin+rejectedJob, "Bearer "+token
	equal(t, "an empty token", stranger.opens(job+"&token=", "Authorization", "Bearer ").status, 401)
	equal(t, "a wrong token", stranger.opens(job, "Authorization", bearer+"!").status, 401)
	equal(t, "a wrong link", stranger.opens(link.String()+"X").status, 401)
	equal(t, "another name for this machine", stranger.opens(job, "Host", "other.example").status, 401)

	equal(t, "a program", stranger.opens(job, "Authorization", bearer).status, 200)
	equal(t, "an unknown batch", stranger.opens(job+"0", "Authorization", bearer).status, 404)
	equal(t, "another site's read", stranger.opens(job, "Authorization", bearer, "Sec-Fetch-Site", "cross-site").status, 403)
	equal(t, "another port's post", stranger.asks("POST", job, nil, "Authorization", bearer, "Sec-Fetch-Site", "same-site").status, 403)
	equal(t, "another site's post", stranger.asks("POST", job, nil, "Authorization", bearer, "Origin", "https://other.example").status, 403)
}

func TestTheLinkSignsInToItsOwnPageAlone(t *testing.T) {
	p := newMixedMorning(t)
	process, first := p.startReview()
	_, second := p.startReview()
	user, token := newVisitor(t), first.Query().Get("token")

	follow := func(link *url.URL) visited {
		return colleague{visitor: user}.submits(user.opens(link.String()), "main form", "name", "Ada")
	}
	landed := follow(first)
	contains(t, "the first view", landed.page, "5 documents")
	lacks(t, "the address, the page and the log", landed.url.String()+landed.page+process.stderr.String(), token)
	equal(t, "a second page", follow(second).status, 200)
	equal(t, "the first page after that", user.opens(landed.url.String()).status, 200)

	prefix := path.Dir(landed.url.Path)
	for _, view := range []string{"/batches", "/overview", "/rejects", "/records", "/job", "/audit", "/waiting", "/replay"} {
		page := user.opens("http://" + first.Host + prefix + view + "?task=laptops&batch=default&id=d5")
		equal(t, view, page.status, 200)
		for _, link := range regexp.MustCompile(`([\w-]+)="(/[^"]*)`).FindAllStringSubmatch(page.page, -1) {
			if isKey := link[1] == "data-key" || link[1] == "data-next"; !isKey && !strings.HasPrefix(link[2], prefix+"/") {
				t.Errorf("%s has %s, which is not under the prefix", view, link[0])
			}
		}
	}

	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Cookie"))
	}))
	defer neighbour.Close()
	for _, view := range []string{"/", "/s/", "/job"} {
		equal(t, "cookies sent to another port", user.opens(neighbour.URL+view).page, "")
	}
}

func TestAGivenTokenIsAskedForAndNeverPrinted(t *testing.T) {
	const token = "a-token-of-some-length"
	p := newMixedMorning(t)
	p.winnow("review", "--listen", "0.0.0.0:0").exits(2).says("WINNOW_REVIEW_TOKEN")
	p.env = append(p.env, "WINNOW_REVIEW_TOKEN="+token)
	process, link := p.startReview()
	user, origin := newVisitor(t), link.String()
	equal(t, "no token", user.opens(origin+rejectedJob).status, 401)
	equal(t, "a program", user.opens(origin+rejectedJob, "Authorization", "Bearer "+token).status, 200)

	// The visitor comes from a tab of a page that has since stopped.
	form := url.Values{"token": {"wrong"}, "name": {"Ada"}, "then": {"/s/0123abcd" + rejectedJob}}
	equal(t, "a wrong token", user.asks("POST", origin+"/signin", form).status, 401)
	form.Set("token", token)
	job := user.asks("POST", origin+"/signin", form)
	contains(t, "the page that was asked for", job.page, "weighs 5.5 kg")
	_, seen, _ := strings.Cut(job.page, `name="seen" value="`)
	seen, _, _ = strings.Cut(seen, `"`)
	user.asks("POST", job.url.String(), url.Values{"record": {record(5)}, "seen": {seen}})
	p.wantRows("SELECT corrected_by FROM corrections", "Ada")
	lacks(t, "the output", process.stdout.String()+process.stderr.String(), token)
}

func TestEvidenceIsBoxedOnThePageOfItsPDF(t *testing.T) {
	p := newProject(t, settings{task: "grounded: [name]"})
	file := sample.PDF(sample.Text("Cover"), sample.Text(listing(1)))
	p.run(p.write("a.pdf", file)).ends("succeeded")
	// The line starts 20 points from the left of a page of 600 by 800, and 40 from its top.
	p.wantRows(`SELECT e->>'page', (e->'box'->0)::float BETWEEN 0.05 AND 0.08, (e->'box'->1)::float BETWEEN 0.03 AND 0.05
		FROM results, jsonb_array_elements(evidence) e`, "2|t|t")

	site, query := p.review(), "?task=laptops&batch=default&id=a.pdf"
	response, err := http.Get(site + "/original" + query)
	must(t, err)
	defer response.Body.Close()
	original, err := io.ReadAll(response.Body)
	must(t, err)
	equal(t, "the download", string(original), file)
	equal(t, "its disposition", response.Header.Get("Content-Disposition"), "attachment; filename=a.pdf")
}
