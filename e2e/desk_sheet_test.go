package e2e

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
)

const sheetView = "/sheet?task=laptops&batch=default"

func (c colleague) downloads(choices string) string {
	c.t.Helper()
	file := c.gets("/sheet/download?task=laptops&batch=default&" + choices)
	equal(c.t, "the download's status", file.status, http.StatusOK)
	return file.page
}

// uploads returns the page once its dry run has ended.
func (c colleague) uploads(name, content string) visited {
	c.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", name)
	must(c.t, err)
	_, err = io.WriteString(file, content)
	must(c.t, err)
	must(c.t, form.Close())
	response, err := c.client.Post(c.site+sheetView, form.FormDataContentType(), &body)
	must(c.t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(c.t, err)
	return c.awaitsImport(visited{response.StatusCode, response.Request.URL, string(page)})
}

func (c colleague) awaitsImport(page visited) visited {
	await(c.t, "the end of the import", func() bool {
		if strings.Contains(page.page, "so far") {
			page = c.gets(sheetView)
			return false
		}
		return true
	})
	return page
}

func wantSheetPage(t *testing.T, page visited, status int, parts ...string) {
	t.Helper()
	equal(t, "the status", page.status, status)
	for _, part := range parts {
		if !strings.Contains(page.page, part) {
			t.Errorf("the page lacks %q:\n%s", part, page.page)
		}
	}
}

func TestASheetIsCheckedBeforeItIsSaved(t *testing.T) {
	p := newProject(t, settings{task: `max_retries: 0, review: ["record.weight_kg > 4"]`})
	p.provider.script(when(aboutDoc(3), wrong))
	p.run(p.listings(4)).exits(0)
	d := p.desk()
	ann, bob := d.colleague("Ann"), d.colleague("Bob")
	for rows, want := range map[string]int{"all": 4, "held": 0, "rejects": 1, "waiting": 1} {
		equal(t, rows, strings.Count(ann.downloads("format=csv&text=on&rows="+rows), "The Acme-"), want)
	}
	lacks(t, "a sheet without text", ann.downloads("format=csv&rows=all"), "The Acme-")
	wantSheetPage(t, ann.uploads("same.XLSX", ann.downloads("format=xlsx&rows=all&text=on")), http.StatusOK, "<dt>Unchanged</dt><dd>4<")

	wantSheetPage(t, ann.uploads("a.ods", "x"), http.StatusUnprocessableEntity, "neither an xlsx nor a CSV file")
	wantSheetPage(t, ann.uploads("a.csv", strings.Repeat("x", 20<<20+1)), http.StatusUnprocessableEntity, "larger than 20 MB")
	broken := ann.uploads("other.csv", "sku,price\n1,2\n")
	wantSheetPage(t, broken, http.StatusOK, "cannot be used as it is: other.csv: the rows have no field")
	wantSheetPage(t, ann.submits(broken, "#upload form", "do", "save"), http.StatusUnprocessableEntity, "nothing that can be saved")

	sheet := ann.downloads("format=csv&rows=all")
	anns := ann.uploads("a.csv", typed(t, sheet, "d1 weight_kg=10", "d4 approve=x"))
	bobs := bob.uploads("b.csv", typed(t, sheet, "d1 weight_kg=11", "d2 approve=x"))
	wantSheetPage(t, bobs, http.StatusOK, "Save 2 rows as <bdi>Bob")
	wantSheetPage(t, ann.submits(broken, "#upload form", "do", "save"), http.StatusConflict, "no longer here")
	wantSheetPage(t, bob.submits(anns, "#upload form", "do", "save"), http.StatusConflict, "no longer here")
	p.wantRows(`SELECT count(*) FROM corrections`, "0")

	for range 2 {
		wantSheetPage(t, ann.awaitsImport(ann.submits(anns, "#upload form", "do", "save")), http.StatusOK, "Saved 2 rows")
	}
	saved := bob.awaitsImport(bob.submits(bobs, "#upload form", "do", "save"))
	wantSheetPage(t, saved, http.StatusOK, "Saved 1 row", "Ann has corrected it<")
	p.awaitRows(`SELECT id, record->>'weight_kg' FROM results ORDER BY id`, "d1|10", "d2|2.5", "d4|4.5")
	p.wantRows(approvals, "d2|Bob", "d4|Ann")
}

func TestASheetIsSentBackInTheBrowser(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0"})
	p.provider.script(when(aboutDoc(3), wrong))
	p.run(p.listings(6)).exits(0)
	sheet := typed(t, p.sheet(), "d1 approve=x", "d2 name=Acme-2 ", "d3 approve=x", "d4 approve="+markup, "d5 weight_kg=5", "d6 weight_kg=1")
	p.winnow("correct", "laptops", "d6", `{"name":"Acme Six","weight_kg":6.5}`, "--by", "Bob").exits(0)

	b := p.desk().browser("Ann").opens(sheetView).shows("up to 20 MB")
	chooses := func(content string) {
		b.settled().reads(fmt.Sprintf(`((input, chosen) => {
			chosen.items.add(new File([%s], "checked.csv"));
			input.files = chosen.files;
			input.dispatchEvent(new Event("change", {bubbles: true}));
		})(document.querySelector("[type=file]"), new DataTransfer())`, content))
	}
	chooses("new Uint8Array(21 << 20)")
	b.awaits(`document.querySelector("[type=file]").validationMessage.includes("too large")`)
	chooses(quoted(sheet))
	b.clicks("[enctype] button").shows("Save 2 rows as Ann").shows("Bob has corrected it").shows("<script>").shows("Cell ignored")
	p.wantRows(approvals)
	b.clicks("[value=as_typed]").shows("Save 3 rows as Ann").clicks("[value=save]").shows("Saved 3 rows")
	p.wantRows(`SELECT id FROM results WHERE corrected_by = 'Ann' ORDER BY id`, "d2", "d5")
	p.wantRows(approvals, "d1|Ann")
	b.clicks("[value=discard]").awaits(`!document.getElementById("upload")`)
}
