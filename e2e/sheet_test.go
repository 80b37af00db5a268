package e2e

import (
	"encoding/csv"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// typed returns a CSV sheet with some cells filled in, each given as "ID COLUMN=TEXT".
func typed(t *testing.T, sheet string, cells ...string) string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(sheet, "\ufeff"))).ReadAll()
	must(t, err)
	for _, cell := range cells {
		where, text, _ := strings.Cut(cell, "=")
		id, column, _ := strings.Cut(where, " ")
		rows[slices.IndexFunc(rows, func(row []string) bool { return row[0] == id })][slices.Index(rows[0], column)] = text
	}
	var out strings.Builder
	must(t, csv.NewWriter(&out).WriteAll(rows))
	return out.String()
}

func (p *project) sheet(args ...string) string {
	return p.export(append([]string{"--format", "csv", "--for-review"}, args...)...).stdout.String()
}

func (p *project) returns(by, sheet string, args ...string) *process {
	return p.winnow(append([]string{"correct", "laptops", "--by", by, "--from", p.write(by+".csv", sheet)}, args...)...)
}

const valuesByStanding = `SELECT accepted_values, approved_values, held_values FROM certificates WHERE state <> 'replaced'`

const approvals = `SELECT id, answered_by FROM events WHERE kind = 'review' AND outcome = 'approved' ORDER BY 1`

func TestAnApprovalReleasesHeldValuesAndBiasesNoSample(t *testing.T) {
	p, _ := newBatchToCertify(t, 6, 100)
	p.certify("90%", "--sample", "2").exits(1)

	all := typed(t, p.sheet("--held", "--with-documents"),
		"d1 approve=x", "d2 approve= Yes ", "d3 approve=TRUE", "d4 approve=1", "d5 approve=Ja", "d6 approve=✓", "d1 document_text=ignored")
	p.returns("ann", all, "--dry-run").exits(0).says("0 to be corrected, 6 to be approved", "release 12 held values")
	p.wantRows(approvals)
	p.wantRows(valuesByStanding, "0|0|12")

	p.returns("ann", all).exits(0).says("0 corrected, 6 approved, 0 unchanged, 0 stale, 0 refused")
	p.wantRows(valuesByStanding, "0|12|0")
	p.wantRows(`SELECT count(verdict), (SELECT count(*) FROM audits), (SELECT count(*) FROM corrections) FROM field_values`, "0|0|0")
	p.export("--format", "gold").says("Exported 6 documents")
	p.export("--held").says("Exported 0 documents")

	p.returns("ann", all).exits(0).says("0 approved, 6 unchanged")
	p.wantRows(approvals, "d1|ann", "d2|ann", "d3|ann", "d4|ann", "d5|ann", "d6|ann")
	ownGold := p.write("own.jsonl", p.export("--format", "gold").stdout.String())
	for _, more := range [][]string{{"--sample", "12"}, {"--redraw"}, {"--gold", ownGold}} {
		p.certify("90%", more...).exits(1).prints("Approved with their records, and not covered")
		p.wantRows(`SELECT state, sampled FROM certificates WHERE state <> 'replaced'`, "waiting|0")
	}
	p.judge("--from", p.write("sample.jsonl", verdictsOn(p.judge("--limit", "2")))).exits(0)
	p.wantRows(valuesByStanding, "2|10|0")

	p.winnow("prune", "laptops", "--text", "--yes").exits(0)
	p.wantRows(valuesByStanding, "2|10|0")
}

func TestApprovalsLeaveTheBoundAsItWas(t *testing.T) {
	p := newProject(t, settings{task: `max_retries: 0, review: ["record.weight_kg > 41"]`})
	p.run(p.listings(40)).exits(0)
	p.certify("80%", "--gold", p.goldFile(40), "--sample", "40").exits(0)
	const claim = `SELECT state, lower_bound, accepted_values FROM certificates`
	before := p.query(claim)

	p.run(p.listingsFrom(41, 45)).exits(0)
	p.answer("d41", "--approve").exits(0)
	p.returns("ann", typed(t, p.sheet(), "d42 approve=x")).exits(0)
	p.answer("d43", "d44", "--approve").exits(0)
	p.answer("--all", "--approve").exits(0)
	p.wantRows(claim, before)
	p.wantRows(valuesByStanding, "80|4|6")
	p.wantRows(`SELECT id FROM results WHERE held IS NOT NULL ORDER BY id`, "d43", "d44", "d45")
	p.export("--format", "gold").says("Exported 2 documents")
}

func TestAnApprovedCandidateStaysTheModels(t *testing.T) {
	p := newProject(t, settings{task: `review: ["record.weight_kg > 2"]`})
	p.run(p.listings(3)).exits(0)
	p.answer("d2", "--refuse").exits(0)
	sheet := typed(t, p.sheet(), "d2 approve=x", "d3 approve=x", "d3 weight_kg=1")
	p.returns("ann", sheet).exits(0).says("1 corrected, 1 approved")
	p.returns("ann", sheet).exits(0).says("3 unchanged")
	p.export("--format", "gold").says("Exported 2 documents")
	p.certify("90%").exits(1)
	p.wantRows(valuesByStanding, "1|3|2")
}

