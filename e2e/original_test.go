package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"winnow/internal/source/convert/sample"
)

const countOriginals = "SELECT count(*) FROM winnow_private.original"

func TestAFileIsStoredOnceUntilItsLastJobIsPruned(t *testing.T) {
	p := newProject(t, settings{})
	file := sample.Word(sample.Paragraph(listing(1)))
	p.write("in/a.docx", file)
	p.write("in/copy.docx", file)
	p.run("in").givesRecords(2)
	p.run("in/a.docx", "--batch", "other").givesRecords(1)
	p.wantRows(countOriginals, "1")
	p.wantRows("SELECT DISTINCT document, length(document_bytes) FROM jobs", fmt.Sprintf("%s|%d", listing(1), len(file)))

	p.winnow("prune", "laptops", "--batch", "other", "--text", "--yes").exits(0)
	p.wantRows(countOriginals, "1")
	p.winnow("prune", "laptops", "--batch", "default", "--text", "--yes").exits(0)
	p.wantRows(countOriginals, "0")

	p.worker()
	p.enqueue("in", "--wait").exits(0)
	p.wantRows(countOriginals, "0")
	p.provider.wantCalls(3)
}

func TestAFileThatCouldNotBeConvertedIsTriedAgain(t *testing.T) {
	p := newProject(t, settings{})
	page := p.write("a.html", "<p>"+listing(1))
	outcomes := p.run(page, "--max-text-size", "10").ends("too_long")
	contains(t, "the error", outcomes[0].Error, "a.html", "10 bytes")
	p.run(page).givesRecords(1)
	p.run(page).givesRecords(1)
	p.provider.wantCalls(1)
	p.wantRows("SELECT count(*) FROM revisions", "1")
}

func TestACancelledFileIsConvertedWhenItsBatchIsResumed(t *testing.T) {
	p := newProject(t, settings{})
	p.enqueue(p.write("a.html", "<p>"+listing(1))).exits(0)
	p.winnow("cancel", "laptops").exits(0)
	p.winnow("resume", "laptops").exits(0)
	p.worker()
	p.awaitRows("SELECT status, document FROM jobs", "succeeded|"+listing(1))
}

func TestAFileThatKillsWorkersIsRejectedUntilItIsSubmittedAgain(t *testing.T) {
	p := newProject(t, settings{})
	page := p.write("a.html", "<p>"+listing(1))
	p.enqueue(page).exits(0)
	p.winnow("cancel", "laptops").exits(0)
	p.query("UPDATE winnow_private.document SET crashes = 5")
	p.winnow("resume", "laptops").exits(0)
	p.worker()
	p.awaitRows("SELECT reason, error LIKE '5 workers in a row died%' FROM rejects", "unreadable|t")
	p.enqueue(page, "--wait").exits(0)
	p.wantRows("SELECT id FROM results", "a.html")
}

func TestAReplayConvertsAFileAgain(t *testing.T) {
	p := newProject(t, settings{main: "images: true"})
	scans := p.write("a.pdf", sample.PDF(slices.Repeat([]string{sample.Scan}, 51)...))
	p.run(scans).ends("too_long")
	p.configure(settings{main: "images: true", task: "pages: text"})
	contains(t, "the error", p.replay().ends("unreadable")[0].Error, "pages: text")
}

func TestAParkedFileIsConvertedAgainIfItsModelsNoLongerSeeImages(t *testing.T) {
	p := newProject(t, settings{main: "images: true"})
	file, err := filepath.Abs(filepath.Join(fileCases, "pdf_picture_beside_text.pdf"))
	must(t, err)
	p.provider.script(wrongKey)
	p.run(file).exits(1)
	p.provider.script(right)
	p.configure(settings{})
	p.run(file).givesRecords(1).prints(`"unread"`)
}

// queueAsText does what format version 1 did, which queued a file's text in place of the file. The upgrade follows.
func (p *project) queueAsText(texts map[string]string) {
	p.run(p.listings(1)).succeedsWith(1)
	for id, text := range texts {
		p.publish("winnow.jobs.laptops", text, "Winnow-Id", id)
	}
	p.query("UPDATE winnow_private.ledger SET files_since = now()")
}

// storeAsText also has those texts done.
func (p *project) storeAsText(texts map[string]string) {
	p.queueAsText(texts)
	worker := p.worker()
	p.awaitRows("SELECT count(*) FROM results", fmt.Sprint(1+len(texts)))
	worker.signal(syscall.SIGTERM).exits(0)
}

