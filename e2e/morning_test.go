package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"winnow/internal/cost"
)

func (p *project) correct(args ...string) *process {
	p.t.Helper()
	return p.winnow(append([]string{"correct", "laptops"}, args...)...)
}

func TestRejectsAreGroupedAndDiagnosed(t *testing.T) {
	p := newMixedMorning(t)
	p.winnow("rejects").exits(0).prints("1 reject of 5", "weight_kg: does not fit the schema", "d5", "$ winnow replay laptops --reason invalid_output --kind schema --field weight_kg")
	p.winnow("rejects", "--config", "./winnow.yaml").exits(0).prints("--field weight_kg --config ./winnow.yaml\n")
	p.winnow("rejects", "--json").exits(0).prints(`"rejects": 1`)

	p.provider.script(always(text("Weights come as words.\x1b[2J")))
	diagnose := p.winnow("diagnose", "laptops").exits(0).prints("Weights come as words.", "nothing was changed")
	lacks(t, "the diagnosis", diagnose.stdout.String(), "\x1b")
	contains(t, "the request", p.provider.last().text(), listing(5), "heavy", "Extract the laptop.")
	p.wantRows("SELECT id, cost_usd > 0 FROM attempts WHERE purpose = 'diagnose'", "NULL|t")
}

func TestCostAddsUp(t *testing.T) {
	p := newMixedMorning(t)
	var report cost.Report
	must(t, json.Unmarshal([]byte(p.winnow("cost", "--json", "--review-minutes", "3", "--hourly-rate", "40").exits(0).stdout.String()), &report))
	total := report.Total
	for what, amounts := range map[string][2]string{
		"all": {total.Cost.String(), "$0.0098"}, "first tries": {total.First.Cost.String(), "$0.007"}, "re-asks": {total.Reask.Cost.String(), "$0.0028"},
		"on rejects": {total.OnRejects.Cost.String(), "$0.0028"}, "each record": {total.PerAccepted.String(), "$0.00245"},
		"saved by repair": {report.Savings[0].Cost.String(), "$0.0015"}, "gained by retrying": {report.Retrying.Return.Net.String(), "$1.9972"},
	} {
		equal(t, what, amounts[0], amounts[1])
	}
	p.winnow("cost", "laptops").exits(0).prints("7 calls, cost $0.0098, for 4 accepted records and 1 reject", "laptops/default", "rescued 1 document")
	p.winnow("cost", "--hourly-rate", "40").exits(2).says("together")
}

func TestACorrectionIsCheckedAndStands(t *testing.T) {
	p := newMixedMorning(t)
	p.correct("d5", `{"name":"Acme-5","weight_kg":"5.5"}`).exits(2).says("weight_kg: expected a number")
	p.correct("d9", record(9)).exits(2).says(`no document with the id "d9"`)
	p.correct("d5", record(5), "--by", "early shift").exits(0)
	p.command("winnow", "correct", "laptops", "d4", "-").reading(strings.NewReader("\ufeff" + record(4) + "\r\n")).start().exits(0)
	p.wantRows("SELECT id, previous_status FROM corrections WHERE corrected_by = 'early shift' AND stands", "d5|rejected")

	p.provider.script(wrong)
	p.replay("d5").says("1 left alone, with a person's correction")
	p.configure(settings{task: "max_retries: 0, instructions: Other words."})
	p.run(p.listingsFrom(4, 5), "--redo").exits(0).prints(record(4), record(5))
	p.provider.wantCalls(7)
	equal(t, "gold", p.winnow("export", "--format", "gold").exits(0).stdout.String(), goldLine(4)+goldLine(5))

	changed := p.write("changed.jsonl", `{"id":"d5","text":"The Acme-5 has been renamed."}`)
	p.run(changed, "--redo").exits(0).says("set aside a person's correction")
}

