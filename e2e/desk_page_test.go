package e2e

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"winnow/internal/source/convert/sample"
)

func jobOf(site, id string) string { return site + "/job?task=laptops&batch=default&id=" + id }

// documentIs waits until an expression about the page has some value.
func (b browser) documentIs(expression, want string) browser {
	b.t.Helper()
	return b.awaits(fmt.Sprintf("String(%s) === %s", expression, quoted(want)))
}

func (b browser) inDocument(statement string) browser {
	b.t.Helper()
	b.reads("(() => {" + statement + "})()")
	return b
}

func controlOf(path string) string {
	return fmt.Sprintf(`document.querySelector('input[data-path=%[1]q], textarea[data-path=%[1]q], [data-path=%[1]q] :is(input:not([type=hidden]), textarea)')`, path)
}

// movesTo focuses a value's field and selects its text, as the tab key does.
func (b browser) movesTo(path string) browser {
	b.t.Helper()
	return b.inDocument(controlOf(path) + ".focus(); document.activeElement.select()")
}

const (
	boxedMark = `document.querySelector("#scroller > :not([hidden]) mark.current")`
	// isUncovered holds for an element that is what one sees at its own middle.
	isUncovered = `((e) => { const r = e.getClientRects()[0]; return document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2) == e })`
	// seenBox is the drawn page of the box that can be seen, or in the text its words.
	seenBox = `((m) => !m ? "none" : !` + isUncovered + `(m) ? "out of view" : m.closest(".page")?.querySelector("img")?.alt ?? m.textContent)(` + boxedMark + `)`
)

func TestTheDocumentFollowsTheFieldsThroughALongPDF(t *testing.T) {
	p := newProject(t, settings{})
	pages := make([]string, 300)
	for i := range pages {
		pages[i] = sample.Text("Catalogue", fmt.Sprint("Page ", i+1))
	}
	pages[39], pages[249] = sample.Text("Weight 1.5 kg", "Page 40"), sample.Text(listing(1), "Page 250")
	pages[250] = sample.Text("Zenith", "Page 251")
	p.run(p.write("a.pdf", sample.PDF(pages...))).ends("succeeded")
	contains(t, "what the model got", p.provider.calls()[0].lastMessage(), "Page 250\fZenith")

	tab := newBrowser(t, jobOf(p.review(), "a.pdf")).shows("of 300").has(`#tabs [href^="/records"][aria-current="true"]`)
	const zoom = `document.querySelector("#pages").style.getPropertyValue("--zoom")`
	tab.do(chromedp.EmulateViewport(400, 800)).documentIs(zoom, "1.5").do(chromedp.EmulateViewport(1280, 800)).documentIs(zoom, "1")
	tab.movesTo("name").documentIs(seenBox, "Page 250").shows("Found on page 250").documentIs("scrollY", "0")
	tab.documentIs(`document.querySelectorAll(".page img").length < 10`, "true")

	tab.movesTo("weight_kg").documentIs(seenBox, "Page 40").shows("Place 1 of 2, on page 40")
	tab.types(kb.F8).documentIs(seenBox, "Page 250").shows("Place 2 of 2, on page 250")
	tab.inDocument(`document.querySelector(".page mark:not(.current, .alternative)").click()`).
		documentIs("document.activeElement == "+controlOf("name"), "true")

	p.write("winnow.yaml", "tasks: [") // looking for a value needs no config
	tab.movesTo("name").types("Nadir").shows("Not found in the document").documentIs(seenBox, "none")
	tab.movesTo("name").types("Zenith").documentIs(seenBox, "Page 251")
	tab.inDocument(`document.querySelector('[data-zoom="1"]').click(); document.querySelector("#turn").click()`).documentIs(seenBox, "Page 251")
	tab.inDocument(`document.querySelector('button[data-view="text"]').click()`).documentIs(seenBox, "Zenith").shows("Page 250\nZenith")

	tab.inDocument(`document.querySelector('button[data-view="pages"]').click(); document.querySelector("#pager input").focus()`).
		types("300"+kb.Enter).documentIs(isUncovered+`(document.querySelector('img[alt="Page 300"]'))`, "true")
}

func TestEvidenceInALongTextIsSeenWithItsFieldOnANarrowScreen(t *testing.T) {
	p := newProject(t, settings{})
	filler := strings.Repeat("Nothing of note 😀 is said on this line, which is long enough to wrap.\r\n", 3000)
	document := filler + "It weighs 1.5 kg.\r\n" + filler + "It is the Acme-1.\r\n" + filler
	p.provider.script(always(text(record(1))))
	p.run(p.write("long.jsonl", fmt.Sprintf(`{"id":"long","text":%q}`, document))).ends("succeeded")

	tab := newBrowser(t, jobOf(p.review(), "long")).shows("Choose a field")
	must(t, chromedp.Do(tab.ctx, chromedp.EmulateViewport(400, 700)))
	for path, words := range map[string]string{"name": "Acme-1", "weight_kg": "1.5"} {
		tab.movesTo(path).documentIs(seenBox, words).documentIs(isUncovered+"(document.activeElement)", "true")
	}
}

