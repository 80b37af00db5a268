package e2e

import (
	"strings"
	"testing"
)

func TestADocumentThatCrashesEveryWorkerEndsAloneAsInternal(t *testing.T) {
	p := newProject(t, settings{})
	// Its neighbours' first two calls are in flight at its crashes, so they come under suspicion too.
	p.provider.script(when(func(c call) bool { return c.doc == 2 || c.try <= 2 }, rightAfter(nil)))
	tries := func(doc int) (n int) {
		for _, c := range p.provider.calls() {
			if c.doc == doc {
				n++
			}
		}
		return n
	}
	for crash := 1; crash <= 5; crash++ {
		run := p.run(p.listings(3))
		await(t, "the fatal call", func() bool { return tries(2) == crash && min(tries(1), tries(3)) >= min(crash, 2) })
		run.kill()
	}

	outcomes := p.run(p.listings(3)).ends("succeeded", "internal", "succeeded")
	contains(t, "the error", outcomes[1].Error, "5 workers in a row died")
	equal(t, "calls about it", tries(2), 5)
	p.wantAnnouncedAsExported("default")
}

func TestWorkersMigrateOnceAndAnOlderProgramStops(t *testing.T) {
	p := newProject(t, settings{})
	var workers []*process
	for range 4 {
		workers = append(workers, p.winnow("worker", "--listen", "0"))
	}
	for _, worker := range workers {
		worker.pages().await("/readyz", "200 ready")
	}
	// One transaction made them all.
	p.wantRows("SELECT count(DISTINCT xmin::text), count(*) = max(n) FROM winnow_private.migration", "1|t")

	p.query("INSERT INTO winnow_private.migration SELECT max(n) + 1 FROM winnow_private.migration")
	for _, command := range []string{"worker", "status", "run laptops " + p.listings(1)} {
		p.winnow(strings.Fields(command)...).exits(1).says("this program knows only", "upgrade Winnow")
	}
}
