package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"winnow/internal/source/convert/sample"
)

// labelled is a line of a file of examples.
func labelled(n int, more string) string {
	return fmt.Sprintf(`{"document":%q,"record":%s%s}`+"\n", listing(n), record(n), more)
}

var exampleAnswer = regexp.MustCompile(`"name":"Acme-(\d+)","weight_kg":([\d.]+)`)

// examples lists the records that a call was shown before its document, each as its number and weight, in sorted order.
func (c call) examples() string {
	var shown []string
	for _, m := range c.messages {
		if found := exampleAnswer.FindStringSubmatch(m.Content); found != nil && m.Role == "assistant" {
			shown = append(shown, found[1]+":"+found[2])
		}
	}
	slices.Sort(shown)
	return strings.Join(shown, " ")
}

func (p *provider) lastCall() call { return p.calls()[p.count()-1] }

// wantShown runs one row in a batch of its own, and checks its examples.
func (p *project) wantShown(row, want string) {
	p.t.Helper()
	batch := fmt.Sprint("b", p.provider.count())
	p.run(p.write("one.jsonl", row), "--batch", batch, "--no-cache").ends("succeeded")
	equal(p.t, "the examples of "+row, p.provider.lastCall().examples(), want)
}

func (p *project) wantRequestsRebuilt(id string, calls ...call) {
	p.t.Helper()
	var story struct {
		Attempts []struct{ Messages []message }
	}
	must(p.t, json.Unmarshal([]byte(p.winnow("show", id, "--batch", "default", "--json").exits(0).stdout.String()), &story))
	equal(p.t, "attempts", len(story.Attempts), len(calls))
	for i, c := range calls {
		equal(p.t, "the request that show rebuilds", fmt.Sprint(story.Attempts[i].Messages), fmt.Sprint(c.messages))
	}
}

func TestADocumentIsShownItsNearestExamples(t *testing.T) {
	p := newProject(t, settings{task: `prompt: "Listing: {{.Document}}", examples: {file: labelled.jsonl, nearest: 1}`})
	p.write("labelled.jsonl", labelled(7, "")+`{"text":"A red Acme-8 of 8.5 kg.","record":`+record(8)+"}\n"+
		`{"document":"A red one.","record":{"name":1}}`+"\n{oops\n"+labelled(9, ""))
	input := p.write("red.jsonl", `{"id":"r1","text":"A red Acme-1."}`+"\n"+`{"id":"r2","text":"A red Acme-2."}`)

	p.winnow("enqueue", "laptops", input, "--dry-run").exits(0).prints("--- examples: labelled.jsonl:2").says("with their examples")
	p.winnow("check", "--offline").exits(0).prints("line 3: the record would not be accepted", "line 4", "2 of 5 examples cannot be used")
	p.run(input).exits(0).says("line 3", "2 of 5 examples")
	first := p.provider.calls()[0]
	equal(t, "the turns", fmt.Sprint(first.messages[1:3]), `[{user Listing: A red Acme-8 of 8.5 kg.} {assistant {"record": `+record(8)+`}}]`)
	p.wantRequestsRebuilt(fmt.Sprint("r", first.doc), first)
	p.wantRows("SELECT DISTINCT output FROM events WHERE kind = 'examples'", `["labelled.jsonl:2"]`)
	p.wantRows("SELECT count(*) FROM winnow_private.example", "1")

	p.write("labelled.jsonl", labelled(6, ""))
	p.run(input).ends("succeeded", "succeeded")
	p.provider.wantCalls(2)

	p.write("labelled.jsonl", `{"id":"d1","record":`+record(1)+"}")
	p.run(input).exits(2).says("line 1", "--with-documents")
	must(t, os.Remove(filepath.Join(p.dir, "labelled.jsonl")))
	p.run(input).exits(2).says("labelled.jsonl")
	p.winnow("export", "laptops").exits(0)
}

func TestACrashAndANewFileChangeNoJobsExamples(t *testing.T) {
	p := newProject(t, settings{task: "examples: {file: labelled.jsonl, nearest: 2}"})
	p.write("labelled.jsonl", labelled(7, "")+labelled(8, ""))
	p.provider.script(rightAfter(nil))
	run := p.run(p.listings(1))
	p.provider.awaitCalls(1)
	run.kill()

	p.write("labelled.jsonl", labelled(5, "")+labelled(6, ""))
	p.provider.script(when(firstTries(2), always(text("Acme-1 is a fine laptop."))))
	p.run(p.listings(1)).succeedsWith(1)
	p.provider.wantCalls(3)
	for _, c := range p.provider.calls() {
		equal(t, "the examples", c.examples(), "7:7.5 8:8.5")
	}
	p.wantRequestsRebuilt("d1", p.provider.calls()...)
	p.replay("d1").succeedsWith(1)
	equal(t, "the examples of a replay", p.provider.lastCall().examples(), "5:5.5 6:6.5")
}

