package e2e

import (
	"encoding/hex"
	"io"
	"strings"
	"testing"
)

// everything is the ledger's tables as text.
func (p *project) everything() string {
	p.t.Helper()
	var all strings.Builder
	for table := range strings.Lines(p.query("SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname LIKE 'winnow%'")) {
		all.WriteString(p.query("SELECT t::text FROM " + table + " t"))
	}
	return all.String()
}

func TestPruningTextKeepsRecordsAndCostsAndBuysNothingAgain(t *testing.T) {
	const chatter = "Let me think aloud"
	reask := hex.EncodeToString([]byte("found none in the reply")) // requests are stored as bytes
	p := newProject(t, settings{task: "max_retries: 1"})
	p.provider.script(when(func(c call) bool { return c.doc == 2 || c.try == 1 }, always(text(chatter))))
	before := p.run(p.listings(2))
	before.ends("succeeded", "invalid_output")
	contains(t, "the ledger", p.everything(), "weighs", chatter, reask)

	p.winnow("prune", "laptops", "--text", "--yes").exits(0).says("laptops/default: 2 documents")
	lacks(t, "the ledger", p.everything(), "weighs", chatter, reask)
	p.winnow("show", "d1", "--requests").exits(0).prints("(pruned)", "Acme-1")

	p.run(p.listings(2)).exits(0).prints(before.stdout.String())
	p.configure(settings{task: "instructions: Other words."})
	p.run(p.listings(2), "--redo").exits(0).prints(before.stdout.String())
	p.provider.wantCalls(4)

	p.run(p.write("changed.jsonl", strings.Replace(row(1), "kg.", "kg now.", 1)), "--redo").succeedsWith(1)
	p.provider.wantCalls(5)
}

func TestPruningABatchRemovesItAlone(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(2), "--batch", "january").succeedsWith(2)
	p.run(p.listingsFrom(3, 3), "--batch", "march").exits(0)
	p.enqueue(p.listings(1), "--batch", "queued")
	p.checkBooks()
	p.query("UPDATE winnow_private.job SET finished_at = finished_at - interval '31 days' WHERE document_id <> 'd3'")

	p.winnow("prune", "--yes").exits(2).says("say what to prune")
	p.winnow("prune", "--older-than", "32d", "--yes").exits(0).says("nothing to prune")
	p.winnow("prune", "laptops").exits(2).says("laptops/january", "laptops/march", "--yes")
	asked := p.command("winnow", "prune", "laptops").startOnTerminal().awaitSaying("[y/n]")
	_, err := io.WriteString(asked.keyboard, "n\n")
	must(t, err)
	asked.exits(0)
	p.wantRows("SELECT count(*) FROM results", "3")

	p.winnow("prune", "--older-than", "30d", "--yes").exits(0).says("laptops/queued is not finished", "laptops/january: 2 documents")
	p.wantRows("SELECT batch, succeeded, calls FROM batches", "march|1|1")
	p.wantRows("SELECT DISTINCT batch FROM costs", "march")
	lacks(t, "the ledger", p.everything(), "Acme-1", "Acme-2")

	// The provider's books lose what the ledger has lost, and the batch starts anew.
	p.provider.mu.Lock()
	p.provider.log = p.provider.log[2:]
	p.provider.mu.Unlock()
	p.worker()
	p.enqueue(p.listings(1), "--batch", "january", "--wait")
	p.awaitRows("SELECT batch, state, succeeded, calls FROM batches ORDER BY 1", "january|done|1|1", "march|done|1|1", "queued|done|1|1")
}