func TestFilesThatWereStoredAsTextAreNotBoughtAgain(t *testing.T) {
	for _, command := range []string{"run", "enqueue"} {
		t.Run(command, func(t *testing.T) {
			p := newProject(t, settings{})
			p.write("in/better.html", "<ol start=7><li>"+listing(2))
			p.storeAsText(map[string]string{"in/better.html": "- " + listing(2), "in/copied.html": listing(3)})
			p.write("in/copied.html", "<p>"+listing(3))
			stamps := regexp.MustCompile(`"stamp":"\w+"`)
			exported := stamps.FindAllString(p.winnow("export").exits(0).stdout.String(), -1)

			if command == "enqueue" {
				worker := p.worker()
				p.enqueue("in", "--wait").exits(0)
				worker.signal(syscall.SIGTERM).exits(0)
			}
			p.run("in").givesRecords(2).says("1 outcome came from an earlier release", "--redo")
			p.provider.wantCalls(3)
			p.wantRows("SELECT count(*) FROM revisions", "3")
			p.winnow("export").exits(0).prints(exported...)

			p.run("in", "--redo").givesRecords(2)
			p.provider.wantCalls(4)
			contains(t, "the request", p.provider.calls()[3].lastMessage(), "7. "+listing(2))
			p.winnow("show", "in/better.html", "--json").exits(0).prints(`"- `+listing(2), `"7. `+listing(2))
			lacks(t, "a later run", p.run("in").givesRecords(2).stderr.String(), "earlier release")
		})
	}
}

func TestAChangedFileDoesNotPassForTheTextThatWasStored(t *testing.T) {
	p := newProject(t, settings{})
	p.write("in/other.html", "<p>"+listing(40)) // older than the job, but about something else
	p.storeAsText(map[string]string{"in/edited.html": listing(2), "in/other.html": listing(3)})
	edited := p.write("in/edited.html", "<p>"+listing(2)+" Or more.")
	must(t, os.Chtimes(filepath.Join(p.dir, edited), time.Time{}, time.Now().Add(time.Second)))

	p.run("in").exits(2).says("other content for 2 documents")
	p.run("in", "--redo").givesRecords(2)
	p.provider.wantCalls(5)
}

func TestAnAdoptedFileKeepsItsVerdictAndItsIDUnderAnotherPath(t *testing.T) {
	p := newProject(t, settings{})
	p.write("in/a.html", "<p>"+listing(2))
	p.storeAsText(map[string]string{"a.html": listing(2)})
	p.query(`INSERT INTO winnow_private.audit (job, round, record, digest, cached, is_right, audited_by)
		SELECT id, round, record, digest, false, false, 'auditor' FROM winnow_private.job WHERE document_id = 'a.html'`)
	p.run("in").givesRecords(1).prints(`"id":"a.html"`, `"audit_verdict":"wrong"`)
	p.provider.wantCalls(2)
}

func TestTextThatIsSubmittedNowIsNotTakenForAFile(t *testing.T) {
	p := newProject(t, settings{})
	page := p.write("a.html", "<p>"+listing(1))
	p.run(p.write("rows.jsonl", fmt.Sprintf(`{"id":"a.html","text":%q}`, listing(1)))).givesRecords(1)
	p.run(page).exits(2).says("other content for 1 document")
}

func TestAFileAndItsQueuedTextAreOneJob(t *testing.T) {
	p := newProject(t, settings{})
	const files = 20
	texts := map[string]string{}
	for n := range files {
		texts[p.write(fmt.Sprintf("in/%d.html", n), "<p>"+listing(n))] = listing(n)
	}
	p.queueAsText(texts)
	p.run("in").givesRecords(files)
	p.provider.wantCalls(1 + files)
}

func TestARowThatIsNowReadBetterIsNotBoughtAgain(t *testing.T) {
	p := newProject(t, settings{})
	p.storeAsText(map[string]string{"a": "item: Petty cash\nbalance: 340.25"})
	rows := [][]any{{"id", "item", "balance", "shop"}, {"a", "Petty cash", sample.Formatted{Value: -340.25, Format: "0.00;[Red]0.00"}, "north"}}
	args := []string{p.write("book.xlsx", sample.Workbook(sample.Sheet{Name: "May", Rows: rows})), "--text-field", "item,balance"}

	worker := p.worker()
	p.enqueue(append(args, "--wait")...).exits(0)
	worker.signal(syscall.SIGTERM).exits(0)
	p.run(args...).givesRecords(1).says("1 outcome came from an earlier release")
	p.provider.wantCalls(2)
	p.wantRows("SELECT meta->>'shop' FROM results WHERE id = 'a'", "north")

	p.run(append(args, "--redo")...).givesRecords(1)
	contains(t, "the request", p.provider.calls()[2].lastMessage(), "balance: -340.25")
}

// givesRecords checks that so many documents have succeeded, whatever their ids.
func (c *process) givesRecords(n int) *process {
	c.ends(slices.Repeat([]string{"succeeded"}, n)...)
	return c.exits(0)
}
