package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

func TestTypedViewsFollowATask(t *testing.T) {
	p := newProject(t, settings{})
	const types = `SELECT column_name, data_type FROM information_schema.columns
		WHERE table_schema = 'winnow_records' AND table_name = 'laptops' AND column_name IN ('weight_kg', 'weight_kg_text', 'weight_kg_numeric') ORDER BY 1`
	weighIn := func(jsonType string) {
		p.write("laptop.schema.json", strings.Replace(laptopSchema, `"number"`, quoted(jsonType), 1))
		p.provider.script(when(func(call) bool { return jsonType == "string" }, func(c call) reply {
			return giving(c, fmt.Sprintf(`{"name":"Acme-%d","weight_kg":"heavy"}`, c.doc))
		}))
	}

	weighIn("string")
	p.run(p.listings(2)).ends("succeeded", "succeeded")
	p.wantRows(types, "weight_kg|text")
	weighIn("number")
	p.run(p.listings(2), "--redo").succeedsWith(2)
	p.wantRows(types, "weight_kg|numeric")

	p.winnow("correct", "laptops", "d1", record(99), "--by", "a person").exits(0)
	p.winnow("sql", "--csv", "SELECT id, weight_kg, corrected_by FROM laptops ORDER BY id").exits(0).prints("d1,99.5,a person\nd2,2.5,\n")

	// A worker with another config adds a column before its first record, and changes none.
	p.query("CREATE VIEW public.total AS SELECT sum(weight_kg) FROM winnow_records.laptops")
	weighIn("string")
	worker := p.worker()
	p.enqueue(p.listings(1), "--batch", "later", "--wait").exits(0)
	p.wantRows("SELECT weight_kg_text, misfits FROM winnow_records.laptops WHERE batch = 'later'", `heavy|{"weight_kg": "heavy"}`)
	p.wantRows("TABLE public.total", "102.0")
	worker.signal(syscall.SIGTERM).exits(0).says("weight_kg_text")

	p.query("DROP VIEW public.total")
	p.winnow("prune", "laptops", "--batch", "later", "--yes").exits(0)
	p.provider.log = p.provider.log[:4] // the books lose what the ledger has lost
	p.wantRows(types, "weight_kg|numeric")
}