func TestMarksStayWithTheirRowsOfALongList(t *testing.T) {
	p := newProject(t, settings{})
	p.write("laptop.schema.json", `{"type":"object","properties":{"parts":{"type":"array","items":
		{"type":"object","properties":{"code":{"type":"string"},"count":{"type":"integer"}}}}}}`)
	var rows, items []string
	for n := range 150 {
		rows = append(rows, fmt.Sprintf("<tr><td>P-%03d<td>4", n+100))
		items = append(items, fmt.Sprintf(`{"code":"P-%03d","count":4}`, n+100))
	}
	p.provider.script(always(text(`{"parts":[` + strings.Join(items, ",") + `]}`)))
	p.run(p.write("a.html", "<table>"+strings.Join(rows, "")+"</table>")).ends("succeeded")

	const boxedRow = boxedMark + `?.closest("tr").cells[0].textContent.trim()`
	tab := newBrowser(t, jobOf(p.review(), "a.html")).shows("Choose a field")
	tab.movesTo("parts[1].count").documentIs(boxedRow, "P-101").shows("Found in the document")
	tab.inDocument(`document.activeElement.closest(".list-row").querySelector('[data-do^="up"]').click()`).
		documentIs(controlOf("parts[0].code")+".value", "P-101")
	tab.movesTo("parts[1].count").documentIs(boxedRow, "P-100")
	tab.inDocument(`document.querySelector("#document tr:last-child mark").click()`).
		documentIs("document.activeElement.value", "P-249").documentIs(seenBox, "P-249")
}

func TestAScannedPDFIsShownAndSaysWhereAValueMayBe(t *testing.T) {
	p := newProject(t, settings{main: "images: true"})
	p.provider.script(always(text(record(1))))
	p.write("in/mixed.pdf", sample.PDF(sample.Text("Enclosed is the data sheet of the Acme-1."), sample.Text("Blank"), sample.Scan))
	p.write("in/scan.pdf", sample.PDF(sample.Scan))
	p.write("in/broken.pdf", "%PDF-1.4 and no more")
	p.run("in").ends("unreadable", "succeeded", "succeeded")

	site := p.review()
	tab := newBrowser(t, jobOf(site, "in/mixed.pdf")).shows("of 3")
	tab.movesTo("name").documentIs(seenBox, "Page 1")
	tab.movesTo("weight_kg").shows("It may be in a scan or a picture, on page 3").documentIs(seenBox, "none")
	tab.types(kb.F8).documentIs(`document.querySelector("#pager input").value + document.querySelector('img[alt="Page 3"]').naturalHeight`, "32000")

	must(t, chromedp.Do(tab.ctx, chromedp.Navigate(jobOf(site, "in/scan.pdf"))))
	tab.shows("values cannot be marked").documentIs(`document.querySelector(".page img").naturalHeight`, "2000")
	must(t, chromedp.Do(tab.ctx, chromedp.Navigate(jobOf(site, "in/broken.pdf"))))
	tab.shows("The pages of this file cannot be shown")
}

// linkTo returns the first address of some view in a job's page.
func (v visitor) linkTo(view, site, id string) string {
	v.t.Helper()
	found := regexp.MustCompile(`"(/` + view + `\?[^"]*)"`).FindStringSubmatch(v.opens(jobOf(site, id)).page)
	if found == nil {
		v.t.Fatalf("the page of %s has no link to /%s", id, view)
	}
	return site + html.UnescapeString(found[1])
}

func TestAnOldFormGetsNeitherThePicturesNorTheEvidenceOfANewMail(t *testing.T) {
	p := newProject(t, settings{main: "images: true"})
	mail := func(n int) string {
		return p.write("a.eml", sample.Email(sample.Part("Content-Type: text/plain", listing(n)), sample.Attachment("a.png", sample.PNG(600, 848+n))))
	}
	p.run(mail(1)).ends("succeeded")
	site, user := p.review(), newVisitor(t)
	picture, evidence := user.linkTo("image", site, "a.eml"), user.linkTo("evidence", site, "a.eml")
	typed := url.Values{"record": {`{"name":"Offer"}`}}
	equal(t, "the picture is the mail's", user.opens(picture).page == sample.PNG(600, 849), true)
	contains(t, "the evidence", user.asks("POST", evidence, typed).page, `{"label":"Name","path":"name","places":[{"start":32,"end":37}]}`)

	p.run(mail(2), "--redo").ends("succeeded")
	equal(t, "the old picture's status", user.opens(picture).status, http.StatusNotFound)
	equal(t, "the old text's evidence", user.asks("POST", evidence, typed).status, http.StatusNotFound)
	equal(t, "the new picture is the new mail's", user.opens(user.linkTo("image", site, "a.eml")).page == sample.PNG(600, 850), true)
}

func TestAPageImageBelongsToTheFileThatWasShown(t *testing.T) {
	p := newProject(t, settings{})
	first := sample.PDF(sample.Text(listing(1)))
	p.run(p.write("a.pdf", first)).ends("succeeded")
	site, user := p.review(), newVisitor(t)
	link := func(view string) string { return user.linkTo(view, site, "a.pdf") }
	oldPage, oldFile := link("page")+"&n=1", link("original")
	oldImage := user.opens(oldPage).page
	response, err := http.Head(oldPage)
	must(t, err)
	must(t, response.Body.Close())
	equal(t, "who may keep a page", response.Header.Get("Cache-Control"), "no-store")
	equal(t, "the status of a page past the end", user.opens(link("page")+"&n=2").status, http.StatusNotFound)

	p.run(p.write("a.pdf", sample.PDF(sample.Text(listing(2)))), "--redo").ends("succeeded")
	newPage := link("page") + "&n=1"
	equal(t, "the old form still gets the old page", user.opens(oldPage).page == oldImage, true)
	equal(t, "the old form's download", user.opens(oldFile).page, first)
	equal(t, "the new form gets another page", newPage != oldPage && user.opens(newPage).page != oldImage, true)

	p.winnow("prune", "laptops", "--text", "--yes").exits(0)
	statuses := []int{user.opens(oldPage).status, user.opens(newPage).status}
	equal(t, "pruned pages are gone", slices.Equal(statuses, []int{http.StatusNotFound, http.StatusNotFound}), true)
	contains(t, "the job", user.opens(jobOf(site, "a.pdf")).page, "This document has been removed")
}
