package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/shopspring/decimal"
)

// february has the ids d1 to dn again, for the laptops 101 and up.
func (p *project) february(n int) string {
	var rows strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&rows, `{"id":"d%d","text":%q}`+"\n", i, listing(100+i))
	}
	return p.write("february.jsonl", rows.String())
}

// runFromPipe starts a run whose input stays open until the test closes it.
func (p *project) runFromPipe(args ...string) (*process, io.WriteCloser) {
	p.t.Helper()
	run := p.command("winnow", append([]string{"run", "laptops", "-", "--format", "jsonl"}, args...)...)
	input, err := run.cmd.StdinPipe()
	must(p.t, err)
	return run.start(), input
}

func (p *project) feed(input io.Writer, first, last int) {
	p.t.Helper()
	for n := first; n <= last; n++ {
		_, err := io.WriteString(input, row(n))
		must(p.t, err)
	}
}

func TestARecordThatAnEnumMayHaveForcedIsAskedForAgain(t *testing.T) {
	p := newProject(t, settings{})
	schema := func(names string) {
		p.write("laptop.schema.json", strings.Replace(laptopSchema, `{"type": "string"}`, `{"enum": [`+names+`]}`, 1))
	}
	schema(`"Acme-1"`)
	p.provider.script(func(c call) reply { return giving(c, `{"name":"Acme-1","weight_kg":2.5}`) })
	p.run(p.listingsFrom(2, 2)).ends("succeeded")

	schema(`"Acme-1", "Acme-2"`)
	p.provider.script(right)
	p.run(p.listingsFrom(2, 2)).exits(2).says("1 document ended under another version")
	p.run(p.listingsFrom(2, 2), "--redo").exits(0).says("1 to be asked only for name").prints(record(2))
	p.provider.wantCalls(2)
}

func TestAModelIsWhatItIsAndNotItsName(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(2)).succeedsWith(2)
	config, err := os.ReadFile(filepath.Join(p.dir, "winnow.yaml"))
	must(t, err)
	edit := func(pairs ...string) { p.write("winnow.yaml", strings.NewReplacer(pairs...).Replace(string(config))) }

	edit("  main: {", "  cheap: {", "[main]", "[cheap]")
	p.run(p.listings(2)).succeedsWith(2)
	edit("[main]", "[main, spare]") // a record of the first model owes nothing to a fallback
	p.run(p.listings(2)).succeedsWith(2)

	for _, other := range []string{"model: main, temperature: 0.7", "model: newer"} {
		edit("model: main", other)
		p.run(p.listings(2)).exits(2).says("2 documents ended under another version of the task or other models")
	}
	p.provider.wantCalls(2)
	p.run(p.listings(2), "--redo").succeedsWith(2)
	equal(t, "calls to the new model", len(p.provider.callsTo("newer")), 2)
	p.run(p.listings(2), "--redo").succeedsWith(2)
	p.provider.wantCalls(4)
	p.query("UPDATE winnow_private.attempt SET model = 'newer' WHERE round = 2") // the books pair calls by name
}

func TestOtherContentReplacesFinishedDocumentsOnlyWithConsent(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(3)).succeedsWith(3)

	asked := p.run(p.february(4)).exits(2).says("other content for 3 documents", "about $0.000", "--redo", "--keep", "--batch")
	equal(t, "standard output", asked.stdout.String(), "")
	p.provider.wantCalls(3)

	p.run(p.february(4), "--keep").exits(0).says("the new content of 3 documents was left out").prints(record(1), record(104))
	p.provider.wantCalls(4)

	run := p.command("winnow", "run", "laptops", p.february(4)).startOnTerminal().awaitSaying("Replace them?")
	fmt.Fprintln(run.keyboard, "yes")
	equal(t, "the first record", string(run.ends("succeeded", "succeeded", "succeeded", "succeeded")[0].Record), record(101))
	p.provider.wantCalls(7)

	p.run(p.listings(3), "--redo").succeedsWith(3).says("about $0.00.")
	p.provider.wantCalls(7)
}

func TestMendingWhatCouldNotBeReadNeedsNoConsent(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.write("in.jsonl", `{"id":"d1","text":""}`+"\n")).ends("unreadable")
	p.run(p.listings(1)).succeedsWith(1)
}

func TestASlowInputHoldsBackOnlyWhatWouldReplace(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.february(1)).ends("succeeded")

	run, input := p.runFromPipe()
	p.feed(input, 1, 1200) // the reader looks at the first thousand rows before it gives any
	p.awaitRows("SELECT count(*) FROM results", "1200")
	must(t, input.Close())
	run.exits(2).says("other content for 1 document")
	p.wantRows("SELECT record->>'name' FROM results WHERE id = 'd1'", "Acme-101")
}

