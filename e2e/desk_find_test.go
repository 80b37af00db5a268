package e2e

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// follows opens the first link of a page whose markup, from its address on, has some text.
func (v visitor) follows(from visited, text string) visited {
	v.t.Helper()
	for _, link := range anchors.FindAllStringSubmatch(from.page, -1) {
		if strings.Contains(link[2], text) {
			to, err := from.url.Parse(html.UnescapeString(link[1]))
			must(v.t, err)
			return v.opens(to.String())
		}
	}
	v.t.Fatalf("%s has no link with %q:\n%s", from.url, text, from.page)
	return visited{}
}

var (
	anchors   = regexp.MustCompile(`(?s)<a [^>]*?href="([^"]*)"(.*?)</a>`)
	listedIDs = regexp.MustCompile(`title="([^"]*)" data-row`)
	goesOn    = regexp.MustCompile(`id="again"[^>]* data-unfinished`)
)

// finishes asks again for a page, as its script would, until the server has no more to do.
func (v visitor) finishes(page visited) visited {
	for goesOn.MatchString(page.page) {
		page = v.follows(page, "data-unfinished")
	}
	return page
}

func (v visited) rows() (ids []string) {
	for _, row := range listedIDs.FindAllStringSubmatch(v.page, -1) {
		ids = append(ids, html.UnescapeString(row[1]))
	}
	return ids
}

func TestEveryCauseCanBeChosenAndAReplayTakesWhatIsListed(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0, quality: {max_reject_rate: 0.5, window: 1000}"})
	p.provider.script(wrong)
	p.run(p.listings(45)).exits(0)
	p.query(`UPDATE winnow_private.job SET problems = format('[{"kind":"schema","path":"weight_kg"},{"kind":"rule","path":"part%s"}]', document_id)::json`)
	user := newVisitor(t)
	list := user.finishes(user.opens(p.review() + "/rejects?task=laptops&batch=default"))
	contains(t, "the list", list.page, "45 rejects", "A reject can have several causes, as 45 here do")

	rarest := user.follows(user.follows(user.follows(list, "Less common"), "Less common"), "partd9<")
	equal(t, "the rejects of the last cause", strings.Join(rarest.rows(), " "), "d9")

	second := user.follows(list, `rel="next"`)
	job := user.follows(second, "data-row")
	equal(t, "the way back", strings.Join(user.follows(job, `data-key="u"`).rows(), " "), strings.Join(second.rows(), " "))
	before := user.follows(job, `data-key="k"`)
	equal(t, "the job before the page", before.url.Query().Get("id"), list.rows()[24])
	equal(t, "the way back from that", strings.Join(user.follows(before, `data-key="u"`).rows(), " "), strings.Join(list.rows(), " "))

	found := user.finishes(user.opens(list.url.String() + "&q=ACME-4"))
	equal(t, "the matches", len(found.rows()), 7)
	plan := user.finishes(user.follows(found, "Replay these"))
	contains(t, "the plan", plan.page, "Replay 7 rejects", "--search ACME-4")
	p.provider.script(right)
	version := regexp.MustCompile(`name="version" value="([^"]*)"`).FindStringSubmatch(plan.page)[1]
	start := func(paid string) visited {
		return user.finishes(user.asks("POST", plan.url.String(), url.Values{"version": {version}, "paid": {paid}}))
	}
	contains(t, "the answer to a plan for fewer", start("5").page, "Nothing was started", "changed since the plan", "Replay 7 rejects")
	equal(t, "where a start leads", start("7").url.Path, "/overview")
	p.awaitRows("SELECT string_agg(id, ' ' ORDER BY id) FROM results", "d4 d40 d41 d42 d43 d44 d45")
	p.wantRows("SELECT count(*) FROM attempts WHERE id IS NOT NULL", "52")

	records := strings.Replace(list.url.String(), "/rejects", "/records", 1)
	contains(t, "a reject's id among the records", user.opens(records+"&q=d9").page, "was rejected", "No match")
	for query, status := range map[string]int{"&q=%00%ff": 200, "&after=NaN_x&page=-1": 200, "&until=1e400_": 200, "&below=lots": 400, "&where=a]": 400, "&only=x": 400} {
		equal(t, query, user.opens(records+query).status, status)
	}
}

func TestRecordsAreFoundAndAListKeepsStillDuringARun(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0"})
	p.provider.script(when(func(c call) bool { return c.doc >= 7 }, wrong))
	p.worker()
	p.enqueue(p.listingsFrom(2, 7), "--wait")
	tab := newBrowser(t, p.review()+"/rejects?task=laptops&batch=default").shows("1 reject").shows("The Acme-7")
	p.enqueue(p.listingsFrom(8, 8))
	tab.shows("2 rejects").shows("The Acme-8")

	tab.types("6").shows("5 records").shows("Acme-2")
	p.enqueue(p.listings(1))
	tab.shows("6 records").shows("The list has changed")
	equal(t, "the first row", tab.reads(`document.querySelector("[data-row]").title`), "d2")

	tab.fills("[name=q]", "weighs 3").clicks(".finding .primary").shows("The Acme-3 weighs").types("j" + kb.Enter).has("#record")
	tab.types("j").shows("1 record").awaits(`document.activeElement.title == "d3" && location.pathname.endsWith("/records")`)
}
