package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"winnow/internal/testenv"
)

const partsSchema = `{"type": "object", "required": ["name", "parts"], "properties": {
	"name": {"type": "string"},
	"sold": {"type": "string", "format": "date"},
	"parts": {"type": "array", "items": {"type": "object", "required": ["sku", "price"], "properties": {
		"sku": {"type": "string"}, "price": {"type": "number"}, "ports": {"type": "array", "items": {"type": "string"}}}}}}}`

// newLaptopsWithParts runs three listings. d1 has more parts than a cell can hold as JSON, d2 has two, and d3 is rejected.
func newLaptopsWithParts(t *testing.T) *project {
	p := newProject(t, settings{task: "max_retries: 0"})
	p.write("laptop.schema.json", partsSchema)
	p.provider.script(func(c call) reply {
		parts := map[int]string{
			1: strings.Repeat(`{"sku":"screw","price":0.1},`, 1499) + `{"sku":"screw","price":0.1}`,
			2: `{"sku":"007","price":19.99,"ports":["usb","hdmi"]},{"sku":"=fan","price":5}`,
			3: `{"sku":"lid","price":"ask us"}`,
		}[c.doc]
		return giving(c, fmt.Sprintf(`{"name":"Acme-%d","sold":"2026-03-0%[1]d","parts":[%s]}`, c.doc, parts))
	})
	p.run(p.listings(3)).exits(0)
	return p
}

// editWorkbook saves a changed copy of all.xlsx, and returns its name.
func (p *project) editWorkbook(edit func(*excelize.File) []error) string {
	p.t.Helper()
	book, err := excelize.OpenFile(filepath.Join(p.dir, "all.xlsx"))
	must(p.t, err)
	defer book.Close()
	for _, err := range edit(book) {
		must(p.t, err)
	}
	must(p.t, book.SaveAs(filepath.Join(p.dir, "edited.xlsx")))
	return "edited.xlsx"
}

func TestItemsAreEditedOnTheirOwnSheets(t *testing.T) {
	p := newLaptopsWithParts(t)
	p.export("--for-review", "--with-documents", "-o", "all.xlsx").says("A list is too long for 1 cell, such as parts of d1")
	lacks(t, "the import's notes", p.correct("--from", "all.xlsx").exits(0).says("3 rows", "3 unchanged").stderr.String(), "not read")
	p.run("all.xlsx").exits(2).says(`the rows have no field "text"`)
	p.run("all.xlsx", "--text-field", "document_text,status", "--batch", "again").exits(0).says("3 documents", `skipped the sheet "parts": it holds the items`)

	for says, edit := range map[string]func(*excelize.File) error{
		`the sheet "mine" holds items, but is not named after a list (parts, parts.ports)`: func(b *excelize.File) error { return b.SetSheetName("parts", "mine") },
		`the sheet "parts" has lost its column "id"`:                                       func(b *excelize.File) error { return b.SetCellValue("parts", "A1", "") },
		`sheet "parts", row 1505: the field "id" holds no text`:                            func(b *excelize.File) error { return b.SetCellValue("parts", "C1505", "pad") },
		`sheet "parts", row 1505: the batch has no document with the id "d9"`:              func(b *excelize.File) error { return b.SetCellValue("parts", "A1505", "d9") },
	} {
		p.correct("--from", p.editWorkbook(func(b *excelize.File) []error { return []error{edit(b)} })).exits(2).says(says)
	}

	edited := p.editWorkbook(func(b *excelize.File) []error {
		return []error{
			b.SetCellValue("parts", "D1501", 0.25), b.SetRowVisible("parts", 1501, false), // the last screw, which a filter hides
			b.SetCellValue("parts", "D1504", 12), b.SetCellValue("documents", "B4", "x"), // the reject's lid
			b.SetSheetRow("parts", "A1505", &[]any{"d2", nil, "pad", 3.5}), b.RemoveRow("parts", 1503),
			b.SetCellValue("parts.ports", "D3", "vga"), b.SetSheetVisible("parts.ports", false),
		}
	})
	content, err := os.ReadFile(filepath.Join(p.dir, edited))
	must(t, err)
	wantSheetPage(t, p.desk().colleague("ann").uploads(edited, string(content)), http.StatusOK, "Save 3 rows")
	p.correct("--from", edited).exits(0).says("3 corrected")
	p.correct("--from", edited).exits(0).says("3 unchanged")
	p.export("--list", "parts").prints(
		`{"id":"d1","position":1499,"item":{"sku":"screw","price":0.25},"status":"succeeded"`,
		`{"id":"d2","position":0,"item":{"sku":"007","price":19.99,"ports":["usb","vga"]}`,
		`{"id":"d2","position":1,"item":{"sku":"pad","price":3.5}`,
		`{"id":"d3","position":0,"item":{"sku":"lid","price":12}`).says("1,503 items")
}