func TestASecondRunWithAnotherTaskIsRefused(t *testing.T) {
	p := newProject(t, settings{main: "concurrency: 1"})
	refused := make(chan struct{})
	p.provider.script(rightAfter(refused))
	first := p.run(p.listings(5))
	p.provider.awaitCalls(1)
	same := p.run(p.listings(5))
	p.awaitRows("SELECT count(*) FROM winnow_private.batch_lease", "2")

	for _, other := range []string{newWording, "models: [spare]"} {
		p.configure(settings{task: other})
		p.run(p.listingsFrom(6, 9)).exits(1).says("a `winnow run` is at work on the batch", "--batch")
		p.winnow("replay", "laptops").exits(1).says("is at work on the batch")
	}
	close(refused)
	first.succeedsWith(5)
	same.succeedsWith(5)
	p.provider.wantCalls(5)
	for _, c := range p.provider.calls() {
		lacks(t, "a request", c.text(), "with care")
	}
}

func TestARunThatWasKilledKeepsNobodyOut(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(rightAfter(nil))
	run := p.run(p.listings(1), "--ack-wait", "1h")
	p.provider.awaitCalls(1)
	run.signal(syscall.SIGKILL).kill()

	p.provider.script(right)
	p.configure(settings{task: newWording})
	p.run(p.listings(1)).succeedsWith(1)
}

func TestABatchIsNotPrunedUnderARunThatHasCaughtUp(t *testing.T) {
	p := newProject(t, settings{})
	run, input := p.runFromPipe()
	p.feed(input, 1, 1100)
	p.awaitRows("SELECT succeeded, pending FROM batches", "1100|0")

	p.winnow("prune", "--batch", "default", "--yes").exits(0).says("a `winnow run` is at work on it", "nothing to prune")
	must(t, input.Close())
	run.succeedsWith(1100)
}

func TestPruneRemovesNothingThatCameAfterItsQuestion(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(1)).succeedsWith(1)
	prune := p.command("winnow", "prune", "laptops").startOnTerminal().awaitSaying("[y/n]")
	p.run(p.listings(3)).succeedsWith(3)

	fmt.Fprintln(prune.keyboard, "yes")
	prune.exits(1).says("nothing was removed")
	p.wantRows("SELECT count(*) FROM results", "3")
}

func TestAFileIsOneJobHoweverItsPathIsTyped(t *testing.T) {
	p := newProject(t, settings{})
	p.write("inv/a.txt", listing(1))
	p.write("inv/b.txt", listing(2))
	p.run("inv/").ends("succeeded", "succeeded")
	equal(t, "the id", p.run("inv/a.txt").ends("succeeded")[0].ID, "inv/a.txt")

	// A ledger that was written before paths were stored.
	p.query("DELETE FROM winnow_private.file")
	equal(t, "the id", p.run("./inv/b.txt").ends("succeeded")[0].ID, "inv/b.txt")
	p.run("inv").ends("succeeded", "succeeded")

	// Both ids are in the queue before the ledger has either.
	p.write("more/c.txt", listing(3))
	p.enqueue("more/c.txt")
	p.run("more").ends("succeeded")
	p.provider.wantCalls(3)
	p.wantRows("SELECT count(*) FROM jobs", "3")

	p.write("inv/b.txt", listing(4))
	p.run("inv/b.txt").exits(2).says("other content for 1 document")
	p.run("inv/b.txt", "--redo").exits(0).prints(`"id":"inv/b.txt"`, record(4))

	// Another file is another job, even with the same name and bytes.
	p.write("copy/inv/a.txt", listing(1))
	equal(t, "the id", p.run("copy").ends("succeeded")[0].ID, "copy/inv/a.txt")
}

func TestCancelNeedsNoKeyAndCanMakeNoCall(t *testing.T) {
	p := newProject(t, settings{})
	p.enqueue(p.write("in.jsonl", row(1)+"broken\n"))
	p.enqueue(p.listingsFrom(2, 3000))
	keyless := p.command("winnow", "cancel", "laptops")
	keyless.cmd.Env = append(keyless.cmd.Env, "PROVIDER_KEY=")
	keyless.start().exits(0)
	p.wantRows("SELECT cancelled, rejected, queued, pending FROM batches", "3000|1|0|0")

	p.enqueue(p.listings(3000), "--batch", "resumed")
	cancel := p.winnow("cancel", "laptops", "--batch", "resumed")
	p.awaitRows("SELECT state FROM batches WHERE batch = 'resumed'", "cancelled")
	p.winnow("resume", "laptops", "--batch", "resumed").exits(0)
	cancel.exits(0)
	p.wantRows("SELECT cancelled, rejected FROM batches WHERE batch = 'resumed'", "0|0")
	p.provider.wantCalls(0)
	p.leavesWork = true
}

