package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func (p *project) judge(args ...string) *process {
	return p.winnow(append([]string{"judge", "laptops"}, args...)...)
}

func (p *project) export(args ...string) *process {
	return p.winnow(append([]string{"export", "laptops"}, args...)...).exits(0)
}

// verdictsOn fills in a listing of values, in which only the weight 0.25 is wrong.
func verdictsOn(listing *process) string {
	var lines strings.Builder
	for line := range strings.Lines(listing.exits(0).stdout.String()) {
		verdict := `"verdict":"right"`
		if strings.Contains(line, `"value":0.25,`) {
			verdict = `"verdict":"wrong"`
		}
		lines.WriteString(strings.Replace(line, `"verdict":null`, verdict, 1))
	}
	return lines.String()
}

const heldValues = `SELECT id, path FROM field_values WHERE held ORDER BY 1, 2`

func TestASampleIsJudgedFromAFile(t *testing.T) {
	p, _ := newBatchToCertify(t, 10, 10)
	p.judge().exits(2).says("no certificate", "winnow certify laptops")
	p.certify("90%").exits(1).says("winnow judge laptops")
	p.winnow("status").exits(0).prints("the certificate for 90% waits for verdicts, with 0 of 20 drawn values judged")

	listing := p.judge().exits(0).says("Listed 20 drawn values").prints(`"excerpt":"The ⟦Acme-3⟧ weighs`)
	lacks(t, "the listing", listing.stdout.String(), "confidence", "held", "agreed")
	var order []string
	for line := range strings.Lines(listing.stdout.String()) {
		var value struct{ ID, Path string }
		must(t, json.Unmarshal([]byte(line), &value))
		order = append(order, value.ID+value.Path)
	}
	equal(t, "the order", strings.Join(order, " "),
		p.query(`SELECT string_agg(id || path, ' ' ORDER BY n) FROM winnow_private.draw JOIN results USING (job)`))

	p.judge("--from", p.write("blank.jsonl", listing.stdout.String())).exits(2).says("has no verdict")
	verdicts := p.write("verdicts.jsonl", verdictsOn(listing))
	p.judge("--from", verdicts, "--by", "ann").exits(0).says("Stored 20 verdicts", "meets the target of 90%")
	p.wantRows(`SELECT state, accepted_values, held_values FROM certificates`, "certified|19|1")
	p.wantRows(`SELECT id, path, verdict, judged_by FROM field_values WHERE held`, "d10|weight_kg|wrong|ann")
	p.wantRows(`SELECT id, held FROM results WHERE held IS NOT NULL`, `d10|["weight_kg"]`)
	p.judge().exits(0).says("No value waits")
	p.winnow("status").exits(0).prints("the sample meets the target of 90%")
	p.winnow("show", "d10").exits(0).prints("weight_kg = 0.25: held, judged wrong by ann")
	p.run(p.listings(10)).exits(0).prints(`"weight_kg":0.25},"held":["weight_kg"]`)
	p.export("--format", "gold").says("Exported 0 documents")

	p.winnow("correct", "laptops", "d10", record(10)).exits(0)
	p.export("--format", "gold").says("Exported 1 document", "No value is held")
	p.judge("--from", verdicts).exits(2).says("d10: the record has changed", "2 rows could not be taken")
	p.run(p.listingsFrom(11, 11)).exits(0)
	p.winnow("status").exits(0).prints("records have changed since the sample for 90% was drawn")
	p.judge().exits(0).says("Listed 2 held values")
}

func TestAVerdictMustNameAValueThatItsAuthorSaw(t *testing.T) {
	p, _ := newBatchToCertify(t, 2, 2)
	p.judge("d9", "name", "right").exits(2).says("no document")
	p.judge("d1", "size", "right").exits(2).says(`no value at "size"`)
	p.judge("d1", "name", "maybe").exits(2).says("right or wrong")
	p.judge("d1", "name").exits(2).says("Usage")
	p.judge("d1", "name", "right", "--stamp", "s00000000").exits(2).says("has changed")
	p.judge("--from", p.write("v.csv", "id,path,value,verdict\nd1,weight_kg,1.50,Right\nd2,weight_kg,2.5,right\nd2,name,,\n")).
		exits(2).says("line 3: d2: weight_kg is 0.25", "Stored 1 verdict")
	p.judge("d2", "weight_kg", "wrong").exits(0)
	p.wantRows(`SELECT id, path, verdict, held FROM field_values WHERE verdict IS NOT NULL ORDER BY 1`, "d1|weight_kg|right|f", "d2|weight_kg|wrong|f")
	p.winnow("correct", "laptops", "d2", record(2)).exits(0)
	p.judge("d2", "weight_kg", "wrong").exits(2).says("a person's value")
}

