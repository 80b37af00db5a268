package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"winnow/internal/testenv"
)

// exports checks an export's lines, each given as "batch/id:status".
func (c *process) exports(want string) *process {
	c.t.Helper()
	var got []string
	for line := range strings.Lines(c.exits(0).stdout.String()) {
		var o struct{ Batch, ID, Status string }
		must(c.t, json.Unmarshal([]byte(line), &o))
		got = append(got, strings.TrimPrefix(o.Batch+"/", "/")+o.ID+":"+o.Status)
	}
	equal(c.t, "the lines", strings.Join(got, " "), want)
	return c
}

func (p *project) savedCursor() string {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, "cursor"))
	must(p.t, err)
	return strings.TrimSpace(string(text))
}

func TestIncrementsOfAllBatches(t *testing.T) {
	p := newProject(t, settings{})
	increment := func(more ...string) *process {
		return p.winnow(append([]string{"export", "--all-batches", "--status", "succeeded", "--cursor-file", "cursor"}, more...)...)
	}
	p.run(p.listings(2), "--batch", "may").succeedsWith(2)
	increment().exports("may/d1:succeeded may/d2:succeeded").prints(`"exported_at":"20`)
	first := p.savedCursor()
	increment().exports("").says("Exported 0 new or changed documents of all batches of laptops.")

	p.run(p.listings(1), "--batch", "june").succeedsWith(1)
	p.winnow("correct", "laptops", "--batch", "may", "d2", record(7)).exits(0)
	increment("-o", "missing/out.jsonl").exits(2)
	increment("--cursor-file", "missing/cursor").exits(2).says("cannot write missing/cursor")
	equal(t, "the cursor after a failure", p.savedCursor(), first)
	increment().exports("may/d2:succeeded june/d1:succeeded").prints("Acme-7")
	p.winnow("export", "--all-batches", "--status", "succeeded", "--since", first).
		exports("may/d2:succeeded june/d1:succeeded").says("Next cursor: " + p.savedCursor())

	// A record that is replaced by a reject must leave the warehouse.
	p.provider.script(wrong)
	p.run(p.write("new.jsonl", `{"id":"d1","text":"The Acme-9 weighs 9.5 kg."}`), "--batch", "may", "--redo").ends("invalid_output")
	before := p.savedCursor()
	increment().exports("may/d1:withdrawn").says("Marked as withdrawn: 1 other changed document")
	sheet := increment("--since", before, "--format", "csv").exits(0).prints("batch,id,status,name,", "\nmay,d1,withdrawn,,,,,,,,,,,,,20")
	p.winnow("correct", "laptops", "--batch", "may", "--from", p.write("withdrawn.csv", sheet.stdout.String())).exits(0).says("1 unchanged")

	typo := strings.Replace(first, first[30:31], map[bool]string{true: "b", false: "a"}[first[30] == 'a'], 1)
	increment("--since", typo).exits(2).says("is not a cursor")
	increment("--since", first[:40]).exits(2).says("is not a cursor")
	increment("--corrected").exits(2).says("chose other records")
	increment("--replaced").exits(2).says("cannot have --replaced")
	increment("-o", "./cursor").exits(2).says("the same file")
	p.winnow("export", "--batch", "may", "--status", "succeeded", "--since", first).exits(2).says("other batches")
	p.provider.script(right)
	p.run(p.listings(1), "--namespace", "other").succeedsWith(1)
	increment("--namespace", "other").exits(2).says("another ledger")

	// A prune matters only if it removes a change that has not been exported.
	p.winnow("prune", "laptops", "--batch", "may", "--yes").exits(0)
	increment().exports("")
	p.winnow("correct", "laptops", "--batch", "june", "d1", record(8)).exits(0)
	p.run(p.listings(1), "--batch", "july").succeedsWith(1)
	p.winnow("prune", "laptops", "--batch", "june", "--yes").exits(0)
	increment().exits(2).says("documents of the batch june changed after this cursor, and were then pruned", "--skip-pruned")
	increment("--skip-pruned").exports("july/d1:succeeded")
	p.winnow("prune", "laptops", "--yes").exits(0)
	p.provider.forgetCalls()
	increment("laptops").exports("")
	p.winnow("export", "tablets", "--all-batches").exits(2).says("the task tablets has no batch")
}

func TestARoleThatOnlyReadsExportsIncrements(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(2)).succeedsWith(2)
	role, url := testenv.Role(t, p.databaseURL)
	p.query(`GRANT USAGE ON SCHEMA winnow, winnow_private TO ` + role + `; GRANT SELECT ON ALL TABLES IN SCHEMA winnow, winnow_private TO ` + role)
	increment := func() *process { return p.winnow("export", "--database-url", url, "--cursor-file", "cursor") }
	change := func(id string) {
		p.query(`UPDATE winnow_private.job SET record = '{}' WHERE document_id = '` + id + `'`)
	}

	increment().exports("d1:succeeded d2:succeeded")
	change("d1")
	increment().exports("d1:succeeded")
	increment().exports("")

	// As on a replica, it cannot even number the change.
	p.query(`ALTER ROLE ` + role + ` SET default_transaction_read_only = on`)
	change("d2")
	increment().exports("d2:succeeded")
}

func TestATableOfAllBatchesGoesBackBatchByBatch(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(1), "--batch", "may").succeedsWith(1)
	p.write("laptop.schema.json", strings.Replace(laptopSchema, `"properties": {`, `"properties": {"batch": {"type": "string"}, `, 1))
	p.run(p.listings(1), "--batch", "june").succeedsWith(1)

	table := p.winnow("export", "--all-batches", "--format", "csv").exits(0).
		prints("batch_by_winnow,id,status,name,weight_kg,batch,", "\nmay,d1,succeeded,Acme-1,1.5,,", "\njune,d1,succeeded,Acme-1,1.5,,")
	edited := p.write("all.csv", strings.Replace(table.stdout.String(), "june,d1,succeeded,Acme-1", "june,d1,succeeded,Edited", 1))
	p.winnow("correct", "laptops", "--batch", "may", "--from", edited).exits(0).says("1 row: 0 corrected", `the rows of the batch "june" are not read`)
	p.winnow("correct", "laptops", "--batch", "june", "--from", edited).exits(0).says("1 row: 1 corrected", "Not read: 1 row of other batches")

	unstamped := p.write("mine.jsonl", `{"batch":"june","id":"d1","record":`+record(5)+"}\n")
	p.winnow("correct", "laptops", "--batch", "may", "--from", unstamped).exits(2).says("no row of the batch may")
	p.wantRows(`SELECT batch, record->>'name' FROM results ORDER BY 1`, "june|Edited", "may|Acme-1")
}