func TestAListIsExportedAsCSV(t *testing.T) {
	p := newLaptopsWithParts(t)
	p.export("--list", "parts", "--format", "csv").prints("id,position,sku,price,ports,status,", "\nd2,1,'=fan,5,,succeeded,")
	p.export("--list", "parts[].ports", "--format", "csv").prints("id,parts_position,position,value,", "\nd2,0,1,hdmi,", ",parts[0].ports[1]\n")
	p.winnow("export", "--list", "lines").exits(2).says(`the records have no list "lines"; they have parts, parts.ports`)
	p.export("--list", "parts", "-o", "parts.csv")
	p.correct("--from", "parts.csv").exits(2).says("edit the list's sheet in an xlsx export")
}

func TestItemsOfSeveralBatchesAndOfIncrements(t *testing.T) {
	p := newLaptopsWithParts(t)
	p.run(p.listingsFrom(2, 2), "--batch", "june").exits(0)
	increment := func() *process {
		return p.export("--all-batches", "--cursor-file", "cursor", "--list", "parts.ports", "--format", "csv")
	}
	increment().prints("batch,id,parts_position,position,value,status,", "\ndefault,d2,0,1,hdmi,", "\njune,d2,0,1,hdmi,")

	p.export("--all-batches", "-o", "all.xlsx")
	edited := p.editWorkbook(func(b *excelize.File) []error { return []error{b.RemoveRow("parts", 1504)} }) // the first of june
	p.correct("--from", edited).exits(0).says("0 corrected")
	p.correct("--from", edited, "--batch", "june").exits(0).says("1 corrected")
	increment().prints("\njune,d2,,,,succeeded,").says("Exported 1 new or changed document", "0 items")
	p.winnow("export", "--all-batches", "--cursor-file", "cursor", "--list", "parts").exits(2).says("chose other records")
}

func TestDuckDBReadsParquetExportsTogether(t *testing.T) {
	duckdb := testenv.DuckDB(t)
	p := newLaptopsWithParts(t)
	wantRows := func(query string, rows ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), duckdb, "-list", "-noheader", "-c", query)
		command.Dir = p.dir
		out, _ := command.CombinedOutput() // an error shows in it
		equal(t, query, strings.TrimSpace(string(out)), strings.Join(rows, "\n"))
	}
	p.export("--status", "cancelled", "-o", "day0.parquet").says("Exported 0 documents")
	p.export("--status", "rejected", "-o", "day1.parquet")
	p.certify("90%").exits(1)
	p.export("--status", "succeeded", "-o", "day2.parquet")
	wantRows(`SELECT id, status, sold + 1, list_sum([part.price for part in parts]), parts[1].ports, held[1], candidate IS NOT NULL, cost_usd > 0
		FROM read_parquet('day*.parquet') ORDER BY id`,
		"d1|succeeded|2026-03-02|150.00000000000000000000|NULL|name|false|true",
		"d2|succeeded|2026-03-03|24.99000000000000000000|[usb, hdmi]|name|false|true",
		"d3|rejected|NULL|NULL|NULL|NULL|true|true")

	p.export("--list", "parts", "--candidates", "--without-held", "-o", "parts.parquet").says("No column has the type for 1 value, such as parts[0].price of d3")
	wantRows(`SELECT id, position, sku, price, incomplete, misfits FROM 'parts.parquet' WHERE id > 'd1'`,
		"d2|0|NULL|NULL|true|NULL", "d2|1|NULL|NULL|true|NULL", `d3|0|lid|NULL|false|{"parts[0].price":"ask us"}`)

	p.correct("--from", "day2.parquet").exits(2).says("Parquet export, which cannot be taken back")
}
