package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func viewOf(view, id string) string { return "/" + view + "?task=laptops&batch=default&id=" + id }

// resubmit gives d1 the text of another listing.
func (p *project) resubmit(listed int) *process {
	return p.run(p.write("again.jsonl", fmt.Sprintf(`{"id":"d1","text":%q}`, listing(listed))), "--redo")
}

func TestTwoPeopleOnOneRecordSeeEachOthersWork(t *testing.T) {
	const weight = `#editor [data-path="weight_kg"]`
	p := newProject(t, settings{})
	p.run(p.listings(1)).ends("succeeded")
	d := p.desk()
	ann, bob := d.browser("Ann").opens(viewOf("audit", "")), d.browser("Bob").opens(viewOf("job", "d1"))

	// An edit that was refused, and is then undone, can be judged right.
	ann.fills(weight, "heavy").has("[value=corrected]").saves().shows("Nothing was saved")
	ann.fills(weight, "1.5").clicks("[value=right]").shows("1 of 1 audited")

	bob.fills(weight, "7").saves().shows("this changed while you had it open").shows("Ann judged the record right").holds(weight, "7")
	ann.opens(viewOf("audit", "d1")).fills(weight, "8").has("[value=corrected]")
	bob.clicks("#record [data-save]").saved("d1")

	ann.saves().shows("Bob corrected the record").holds(weight, "8")
	equal(t, "where hers differs", ann.reads(`document.querySelector("#conflict tbody").innerText.trim()`), "Weight kg\t7\t8")
	p.wantRows("SELECT record->>'weight_kg', corrected_by FROM corrections", "7|Bob")
	ann.shows("Save mine in its place").clicks("#record [data-save]").saved("d1").shows("0 of 1 audited")
	p.wantRows("SELECT record->>'weight_kg', corrected_by FROM corrections ORDER BY corrected_at", "7|Bob", "8|Ann")
}

func TestActionsInTheBrowserRunOnlyAsTheyWereSeenAndApproved(t *testing.T) {
	const sku = `#editor [data-path="sku"]`
	p := newProject(t, settings{task: "tools: [pay, order]", sections: toolSection})
	shop := p.newService(func(w http.ResponseWriter, r request) {
		if r.number == 1 {
			<-r.hungUp
		}
		fmt.Fprint(w, "done")
	})
	p.provider.script(func(c call) reply {
		if c.doc == 3 {
			return calling(`order {"sku":"S3"}`)(c)
		}
		return calling(fmt.Sprintf(`pay {"sku":"S%d"}`, c.doc))(c)
	})
	run := p.run(p.listingsFrom(3, 3))
	await(t, "the call", func() bool { return len(shop.requests()) == 1 })
	run.kill()
	p.run(p.listings(3)).ends("waiting", "waiting", "waiting")

	ann := p.desk().browser("Ann").opens(viewOf("waiting", "d1")).holds(sku, "S1").fills("[name=note]", "as agreed")
	p.resubmit(9).ends("waiting")
	ann.clicks("#approve").shows("handed in again").holds(sku, "S9").holds("[name=note]", "as agreed")
	ann.fills(sku, "S8").shows("with my changes").settled().reads(`[1, 2].map(() => document.getElementById("approve").click())`)
	ann.saved("d1")
	p.awaitRows("SELECT status FROM jobs WHERE id = 'd1'", "succeeded")
	ann.opens(viewOf("waiting", "d1")).shows("This has been answered").shows("Ann approved the action “pay” with changes").shows("Note: as agreed")

	ann.shows("Go to the next that waits").opens(viewOf("waiting", "d2"))
	ann.fills(sku, "S2").types(kb.Enter).fills("[name=reason]", "too dear").types(kb.Enter).saves().saved("d2")
	p.wantRows("SELECT outcome, output FROM events WHERE id = 'd2'", "refused|too dear")

	ann.shows("This action was interrupted").shows("It may or may not have been carried out").holds(sku, "S3")
	ann.fills("[name=reply]", "Order 77 was placed.").saves().shows("Nothing is waiting")
	p.awaitRows("SELECT succeeded FROM batches", "3")
	equal(t, "requests", shop.lines(), "POST /order {\"sku\":\"S3\"}\nPOST /pay {\"sku\":\"S8\"}")
}

