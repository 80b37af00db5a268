package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// misweighingEvery gives a valid but wrong weight for every nth document.
func misweighingEvery(nth int) func(call) reply {
	return func(c call) reply {
		if c.doc%nth == 0 {
			return giving(c, fmt.Sprintf(`{"name":"Acme-%d","weight_kg":0.25}`, c.doc))
		}
		return right(c)
	}
}

// newBatchToCertify has two values for each document, and returns a gold file for them all.
func newBatchToCertify(t *testing.T, documents, nthIsWrong int) (p *project, gold string) {
	t.Helper()
	p = newProject(t, settings{})
	p.provider.script(misweighingEvery(nthIsWrong))
	p.run(p.listings(documents)).exits(0)
	return p, p.goldFor(1, documents)
}

func (p *project) goldFor(first, last int) string {
	var lines strings.Builder
	for n := first; n <= last; n++ {
		lines.WriteString(goldLine(n))
	}
	return p.write(fmt.Sprintf("gold-%d-%d.jsonl", first, last), lines.String())
}

func (p *project) certify(target string, args ...string) *process {
	return p.winnow(append([]string{"certify", "laptops", "--target", target}, args...)...)
}

const (
	certificateInForce = ` FROM winnow.certificates WHERE state <> 'replaced'`
	drawnValues        = `SELECT string_agg(job || path, ' ' ORDER BY n) FROM winnow_private.draw WHERE n <= 50`
)

func TestCertifyWaitsForVerdictsAndThenStatesItsResult(t *testing.T) {
	p, gold := newBatchToCertify(t, 200, 50)
	p.wantRows(`SELECT count(*) FROM winnow_private.held_value`, "0")

	first, second := p.certify("80%", "--sample", "150"), p.certify("80", "--sample", "150")
	first.exits(1).prints("Not certified yet").says("It takes about", "waiting for 150 verdicts")
	second.exits(1)
	p.wantRows(`SELECT state, lower_bound IS NULL, sampled, accepted_values, held_values FROM winnow.certificates`, "waiting|t|0|0|400")
	drawn := p.query(drawnValues)

	p.certify("0.8", "--gold", p.goldFor(1, 1)).exits(1).says("The gold file lacks the documents of", "cannot be skipped")
	p.certify("80%", "--gold", gold).exits(0).
		prints("Certified. With 95% confidence, at least", "150 values judged", "the gold file gold-1-200.jsonl", "omitted values", "any single field")
	equal(t, "the sample", p.query(drawnValues), drawn)
	p.wantRows(`SELECT state, lower_bound BETWEEN 0.8 AND 0.99, sampled, held_values = wrong, accepted_values + held_values FROM winnow.certificates`,
		"certified|t|150|t|400")

	var statement map[string]any
	must(t, json.Unmarshal([]byte(p.certify("80%", "--gold", gold, "--sample", "1000", "--json").exits(0).stdout.String()), &statement))
	for name, want := range map[string]any{
		"task": "laptops", "batch": "default", "target": 0.8, "sampled": 400.0, "wrong": 4.0, "accepted_values": 396.0, "held_values": 4.0,
	} {
		equal(t, name, statement[name], want)
	}
	p.provider.wantCalls(200)

	p.winnow("prune", "laptops", "--yes").exits(0)
	p.wantRows(`SELECT (SELECT count(*) FROM winnow.certificates), (SELECT count(*) FROM winnow_private.covered)`, "0|0")
	p.provider.forgetCalls()
}

func TestCertifyFailsPlainlyAndDisclosesTheAttempt(t *testing.T) {
	p, gold := newBatchToCertify(t, 100, 2)
	p.certify("95%", "--gold", gold).exits(3).
		prints("Not certified", "Of the 200 judged, 150 are right").says("winnow calibrate", "A lower target", "cannot certify that 95%")
	p.wantRows(`SELECT state, lower_bound IS NULL, wrong, accepted_values, held_values FROM winnow.certificates`, "failed|t|50|150|50")
	p.certify("100%").exits(3)

	// Every value is judged, so the test is exact.
	p.certify("75.1%").exits(3)
	p.certify("75%").exits(0).prints("at least 75%", "Other attempt: a target of 95% on this sample, failed (50 wrong among 200 judged)")
	p.wantRows(`SELECT target, state FROM winnow.certificates ORDER BY certificate`, "0.95|replaced", "1|replaced", "0.751|replaced", "0.75|certified")
	p.certify("95%").exits(3)
	p.wantRows(`SELECT target`+certificateInForce, "0.95")
}