func TestValuesAreJudgedByKey(t *testing.T) {
	p, _ := newBatchToCertify(t, 2, 100)
	p.certify("99%", "--sample", "2").exits(1)
	judge := p.command("winnow", "judge", "laptops", "--held").startOnTerminal()
	prompts := 0
	press := func(key string) {
		prompts++
		await(t, "a prompt", func() bool { return strings.Count(judge.stderr.String(), "q quit]") >= prompts })
		_, err := fmt.Fprint(judge.keyboard, key)
		must(t, err)
	}
	for _, key := range []string{"n", "u", "y", "s", "yyy", "n", "y", "u", "e"} {
		press(key)
	}
	judge.awaitSaying("The right value")
	_, err := fmt.Fprint(judge.keyboard, "2.75\r")
	must(t, err)
	press("q")
	judge.exits(0).says("Held value of d1", "| The ⟦Acme-1⟧ weighs", `name = "Acme-1"`, "You have skipped all that is left: 1 value", "Stored 3 verdicts")
	p.wantRows(`SELECT id, path, verdict, held FROM field_values ORDER BY 1, 2`,
		"d1|name|right|f", "d1|weight_kg|NULL|t", "d2|name|wrong|t", "d2|weight_kg|right|f")
	p.wantRows(`SELECT record->>'weight_kg', (SELECT count(*) FROM winnow_private.review_lease) FROM results WHERE id = 'd2'`, "2.75|0")
	p.judge("--wrong").exits(0).says("Listed 1 value judged wrong").prints(`"id":"d2","path":"name"`)
}

func TestEditingAnExportNeitherErasesNorReleasesHeldValues(t *testing.T) {
	p, _ := newBatchToCertify(t, 3, 100)
	before := p.export("--format", "csv").stdout.String()
	p.export("--without-held").says("nothing was left out")
	p.certify("90%").exits(1)
	p.judge("d1", "name", "right").exits(0)
	p.judge("d3", "name", "right").exits(0)
	p.judge("d3", "weight_kg", "right").exits(0)

	whole := p.export("--format", "csv").says("3 values in 2 records are held").prints("audit_verdict,held,approved_by,approve\n", `"[""weight_kg""]"`).stdout.String()
	lacks(t, "a sheet with no certificate", before, "held")
	p.export("--without-held").says("are held, and left out").prints(`{"name":"Acme-1","weight_kg":null},"held":["weight_kg"],"incomplete":true`)
	for _, format := range []string{"jsonl", "csv", "xlsx"} {
		file := p.write("delivery."+format, "")
		p.export("--without-held", "-o", file)
		p.winnow("correct", "laptops", "--from", file).exits(0).says("0 corrected, 0 approved, 3 unchanged")
	}

	delivery := p.export("--without-held", "--format", "csv").stdout.String()
	p.winnow("correct", "laptops", "--from", p.write("edited.csv", strings.Replace(delivery, "Acme-1", "Acme One", 1))).exits(0)
	p.winnow("correct", "laptops", "--from", p.write("edited.csv", strings.Replace(whole, "Acme-2", "Acme Two", 1))).exits(0).says("Still held: 1 value")
	p.wantRows(`SELECT record->>'name', record->>'weight_kg' FROM results ORDER BY id`, "Acme One|1.5", "Acme Two|2.5", "Acme-3|3.5")
	p.wantRows(heldValues, "d1|weight_kg", "d2|weight_kg")
	p.export("--format", "gold").says("Exported 0 documents")

	p.judge("--from", p.write("rest.jsonl", verdictsOn(p.judge()))).exits(0).says("Stored 2 verdicts")
	p.wantRows(heldValues)
	p.wantRows(`SELECT sampled, wrong, corrected_values FROM certificates`, "6|2|2")
	p.export("--format", "gold").says("Exported 2 documents")
}
