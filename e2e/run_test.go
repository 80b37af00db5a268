package e2e

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestRunPrintsInInputOrder(t *testing.T) {
	p := newProject(t, settings{})
	restDone := make(chan struct{})
	p.provider.script(when(aboutDoc(1), rightAfter(restDone)))

	run := p.run(p.listings(20))
	p.awaitRows("SELECT count(*) FROM results", "19")
	close(restDone)

	run.succeedsWith(20)
	p.provider.wantCalls(20) // and so no call to warm up
	lacks(t, "messages off a terminal", run.stderr.String(), "\x1b", "\r")
	p.wantRows("SELECT task, batch, record, model, attempts, fallback, cached FROM results WHERE id = 'd3'",
		`laptops|default|{"name": "Acme-3", "weight_kg": 3.5}|main|1|f|f`)
	p.wantRows("SELECT state, queued, pending, waiting, succeeded, rejected, cancelled FROM batches", "done|0|0|0|20|0|0")
}

func TestRunningAgainIsFree(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(when(aboutDoc(2), declining))
	first := p.run(p.listings(3)).exits(0)

	again := p.run(p.listings(3)).exits(0).says("3 had ended in an earlier run", "this run: 0 calls, cost $0.00")
	equal(t, "the second output", again.stdout.String(), first.stdout.String())
	p.provider.wantCalls(3)

	p.run(p.listings(4)).ends("succeeded", "not_in_document", "succeeded", "succeeded")
	p.provider.wantCalls(4)
}

func TestAnotherBatchIsAnotherJob(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(2)).succeedsWith(2)
	p.run(p.listings(2), "--batch", "2026.03").succeedsWith(2)
	p.wantRows("SELECT batch, count(*) FROM attempts GROUP BY 1 ORDER BY 1", "2026.03|2", "default|2")
}

func TestChangedTextIsANewRevision(t *testing.T) {
	p := newProject(t, settings{})
	version := func(n int) string { return p.write("one.jsonl", fmt.Sprintf(`{"id":"a","text":%q}`, listing(n))) }

	p.run(version(1)).exits(0).prints(record(1))
	p.run(version(2), "--redo").exits(0).prints(record(2))
	p.wantRows("SELECT id, record->>'name' FROM results", "a|Acme-2")
	p.wantAttempts("a", "main first accepted", "main first accepted")

	p.run(version(1), "--redo").exits(0).prints(record(1))
	p.wantRows("SELECT id, record->>'name' FROM results", "a|Acme-1")
	p.provider.wantCalls(2)
}

func TestTheClosingStatementAddsUp(t *testing.T) {
	p := newProject(t, settings{main: "output: text", task: "models: [main, spare], max_retries: 1"})
	p.provider.script(func(c call) reply {
		switch {
		case c.doc == 1:
			return text("{'name': 'Acme-1', 'weight_kg': 1.5,}")
		case c.doc == 2 && c.try == 1, c.doc == 3 && c.model == "main", c.doc == 4:
			return wrong(c)
		case c.doc == 5:
			return declining(c)
		default:
			return right(c)
		}
	})
	run := p.run(p.listings(8)).exits(0)

	p.provider.wantCalls(14)
	run.says("laptops/default: 8 documents",
		"6 succeeded (3 at the first try, 1 after a local repair, 1 after a re-ask, 1 from a fallback model)",
		"2 rejected (1 invalid_output, 1 not_in_document)",
		"14 calls, cost $"+p.provider.bill().String()+"\n")
	p.wantRows("SELECT id FROM attempts WHERE repairs <> '{}'", "d1")
	p.wantRows("SELECT model, purpose, calls FROM costs ORDER BY 1, 2", "main|first|8", "main|reask|3", "spare|fallback|2", "spare|reask|1")
}

func TestMaxRejectRate(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(when(aboutDoc(1), declining))

	strict := p.run(p.listings(4), "--max-reject-rate", "20%").exits(3).says("25% were rejected")
	equal(t, "lines printed all the same", len(strict.outcomes()), 4)
	p.run(p.listings(4), "--max-reject-rate", "0.25").exits(0)
}

func TestRunWorksOnStandardInputAsItArrives(t *testing.T) {
	p := newProject(t, settings{})
	stdin, pipe := io.Pipe()
	defer pipe.Close()
	run := p.command("winnow", "run", "laptops", "-").reading(stdin).start()

	fmt.Fprint(pipe, row(1))
	p.awaitRows("SELECT id FROM results", "d1")
	fmt.Fprint(pipe, row(2))
	must(t, pipe.Close())
	run.succeedsWith(2)
}

func TestRunWorksOnItsOwnBatchOnly(t *testing.T) {
	p := newProject(t, settings{})
	p.leavesWork = true
	p.enqueue(p.listings(5), "--batch", "later")
	p.run(p.listings(2)).succeedsWith(2)
	p.provider.wantCalls(2)
	equal(t, "messages of the other batch", p.messages(), 5)
}

func TestRunOwnsUpToTheCallsForDocumentsThatWereQueuedAheadOfIt(t *testing.T) {
	p := newProject(t, settings{})
	p.enqueue(p.listings(3))
	last := p.write("last.jsonl", `{"id":"d4","text":"`+listing(4)+`"}`+"\n")
	p.provider.script(func(c call) reply {
		if c.doc == 4 {
			p.provider.awaitCalls(4)
		}
		return right(c)
	})
	p.run(last).exits(0).says("1 call, cost", "other documents of the batch had 3 calls")
	lacks(t, "the summary", p.run(last).exits(0).stderr.String(), "other documents")
}

func TestATerminalShowsALiveLine(t *testing.T) {
	p := newProject(t, settings{main: "breaker: {failures: 2, cooldown: 300ms}"})
	p.provider.script(overloaded)
	run := p.command("winnow", "run", "laptops", p.listings(3)).startOnTerminal()
	run.awaitSaying("0/3 done · 0 rejected · $0.00 · parked: main: calls keep failing")

	p.provider.script(right)
	run.succeedsWith(3)
	screen := run.stderr.String()
	contains(t, "what follows the live line", screen[strings.LastIndex(screen, "\x1b[K"):], "3 succeeded")
}

func TestTwoRunsOfTheSameInputShareTheWork(t *testing.T) {
	p := newProject(t, settings{main: "concurrency: 4"})
	bothWorking := make(chan struct{})
	p.provider.script(rightAfter(bothWorking))
	input := p.listings(100)
	first, second := p.run(input), p.run(input)
	p.provider.awaitCalls(5)
	close(bothWorking)

	first.succeedsWith(100)
	second.succeedsWith(100)
	p.provider.wantCalls(100)
}

func TestAnOlderRevisionThatEndsLaterDoesNotWin(t *testing.T) {
	p := newProject(t, settings{})
	revised := make(chan struct{})
	p.provider.script(when(aboutDoc(1), func(c call) reply {
		c.waitFor(revised)
		return when(firstTries(1), wrong)(c)
	}))
	older := p.run(p.listings(1))
	p.provider.awaitCalls(1)

	newer := p.run(p.write("newer.jsonl", fmt.Sprintf(`{"id":"d1","text":%q}`, listing(2))), "--redo")
	p.awaitRows("SELECT record->>'name' FROM results", "Acme-2")
	close(revised)

	newer.exits(0).prints(record(2))
	older.succeedsWith(1)
	p.wantRows("SELECT record->>'name' FROM results", "Acme-2")
}