func TestAnExportKeepsTextAndNumbersAndComesBackEdited(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0"})
	const exact = `{"name":"=1+1","weight_kg":12345678901234567890.5}`
	p.provider.script(func(c call) reply { return []reply{giving(c, exact), wrong(c), wrong(c), wrong(c)}[c.doc-1] })
	p.run(p.write("in.jsonl", `{"id":"-1","code":"007","text":"Acme-1"}`+"\n"+row(2)+row(3)+row(4))).exits(0)

	csv := p.winnow("export", "--format", "csv").exits(0).prints("id,status,name,weight_kg,meta.code,", "'=1+1,12345678901234567890.5,007,").stdout.String()
	p.correct("--from", p.write("same.csv", csv)).exits(0).says("4 rows: 0 corrected")
	edited := strings.NewReplacer("d2,rejected,,", "d2,rejected,Acme-2,2.5", "d3,rejected,,", "d3,rejected,Acme-3,heavy", "\n", "\r\n").Replace(csv)
	p.correct("--from", p.write("edited.csv", edited), "--dry-run").exits(2).prints(record(2)).says("line 4: d3: weight_kg: expected a number")
	p.wantRows("SELECT count(*) FROM corrections", "0")
	p.correct("--from", "edited.csv").exits(2).says("1 corrected")
	p.correct("--from", "same.csv").exits(0).says("0 corrected")

	p.winnow("export", "--candidates", "-o", "all.xlsx").exits(0)
	book, err := excelize.OpenFile(filepath.Join(p.dir, "all.xlsx"))
	must(t, err)
	rows, err := book.GetRows("documents")
	must(t, err)
	equal(t, "the first row", strings.Join(rows[1][:6], "|"), "-1|succeeded||=1+1|12345678901234567890.5|007")
	must(t, book.SetCellValue("documents", "E4", 3.5))
	must(t, book.Save())
	p.correct("--from", "all.xlsx").exits(0).prints(record(3)).says("1 corrected, 0 approved, 3 unchanged")

	lines := p.winnow("export").exits(0).prints(exact).stdout.String()
	p.provider.script(right)
	p.replay().ends("succeeded")
	p.correct("--from", "all.xlsx").exits(0).says("4 unchanged") // though the candidate of d4 is gone
	p.correct("--from", p.write("edited.jsonl", strings.Replace(lines, `"=1+1"`, `"Acme-1"`, 1))).exits(0).says("1 corrected, 0 approved, 3 unchanged")
	p.wantRows("SELECT string_agg(record->>'name', ' ' ORDER BY id) FROM results", "Acme-1 Acme-2 Acme-3 Acme-4")
}

func TestAnOldExportUndoesNothing(t *testing.T) {
	for _, format := range []string{"jsonl", "csv"} {
		t.Run(format, func(t *testing.T) {
			p := newProject(t, settings{})
			p.run(p.listings(3)).succeedsWith(3)
			export := func() string { return p.winnow("export", "--format", format).exits(0).stdout.String() }
			old := export()

			p.run(p.write("anew.jsonl", strings.Replace(row(7), "d7", "d1", 1)), "--redo").ends("succeeded")
			p.correct("d2", `{"name":"Acme-2","weight_kg":25}`).exits(0)
			p.correct("d3", `{"name":"Acme-3","weight_kg":35}`).exits(0)
			p.correct("--from", p.write("old."+format, strings.Replace(old, "Acme-2", "Acme-II", 1))).
				exits(2).says("d1: the document has changed", "d2: the document has changed", "0 corrected, 0 approved, 1 unchanged")

			back := strings.NewReplacer(",35,", ",3.5,", ":35}", ":3.5}").Replace(export())
			p.correct("--from", p.write("new."+format, back)).exits(0).says("1 corrected")
			p.wantRows("SELECT record->>'weight_kg' FROM results ORDER BY id", "7.5", "25", "3.5")
		})
	}
}

func TestAnEditedExportIsReadUnderTheTaskAsItIsNow(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(1)).succeedsWith(1)
	p.write("laptop.schema.json", `{"type":"object","properties":{"name":{"type":"string"},"weight_kg":{"type":"number"},"code":{"type":"string"}}}`)
	p.correct("--from", p.write("codes.csv", "id,code\nd1,00420\n")).exits(0).prints(`"code":"00420"`)
}

func TestAnEditedExportIsNotTakenForAnotherBatchOrMisread(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(1)).succeedsWith(1)
	p.run(p.listings(1), "--batch", "other").succeedsWith(1)
	csv := p.winnow("export", "--batch", "other", "--format", "csv").exits(0).stdout.String()
	p.correct("--from", p.write("edited.csv", strings.Replace(csv, ",1.5,", ",2.5,", 1))).exits(2).says("another batch")
	p.correct("--from", p.write("comma.csv", strings.Replace(csv, ",1.5,", `,"2,5",`, 1)), "--batch", "other").exits(2).says("with a point")
	p.correct("--from", "edited.csv", "--batch", "other").exits(0).says("laptops/other, 1 row: 1 corrected")
}