func TestPeopleFillThePoolOfARunningWorker(t *testing.T) {
	p := newProject(t, settings{task: `examples: {nearest: 5}, review: ["record.name == 'Acme-3'"]`})
	p.enqueue(p.listings(4), "--batch", "night")
	p.enqueue(p.listingsFrom(5, 5))
	p.worker()
	p.awaitRows("SELECT count(*) FROM jobs WHERE status IN ('succeeded', 'waiting')", "5")
	last := 10
	awaitShown := func(want string) {
		t.Helper()
		await(t, "the examples "+want, func() bool {
			last++
			p.publish("winnow.jobs.laptops.later", listing(last), "Winnow-Id", fmt.Sprint("d", last))
			p.awaitRows(fmt.Sprintf("SELECT status FROM jobs WHERE id = 'd%d'", last), "succeeded")
			return p.provider.lastCall().examples() == want
		})
	}
	awaitShown("")

	p.winnow("correct", "laptops", "d1", `{"name":"Acme-1","weight_kg":11}`, "--batch", "night").exits(0)
	p.winnow("answer", "laptops", "d3", "--approve", "--batch", "night").exits(0)
	auditor := p.auditor()
	auditor.judges("right")
	awaitShown("1:11 3:3.5 5:5.5")

	p.winnow("correct", "laptops", "d1", `{"name":"Acme-1","weight_kg":12}`, "--batch", "night").exits(0)
	auditor.judgeAt(auditPath+"&id=d5", "wrong")
	awaitShown("1:12 3:3.5")

	calls := p.provider.count()
	p.run(p.listingsFrom(4, 4), "--batch", "night").ends("succeeded")
	p.provider.wantCalls(calls)
	p.wantRows("SELECT count(DISTINCT task_version) FROM jobs", "1")
}

func TestExamplesStayWithinTheCachesScope(t *testing.T) {
	p := newProject(t, settings{task: "examples: {file: labelled.jsonl}, cache: {ttl: 1h, scope: tenant}"})
	p.write("labelled.jsonl", labelled(7, "")+labelled(8, `,"meta":{"tenant":"a"}`)+labelled(9, `,"tenant":"b"`))
	ofTenant := func(n int, tenant string) string {
		return strings.Replace(row(n), "}", `,"tenant":"`+tenant+`"}`, 1)
	}
	p.run(p.write("first.jsonl", ofTenant(1, "a")+row(2))).succeedsWith(2).says("1 example with no tenant will be shown in every scope")
	p.winnow("correct", "laptops", "d1", `{"name":"Acme-1","weight_kg":11}`).exits(0)
	p.winnow("correct", "laptops", "d2", `{"name":"Acme-2","weight_kg":22}`).exits(0)

	p.wantShown(ofTenant(3, "a"), "1:11 7:7.5 8:8.5")
	p.wantShown(ofTenant(3, "b"), "7:7.5 9:9.5")
	p.wantShown(row(3), "7:7.5")
}

func TestADocumentIsNeverItsOwnExample(t *testing.T) {
	p := newProject(t, settings{task: "examples: {file: labelled.jsonl}"})
	p.write("labelled.jsonl", labelled(7, `,"id":"seven"`))
	p.run(p.listings(1)).succeedsWith(1)
	p.winnow("correct", "laptops", "d1", `{"name":"Acme-1","weight_kg":11}`).exits(0)

	p.wantShown(row(2), "1:11 7:7.5")
	p.wantShown(`{"id":"copy","text":" THE Acme-1  weighs 1.5kg."}`, "7:7.5")
	p.wantShown(`{"id":"d1","text":"Acme-1, revised"}`, "7:7.5")
	p.wantShown(`{"id":"seven","text":"Acme-7, revised"}`, "1:11")
	p.wantShown(row(7), "1:11")
}