func TestStalePagesOfAReviewAndAnAudit(t *testing.T) {
	p := newProject(t, settings{task: `review: ["record.weight_kg < 3"]`})
	p.run(p.listings(1)).ends("waiting")
	d := p.desk()
	ann, bob := d.colleague("Ann"), d.colleague("Bob")
	wantConflict := func(page visited, says ...string) visited {
		t.Helper()
		equal(t, "the status", page.status, http.StatusConflict)
		for _, text := range says {
			contains(t, "the page", page.page, text)
		}
		return page
	}

	old := ann.gets(viewOf("waiting", "d1"))
	p.resubmit(2).ends("waiting")
	wantConflict(ann.submits(old, "#answer", "answer", "approved", "record", record(70)), "handed in again", "Acme-70")
	current := wantConflict(ann.submits(old, "#answer", "answer", "approved"), "handed in again")
	lacks(t, "the new question", current.page, "Acme-1")
	p.wantRows("SELECT count(*) FROM corrections", "0")

	for range 2 {
		contains(t, "the next page", ann.submits(current, "#answer", "answer", "approved", "note", "by phone").page, "Saved")
	}
	wantConflict(bob.submits(current, "#answer", "answer", "refused", "reason", "a duplicate"), "approved the record", "by phone", "a duplicate")
	p.awaitRows("SELECT record->>'name', corrected_by FROM results", "Acme-2|NULL")

	audit := ann.gets(viewOf("audit", ""))
	equal(t, "the first verdict", ann.submits(audit, "#record", "verdict", "wrong").status, http.StatusOK)
	second := wantConflict(bob.submits(audit, "#record", "verdict", "right"), "judged the record wrong", "Next record to judge")
	p.wantRows("SELECT audited_by FROM audits WHERE stands", "Ann")
	equal(t, "the verdict that names it", bob.submits(second, "#record", "verdict", "right").status, http.StatusOK)
	p.wantRows("SELECT audited_by FROM audits WHERE stands", "Bob")

	p.winnow("correct", "laptops", "d1", record(5), "--by", "Bob").exits(0)
	corrected := wantConflict(ann.submits(second, "#record", "verdict", "right"), "corrected the record")
	equal(t, "its only button", ann.submits(corrected, "#record").status, http.StatusOK)
	p.wantRows("SELECT record->>'name', corrected_by FROM results", "Acme-5|Bob")
}

func TestAnAnswerThatThePageCannotGoOnWithSaysSo(t *testing.T) {
	p := newProject(t, settings{task: `review: ["true"]`})
	p.run(p.listings(2)).ends("waiting", "waiting")
	withKey := p.env
	p.env = slices.DeleteFunc(slices.Clone(p.env), func(variable string) bool { return strings.HasPrefix(variable, "PROVIDER_KEY=") })
	ann := p.desk().colleague("Ann")
	for range 2 { // before the next question, and after the last
		next := ann.submits(ann.gets(viewOf("waiting", "")), "#answer", "answer", "approved")
		contains(t, "the next page", next.page, "is stored, but the document is not finished", "PROVIDER_KEY")
	}
	p.env = withKey
	p.worker()
	p.awaitRows("SELECT succeeded FROM batches", "2")
	lacks(t, "the finished job", ann.gets(viewOf("waiting", "d1")).page, "not finished")
}

func TestCommandsNameWhatTheirUserSaw(t *testing.T) {
	p := newProject(t, settings{task: `review: ["true"]`})
	stampIn := func(c *process) string {
		return regexp.MustCompile(`s\w{8}-\w{8}`).FindString(c.exits(0).stdout.String())
	}
	p.run(p.listings(1)).ends("waiting")
	old := stampIn(p.answer())
	p.resubmit(2).ends("waiting")
	p.answer("d1", "--approve", "--stamp", old).exits(2).says("submitted again")
	p.answer("d1", "--approve").exits(2).says("not clear which one you mean", "lists what waits now")

	listed := p.answer()
	seen := stampIn(listed)
	listed.says("winnow answer laptops --stamp " + seen)
	for range 2 {
		p.answer("d1", "--approve", "--stamp", seen, "--note", "by phone").ends("succeeded")
	}

	seen = stampIn(p.winnow("show", "d1").exits(0).prints("note: by phone"))
	p.winnow("correct", "laptops", "d1", record(3), "--by", "Ann", "--stamp", seen).exits(0)
	p.winnow("correct", "laptops", "d1", record(4), "--by", "Bob", "--stamp", seen).exits(2).says("Ann has corrected it", "winnow show laptops")
	p.winnow("correct", "laptops", "d1", record(4), "--by", "Bob").exits(2).says("Ann has corrected it")
	p.winnow("correct", "laptops", "d1", record(4), "--by", "Bob", "--stamp", stampIn(p.winnow("show", "d1"))).exits(0)
	p.wantRows("SELECT corrected_by FROM corrections ORDER BY corrected_at", "Ann", "Bob")
}