func TestAMarkedEditIsApprovedAndOverrulesNoVerdict(t *testing.T) {
	p, _ := newBatchToCertify(t, 1, 100)
	p.certify("90%").exits(1)
	p.run(p.listingsFrom(2, 6)).exits(0) // which are held, and not in the sample
	sheet := p.sheet()
	p.judge("d3", "name", "wrong", "--by", "bob").exits(0)
	p.judge("d4", "name", "wrong", "--by", "bob").exits(0)

	sheet = typed(t, sheet, "d6 weight_kg=7", "d6 approve=x", "d2 weight_kg=8", "d3 approve=x", "d4 weight_kg=9", "d4 approve=x", "d5 approve=maybe")
	p.returns("ann", sheet).exits(2).says("2 corrected, 0 approved, 1 unchanged, 0 stale, 3 refused",
		"d3: bob has judged name wrong", "d4: bob has judged name wrong", `d5: approve: expected yes or x to approve the row, or no, or nothing; found "maybe"`)
	p.winnow("correct", "laptops", "d4", `{"name":"Acme-4","weight_kg":9}`, "--by", "ann").exits(2).says("bob has judged name wrong")
	equal(t, "gold", p.export("--format", "gold").stdout.String(), `{"id":"d6","record":{"name":"Acme-6","weight_kg":7}}`+"\n")

	p.returns("ann", typed(t, sheet, "d2 approve=x", "d5 approve=no")).exits(2).says("0 corrected, 1 approved", "release 1 held value")
	p.export("--format", "gold").says("Exported 2 documents")
}

func TestTwoCopiesOfASheetOverwriteNothing(t *testing.T) {
	p := newProject(t, settings{task: `max_retries: 0, review: ["record.weight_kg > 6"]`})
	p.provider.script(when(func(c call) bool { return c.doc == 4 || c.doc == 5 }, wrong))
	p.run(p.listings(9)).exits(0)
	p.export("--format", "csv").says("Left empty: 4 records waiting for review")
	sheet := p.sheet()
	p.answer("d9", "--refuse", "--by", "cy").exits(0)

	anns := typed(t, sheet, "d1 weight_kg=10", "d2 approve=x", "d3 approve=x", "d4 weight_kg=4.5", "d5 approve=x", "d6 approve=x", "d7 weight_kg=1")
	p.returns("ann", anns).exits(2).says("3 corrected, 3 approved, 2 unchanged, 0 stale, 1 refused", "d5: it cannot be approved until it passes: ")
	p.returns("ann", anns).exits(2).says("0 corrected, 0 approved, 8 unchanged, 0 stale, 1 refused")

	bobs := typed(t, sheet, "d1 approve=x", "d2 weight_kg=20", "d3 approve=x", "d6 weight_kg=60", "d8 approve=x", "d9 approve=x")
	p.returns("bob", bobs).exits(2).says("0 corrected, 1 approved, 4 unchanged, 4 stale, 0 refused",
		"d1: the document has changed since the export: ann has corrected it", "d2: the document has changed since the export: ann has approved it",
		"d6: the document has changed since the export: ann has approved it", "d9: the document has changed since the export: cy has answered")
	p.wantRows(`SELECT string_agg(record->>'weight_kg', ' ' ORDER BY id) FROM results`, "10 2.5 3.5 4.5 6.5 1 8.5")
	p.wantRows(approvals, "d2|ann", "d3|ann", "d6|ann", "d8|bob")
	p.provider.wantCalls(9)

	p.returns("bob", typed(t, p.sheet(), "d2 weight_kg=20", "d9 approve=x")).exits(0).says("1 corrected, 1 approved")
}

func TestAWaitingRecordIsApprovedInAWorkbook(t *testing.T) {
	p := newProject(t, settings{task: `review: ["record.weight_kg > 3"]`})
	p.run(p.listings(4)).exits(0)
	p.certify("90%").exits(1)
	p.export("--status", "waiting", "--for-review", "--with-documents", "-o", "waiting.xlsx").says("Exported 2 documents")
	p.correct("--from", "waiting.xlsx").exits(0).says("2 unchanged")

	book, err := excelize.OpenFile(filepath.Join(p.dir, "waiting.xlsx"))
	must(t, err)
	rows, err := book.GetRows("documents")
	must(t, err)
	equal(t, "the first row", strings.Join(rows[1][:6], "|"), "d3||waiting|"+listing(3)+"|Acme-3|3.5")
	must(t, book.SetCellValue("documents", "B2", true))
	must(t, book.Save())
	lacks(t, "the import's notes", p.correct("--from", "waiting.xlsx").exits(0).says("1 approved, 1 unchanged").stderr.String(), "not read")
	p.wantRows(`SELECT id, held FROM results WHERE id > 'd2'`, "d3|NULL")
}