func TestAPrunedDocumentIsAnExampleNowhere(t *testing.T) {
	p := newProject(t, settings{task: "examples: {nearest: 2}"})
	p.run(p.listings(1), "--batch", "old").succeedsWith(1)
	p.winnow("correct", "laptops", "d1", `{"name":"Acme-1","weight_kg":11}`, "--batch", "old").exits(0)
	p.run(p.listingsFrom(2, 2)).ends("succeeded")
	p.wantRequestsRebuilt("d2", p.provider.lastCall())
	gold := p.winnow("export", "laptops", "--batch", "old", "--format", "gold", "--with-documents").exits(0).stdout.String()

	p.winnow("prune", "laptops", "--batch", "old", "--text", "--yes").exits(0)
	p.wantRows("SELECT count(*) FROM winnow_private.example", "0")
	p.winnow("show", "d2").exits(0).prints("user: (pruned)")
	p.wantShown(row(3), "")

	p.write("gold.jsonl", gold)
	p.configure(settings{task: "examples: gold.jsonl"})
	p.wantShown(row(4), "1:11")
}

func TestAFilesExampleIsPrunedWithTheLastJobThatWasShownIt(t *testing.T) {
	p := newProject(t, settings{task: "examples: labelled.jsonl"})
	p.write("labelled.jsonl", labelled(7, "")+labelled(8, ""))
	p.worker()
	read := func(n int, batch string) {
		p.enqueue(p.listingsFrom(n, n), "--batch", batch)
		p.awaitRows("SELECT succeeded FROM batches WHERE batch = '"+batch+"'", "1")
	}
	read(1, "first")
	read(2, "second")
	p.winnow("prune", "laptops", "--batch", "first", "--text", "--yes").exits(0)
	p.wantRows("SELECT count(*) FROM winnow_private.example", "2")
	p.winnow("prune", "laptops", "--batch", "second", "--text", "--yes").exits(0)
	p.wantRows("SELECT count(*) FROM winnow_private.example", "0")

	read(3, "default")
	p.wantRequestsRebuilt("d3", p.provider.lastCall())
}

func TestAnExampleThatTripsAContentFilterRejectsNoDocument(t *testing.T) {
	p := newProject(t, settings{task: "examples: labelled.jsonl"})
	p.write("labelled.jsonl", labelled(7, ""))
	p.provider.script(when(func(c call) bool { return c.examples() != "" || c.doc == 2 }, always(failure(400, "content_filter", "The prompt was filtered."))))
	p.run(p.listings(2)).ends("succeeded", "refused")
}

func TestAPictureIsNoExampleButGetsThem(t *testing.T) {
	p := newProject(t, settings{main: "images: true", task: "examples: labelled.jsonl"})
	p.write("labelled.jsonl", labelled(7, ""))
	p.provider.script(func(c call) reply { return giving(c, record(1)) })
	p.write("in/photo.png", sample.PNG(60, 40))
	p.write("in/scan.pdf", sample.PDF(sample.Text(listing(2)), sample.Scan))
	p.write("in/text.pdf", sample.PDF(sample.Text(listing(3))))
	p.run("in").ends("succeeded", "succeeded", "succeeded")
	for _, c := range p.provider.calls() {
		var turns []json.RawMessage
		must(t, json.Unmarshal(c.body["messages"], &turns))
		equal(t, "the examples", c.examples(), "7:7.5")
		equal(t, "the images in the document's turn", strings.Count(string(turns[len(turns)-1]), "data:image/"), c.images())
	}
	for n, id := range []string{"in/photo.png", "in/scan.pdf", "in/text.pdf"} {
		p.correct(id, record(4+n)).exits(0)
	}
	p.wantShown(row(9), "6:6.5 7:7.5")
}

func TestAQuoteCountsTheExamplesThatHaveJoinedThePool(t *testing.T) {
	p := newProject(t, settings{task: "examples: {nearest: 1}"})
	p.run(p.write("long.jsonl", row(1)+fmt.Sprintf(`{"id":"long","text":"Acme-2%s"}`, strings.Repeat(" big", 2000)))).exits(0)
	quote := func() float64 {
		var plan struct {
			Cost json.Number `json:"likely_cost_usd"`
		}
		must(t, json.Unmarshal([]byte(p.replay("d1", "--dry-run", "--json").exits(0).stdout.String()), &plan))
		cost, err := plan.Cost.Float64()
		must(t, err)
		return cost
	}
	before := quote()
	p.winnow("correct", "laptops", "long", record(3)).exits(0)
	after := quote()
	equal(t, "what 2,000 tokens add to the quote", fmt.Sprintf("%.3f", after-before), "0.002")
	p.replay("d1").succeedsWith(1)
	equal(t, "the quote once they have been shown", fmt.Sprintf("%.3f", quote()), fmt.Sprintf("%.3f", after))
}
