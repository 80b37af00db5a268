package e2e

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/parquet-go/parquet-go"

	"winnow/internal/testenv"
)

func TestAnotherSourceOfTheSameRowsBuysNothingAgain(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(2)).succeedsWith(2)

	type row struct {
		ID     string `parquet:"id"`
		Text   string `parquet:"text"`
		Record string `parquet:"record,json"`
	}
	var file bytes.Buffer
	must(t, parquet.Write(&file, []row{{"d1", listing(1), record(1)}, {"d2", listing(2), record(2)}, {"d3", listing(3), record(3)}}))
	table := p.write("listings.parquet", file.String())
	p.run(table, "--meta-field", "").succeedsWith(3)
	p.provider.wantCalls(3)
	p.winnow("eval", "laptops", "--gold", table).exits(0).prints("100")

	query := func(rows int) []string {
		return []string{"--query", fmt.Sprintf(`SELECT 'd' || n AS id, format('The Acme-%%s weighs %%s.5 kg.', n, n) AS text FROM generate_series(1, %d) n`, rows)}
	}
	p.run(query(5)...).exits(2).says("WINNOW_QUERY_URL") // and the ledger's database is not used
	database := "--query-url=" + testenv.Postgres(t)
	p.run(append(query(5), database, table)...).exits(2).says("no other input")
	p.enqueue(append(query(5), database, "--dry-run")...).exits(0).prints("d1 (Postgres)")
	p.run("--query", "SELECT pg_terminate_backend(pg_backend_pid()) AS text", database).exits(1).says("Nothing was sent")
	p.run(append(query(5), database)...).succeedsWith(5)
	p.provider.wantCalls(5)
	p.run(append(query(50), database, "--trial", "2", "--batch", "trial")...).exits(0).says("50 documents")
}