func TestAReplayThatCannotRunLeavesTheRejects(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0"})
	p.provider.script(when(aboutDoc(1), wrong))
	p.run(p.listings(2)).ends("invalid_output", "succeeded")
	untouched := func() { p.wantRows("SELECT status FROM jobs ORDER BY id", "rejected", "succeeded") }

	p.winnow("pause", "laptops").exits(0)
	p.winnow("replay", "laptops").exits(1).says("paused", "winnow resume laptops")
	untouched()

	p.winnow("resume", "laptops", "--budget", "0.0005").exits(0)
	p.winnow("replay", "laptops").exits(1).says("budget", "--budget")
	p.winnow("replay", "laptops", "--no-wait").exits(1).says("budget")
	p.configure(settings{task: "max_retries: 0, " + newWording})
	p.run(p.listings(2), "--redo").exits(1).says("budget")
	untouched()
	p.provider.wantCalls(2)
}

func TestEachQuoteIsCloseToItsBill(t *testing.T) {
	const dear = "price: {input: 30, output: 120}"
	p := newProject(t, settings{spare: dear, task: "max_retries: 1"})
	p.provider.script(wrong)
	p.run(p.listings(10)).exits(0)
	p.checkBooks()
	p.databaseURL, p.leavesWork = "", true // from here on, the books' prices are not the harness's
	spent := func() decimal.Decimal { return decimal.RequireFromString(p.query("SELECT cost_usd FROM batches")) }
	check := func(what string, quote func() string, buy func()) {
		t.Helper()
		quoted, before := decimal.RequireFromString(quote()), spent()
		buy()
		if ratio := quoted.Div(spent().Sub(before)).InexactFloat64(); ratio < 0.85 || ratio > 1.15 {
			t.Errorf("%s: $%s was quoted, and $%s billed", what, quoted, spent().Sub(before))
		}
	}
	replay := func(what string, args ...string) {
		t.Helper()
		check(what, func() string {
			var plan struct {
				Cost json.Number `json:"likely_cost_usd"`
			}
			must(t, json.Unmarshal([]byte(p.replay(append(args, "--dry-run", "--json")...).stdout.String()), &plan))
			return plan.Cost.String()
		}, func() { p.replay(args...) })
	}
	redo := func(what, input string) {
		t.Helper()
		check(what, func() string {
			_, quote, _ := strings.Cut(p.run(input).exits(2).stderr.String(), "about $")
			return strings.TrimSuffix(strings.Fields(quote)[0], ".")
		}, func() { p.run(input, "--redo").exits(0) })
	}

	p.configure(settings{spare: dear, task: "max_retries: 1, models: [main, spare]"})
	replay("a replay with a new fallback")
	replay("a replay through both models")
	p.configure(settings{spare: dear, task: "max_retries: 1, models: [main, spare], instructions: " + strings.Repeat("Read the words with care. ", 40)})
	redo("a redo with a longer prompt", p.listings(10))
	redo("longer documents", p.write("long.jsonl", strings.ReplaceAll(row(1)+row(2), "The ", strings.Repeat("More text. ", 300))))
	replay("a replay to one model", "--model", "spare")

	p.provider.script(right)
	p.configure(settings{spare: dear, task: "max_retries: 1, cache: {ttl: 1h}"})
	p.run(p.copies(2, listing(50), "")).exits(0)
	replay("a replay of a copy, which has no calls of its own", p.query("SELECT id FROM results WHERE cached"))
}

func TestARunAsksBeforeItDoesAnotherRunsDocumentsUnderItsOwnTask(t *testing.T) {
	p := newProject(t, settings{task: "budget_usd: 0.000001"})
	p.run(p.listings(30)).exits(1).says("budget")
	p.winnow("resume", "laptops", "--budget", "10").exits(0)
	p.configure(settings{task: newWording})

	other := p.listingsFrom(30, 31)
	p.run(other).exits(2).says("left 29 documents unfinished", "--redo")
	p.run(other, "--keep").exits(1).says("another --batch")
	p.provider.wantCalls(0)
	p.run(p.listings(31)).succeedsWith(31)
}

func TestEarlierMetaDoesNotBringBackAnOutdatedRecord(t *testing.T) {
	const rule = `rules: ["record.weight_kg < meta.most"]`
	p := newProject(t, settings{task: rule})
	under := func(most int) string { return p.copies(1, listing(1), fmt.Sprintf(`,"most":%d`, most)) }
	p.run(under(50)).ends("succeeded")
	p.run(under(60), "--redo").ends("succeeded")
	p.configure(settings{task: rule + ", " + newWording})

	p.run(under(50)).exits(2).says("1 document ended under another version")
	p.run(under(50), "--redo").ends("succeeded")
	p.provider.wantCalls(3)
}