func TestAChangeVoidsACertificateForWhatHasChanged(t *testing.T) {
	p, gold := newBatchToCertify(t, 100, 1000)
	p.certify("90%", "--gold", gold, "--sample", "100").exits(0)
	bound, drawn := p.query(`SELECT lower_bound FROM winnow.certificates`), p.query(drawnValues)

	p.run(p.listingsFrom(101, 101)).exits(0)
	p.wantRows(`SELECT state, lower_bound, accepted_values, held_values, changed_documents FROM winnow.certificates`, "certified|"+bound+"|200|2|1")
	p.certify("90%").exits(0).prints("of the 200 accepted values", "1 document changed or arrived").says("The sample is kept", "--redraw")

	p.provider.script(misweighingEvery(1))
	p.configure(settings{task: "instructions: Weigh it."})
	p.winnow("replay", "laptops", "d1", "d2", "d3").exits(0)
	p.wantRows(`SELECT state, lower_bound < `+bound+`, accepted_values, held_values, changed_documents FROM winnow.certificates`, "certified|t|194|8|4")
	p.winnow("certify", "laptops", "--status").exits(0).prints("4 documents", "of the 194 accepted values")

	p.certify("90%", "--gold", p.goldFor(1, 101)).exits(0).says("this is a new one").prints("on an earlier sample, certified")
	if p.query(drawnValues) == drawn {
		t.Error("the sample was kept")
	}
	p.wantRows(`SELECT sampled, wrong, held_values, changed_documents`+certificateInForce, "202|3|3|0")
}

func TestPeoplesVerdictsAreKeptWhileTheSampleCanServe(t *testing.T) {
	const standing = `SELECT certificate, state, sampled, changed_documents` + certificateInForce
	p, gold := newBatchToCertify(t, 20, 1000)
	p.certify("80%", "--sample", "20").exits(1)
	p.judge("--from", p.write("some.jsonl", verdictsOn(p.judge("--limit", "3")))).exits(0)
	p.run(p.listingsFrom(21, 21)).exits(0)
	p.certify("80%").exits(1).says("The sample is kept", "waiting for 17 verdicts")
	p.certify("80%", "--gold", gold).exits(0)
	p.wantRows(standing, "1|certified|20|1")

	p.certify("80%", "--redraw", "--sample", "42").exits(1).prints("on an earlier sample, certified", "drawn at random from 42")
	p.judge("--from", p.write("more.jsonl", verdictsOn(p.judge("--limit", "1")))).exits(0)
	p.provider.script(misweighingEvery(1))
	p.configure(settings{task: "instructions: Weigh it."})
	p.run(p.listings(21), "--redo").exits(0)
	p.winnow("certify", "laptops", "--status").exits(1).prints("Outdated", "21 documents")
	p.certify("80%").exits(1).says("this is a new one")
	p.wantRows(standing, "3|waiting|0|0")
}

func TestVerdictsOutsideTheSampleCanRefuteACertificate(t *testing.T) {
	p, gold := newBatchToCertify(t, 50, 1000)
	p.certify("80%", "--gold", gold, "--sample", "20").exits(0)
	undrawn := p.query(`SELECT string_agg(id || ',' || path || ',wrong', chr(10)) FROM (
		SELECT * FROM field_values WHERE verdict IS NULL LIMIT 21) v`)
	p.judge("--from", p.write("faults.csv", "id,path,verdict\n"+undrawn)).exits(0)
	p.wantRows(`SELECT state, lower_bound, held_values FROM certificates`, "outdated|NULL|21")
	p.export("--without-held").says("the certificate is outdated")
}

func TestAnEmptyRecordIsNotSaidToBeLeftOutOfTheSample(t *testing.T) {
	p, gold := newBatchToCertify(t, 3, 1000)
	p.query(`UPDATE winnow_private.job SET record = '{}' WHERE document_id = 'd3'`)
	lacks(t, "the statement", p.certify("50%", "--gold", gold).exits(0).prints("from 4").stdout.String(), "Not drawn")
}

