package e2e

import (
	"strings"
	"testing"
)

func TestAResumedRunCountsEachDocumentOnce(t *testing.T) {
	p := newProject(t, settings{task: "budget_usd: 0.03"})
	large := `{"id":"large","text":"` + listing(1) + `","pad":"` + strings.Repeat("x", 1<<16) + "\"}\n" // goes to the object store
	input := p.write("large.jsonl", large)
	for range 3 {
		p.run(p.listings(500), input).exits(1).says("the budget of $0.03")
		status := p.batchStatus()
		equal(t, "documents in status", status.Queued+status.Pending+status.Succeeded, 501)
		p.wantRows("SELECT queued + pending + succeeded, succeeded > 0 FROM batches", "501|t")
	}

	p.configure(settings{})
	equal(t, "lines", len(p.run(p.listings(500), input).exits(0).says("501 succeeded").outcomes()), 501)
	p.provider.wantCalls(501)
}

func TestAResumedRunPublishesWhatIsMissingOrQueuedWithOtherText(t *testing.T) {
	p := newProject(t, settings{})
	p.enqueue(p.listings(2))
	p.publish("winnow.jobs.laptops", listing(9), "winnow-id", "d1")
	p.run(p.listings(3)).succeedsWith(3)
	p.wantRows("SELECT record->>'name' FROM results ORDER BY id", "Acme-1", "Acme-2", "Acme-3")
}

func TestFilesThatHaveEndedAreNotQueuedAgain(t *testing.T) {
	p := newProject(t, settings{})
	p.write("in/a.txt", listing(1))
	p.run("in").ends("succeeded")
	p.winnow("pause", "laptops").exits(0)

	p.run("in").ends("succeeded") // a paused batch would never take a message
}