func TestAWholeRecordReleasesAllItsValues(t *testing.T) {
	p, _ := newBatchToCertify(t, 3, 2)
	p.certify("50%").exits(1)
	// If d3's values were drawn last, the verdicts on the others would meet the target, and release them.
	p.query(`UPDATE winnow_private.draw SET n = -n`)
	p.query(`UPDATE winnow_private.draw d SET n = ordered.n FROM (
		SELECT job, path, row_number() OVER (ORDER BY id DESC, path) AS n FROM winnow_private.draw JOIN results USING (job)
	) ordered WHERE (d.job, d.path) = (ordered.job, ordered.path)`)
	p.winnow("correct", "laptops", "d2", record(2)).exits(0)
	p.winnow("correct", "laptops", "d1", record(1), "--dry-run").exits(0)
	p.wantRows(`SELECT id FROM results WHERE held IS NOT NULL ORDER BY 1`, "d1", "d3")
	p.winnow("correct", "laptops", "d1", record(1)).exits(0).says("Released 2 held values")
	p.winnow("correct", "laptops", "--from", p.goldFor(3, 3)).exits(0).says("1 unchanged")
	p.wantRows(`SELECT id FROM results WHERE held IS NOT NULL`, "d3")
	p.winnow("correct", "laptops", "--from", p.write("own.jsonl", `{"id":"d3","record":{"name":"Acme-3","weight_kg":3}}`)).exits(0)
	p.wantRows(`SELECT state, sampled, wrong, held_values FROM certificates`, "certified|6|2|0")
}

func TestACorrectionJudgesTheDrawnValuesThatItChanges(t *testing.T) {
	p, _ := newBatchToCertify(t, 2, 2)
	p.certify("70%").exits(1).says("waiting for 4 verdicts")
	p.winnow("correct", "laptops", "--from", p.write("edited.jsonl", strings.Replace(p.export().stdout.String(), "0.25", "2.5", 1))).exits(0)
	p.certify("70%").exits(1).says("waiting for 3 verdicts") // the name was left as it was
	p.certify("70%", "--gold", p.goldFor(1, 2)).exits(0).prints("1 was wrong", "in 1 corrected record")
	p.wantRows(`SELECT sampled, wrong, accepted_values, held_values FROM winnow.certificates`, "4|1|4|0")

	// The gold had judged this value right.
	p.winnow("correct", "laptops", "--from", p.write("fix.jsonl", `{"id":"d1","record":{"name":"Acme One","weight_kg":1.5}}`)).exits(0)
	p.wantRows(`SELECT state, wrong FROM winnow.certificates`, "failed|2")
}

func TestCertifyRefusesWhatItCannotTest(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 0"})
	p.provider.script(wrong)
	p.run(p.listings(1)).ends("invalid_output")
	p.certify("95%").exits(2).says("no records")
	p.certify("0").exits(2).says("--target")
	p.certify("9.5").exits(2).says("write 9.5%")
	p.certify("101%").exits(2).says("--target")
	p.certify("95%", "--sample", "-1").exits(2).says("--sample")
	p.certify("95%", "--batch", "other").exits(2).says("no batch")
	p.winnow("certify", "laptops").exits(2).says("target")
	p.winnow("certify", "laptops", "--status").exits(2).says("no certificate")

	answer := make(chan struct{})
	p.provider.script(rightAfter(answer))
	run := p.run(p.listingsFrom(2, 2))
	p.provider.awaitCalls(2)
	p.certify("95%").exits(1).says("1 document in progress")
	close(answer)
	run.exits(0)
	p.wantRows(`SELECT count(*) FROM winnow.certificates`, "0")
}

func TestACalibrationLetsACertificateHoldOnlyTheDoubtfulValues(t *testing.T) {
	p, gold := newBatchToCertify(t, 300, 2)
	p.winnow("calibrate", "laptops", "--gold", p.goldFor(1, 100)).exits(0)
	p.certify("90%").exits(1).says("If the calibration is right")
	p.certify("90%", "--gold", gold, "--sample", "200").exits(0).prints("drawn at random from 400", "a confidence of at least", "Not drawn from: 100 records")
	p.wantRows(`SELECT count(*) FROM winnow_private.draw d JOIN winnow.jobs j USING (job) WHERE substr(j.id, 2)::integer <= 100`, "0")
	p.wantRows(`SELECT count(*) FILTER (WHERE NOT held) = (SELECT accepted_values`+certificateInForce+`), count(*) FILTER (WHERE held) >= 120,
		avg((value <> '0.25')::integer) FILTER (WHERE NOT held) >= (SELECT lower_bound`+certificateInForce+`) FROM winnow.field_values`, "t|t|t")

	const standing = `SELECT state, accepted_values` + certificateInForce
	before := p.query(standing)
	p.winnow("calibrate", "laptops").exits(0)
	equal(t, "the certificate after a new calibration", p.query(standing), before)
	p.certify("90%").exits(0).says("The sample is kept")
	p.certify("90%", "--redraw").exits(1)

	p.winnow("calibrate", "laptops", "--gold", gold).exits(0)
	p.certify("90%", "--gold", gold).exits(2).says("no value to draw")
}
