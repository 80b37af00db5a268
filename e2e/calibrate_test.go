package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"winnow/internal/app"
)

func (p *project) goldFile(last int) string {
	var lines strings.Builder
	for n := 1; n <= last; n++ {
		lines.WriteString(goldLine(n))
	}
	return p.write("gold.jsonl", lines.String())
}

func (p *project) calibrate(status int, args ...string) (c app.Calibration) {
	p.t.Helper()
	out := p.winnow(append([]string{"calibrate", "laptops", "--json"}, args...)...).exits(status).stdout.String()
	must(p.t, json.Unmarshal([]byte(out), &c))
	return c
}

// unevenMorning has main misread every third weight, and need a repair or a re-ask now and then.
func unevenMorning(c call) reply {
	switch {
	case c.model != "main":
		return right(c)
	case c.doc%5 == 0 && c.try == 1:
		return wrong(c)
	case c.doc%3 == 0:
		return misreading(c)
	case c.doc%4 == 0:
		return text("```json\n" + record(c.doc) + "\n```")
	default:
		return right(c)
	}
}

func scoresOf(batch string) string {
	return fmt.Sprintf(`SELECT id, s.confidence::text FROM results JOIN winnow_private.current_score s USING (job) WHERE batch = '%s' ORDER BY id`, batch)
}

const countScores = `SELECT batch, count(s.job) FROM results LEFT JOIN winnow_private.current_score s USING (job) GROUP BY 1 ORDER BY 1`

func TestCalibrateScoresEveryBatchAndWorkersAgree(t *testing.T) {
	p := newProject(t, settings{main: "output: text", task: "readers: [spare]"})
	p.provider.script(func(c call) reply {
		c.try = (c.try-1)%2 + 1 // a document that needs two tries needs them in every batch
		return unevenMorning(c)
	})
	p.run(p.listings(60)).exits(0)
	p.run(p.listings(3), "--batch", "early").exits(0)
	calls := p.provider.count()

	p.winnow("calibrate", "laptops", "--gold", p.goldFile(45)).exits(0).prints("AUROC 1.000", "whether the other readings give it", "weight_kg", "Scored 63 records")
	p.provider.wantCalls(calls)
	p.wantRows("SELECT count(*) FROM winnow_private.fitted", "45")
	p.wantRows("SELECT count(*), count(*) FILTER (WHERE NOT is_right) FROM winnow_private.current_verdict", "90|15")
	p.wantRows(`SELECT record ->> 'weight_kg' = '99', min(c) > 0.9 AND max(c) < 1, min(c) > 0 AND max(c) < 0.1
		FROM results JOIN winnow_private.current_score s USING (job), CAST(s.confidence ->> 'weight_kg' AS float) c GROUP BY 1 ORDER BY 1`, "f|t|f", "t|f|t")

	c := p.calibrate(0)
	equal(t, "the labels, without the file", fmt.Sprint(c.Sources.Gold), "{45 90 75 15}")
	p.wantRows("SELECT count(*) FROM winnow_private.calibration", "1")

	p.run(p.listings(60), "--batch", "later").exits(0)
	equal(t, "the worker's scores", p.query(scoresOf("later")), p.query(scoresOf("default")))

	p.winnow("replay", "laptops", "--id", "d3").exits(0)
	p.winnow("correct", "laptops", "d6", record(6)).exits(0)
	p.wantRows(countScores, "default|59", "early|3", "later|60")
	equal(t, "the corrections", fmt.Sprint(p.calibrate(0).Sources.Corrections), "{1 2 1 1}")
}

func TestRunningWorkerFindsACalibration(t *testing.T) {
	p := newProject(t, settings{task: "cache: {ttl: 1h}"})
	p.provider.script(when(func(c call) bool { return c.doc%3 == 0 }, misreading))
	p.worker()
	p.enqueue(p.listings(40))
	p.awaitRows("SELECT count(*) FROM results", "40")
	p.calibrate(0, "--gold", p.goldFile(40))

	p.enqueue(p.listings(42), "--batch", "later")
	p.awaitRows("SELECT count(*), count(*) FILTER (WHERE cached) FROM results WHERE batch = 'later'", "42|40")
	p.wantRows(countScores, "default|40", "later|42")
}

func TestCalibrationHoldsOnlyForItsModels(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(when(func(c call) bool { return c.doc%3 == 0 }, misreading))
	p.run(p.listings(40)).exits(0)
	p.calibrate(0, "--gold", p.goldFile(40))

	p.winnow("replay", "laptops", "--id", "d1", "--model", "main").exits(0)
	p.winnow("replay", "laptops", "--id", "d2", "--model", "spare").exits(0)
	p.configure(settings{task: "readers: [spare]"})
	p.run(p.listings(2), "--batch", "read").exits(0)
	p.wantRows(countScores, "default|39", "read|0")
	p.winnow("calibrate", "laptops").exits(0).prints("Scored 39 records", "no confidence to 3 records made by another first model")
}

func TestCalibrateRefusesTooFewLabels(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(misreadBy("main", 2))
	p.winnow("calibrate", "laptops").exits(2)
	p.run(p.listings(30)).exits(0)

	p.winnow("calibrate", "laptops").exits(1).says("too few labels", "20 more labelled documents")
	p.winnow("calibrate", "laptops", "--gold", p.goldFile(32)).exits(1).says("9 more wrong values").prints("2 gold ids not in the batch, and not used: d31, d32")
	c := p.calibrate(1)
	equal(t, "calibrated, and has an AUROC", fmt.Sprint(c.Calibrated, c.AUROC != nil), "false false")
	p.wantRows("SELECT count(*) FROM winnow_private.calibration", "0")
	p.wantRows(countScores, "default|0")
}

func TestReviewSeesTheConfidenceOfAnEarlierCalibration(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(when(func(c call) bool { return c.doc%3 == 0 }, misreading))
	p.run(p.listings(40)).exits(0)
	p.calibrate(0, "--gold", p.goldFile(40))

	p.configure(settings{task: `review: ["confidence < 0.5"]`})
	p.run(p.listingsFrom(41, 46), "--batch", "later").exits(0).prints(`"confidence":{`)
	p.wantRows("SELECT id FROM jobs WHERE status = 'waiting' ORDER BY id", "d42", "d45")

	p.winnow("answer", "laptops", "d42", "--batch", "later", "--approve").exits(0)
	p.winnow("correct", "laptops", "d45", record(45), "--batch", "later").exits(0)
	p.wantRows(countScores, "default|40", "later|5")
	sources := p.calibrate(0).Sources
	equal(t, "the approvals and the corrections", fmt.Sprint(sources.Approvals, sources.Corrections), "{1 2 2 0} {1 2 1 1}")
}

func TestCalibrateLearnsFromRecordsThatWaitForAConfidence(t *testing.T) {
	p := newProject(t, settings{task: "readers: [spare], " + `review: ["confidence < 0.5"]`})
	p.provider.script(when(func(c call) bool { return c.doc%3 == 0 && c.model == "main" }, misreading))
	const statuses = "SELECT status, count(*) FROM jobs GROUP BY 1 ORDER BY 1"
	p.run(p.listings(45)).exits(0)
	p.wantRows(statuses, "waiting|45")
	p.winnow("answer", "laptops", "d3", "--refuse").exits(0)

	p.winnow("calibrate", "laptops", "--gold", p.goldFile(39)).exits(0).prints("whether the other readings give it", "Took 44 records out of review")
	p.run(p.listings(45)).exits(0).prints(`"confidence":{`)
	p.wantRows(statuses, "rejected|1", "succeeded|30", "waiting|14")
	c := p.calibrate(0)
	equal(t, "the labels, and the records withdrawn", fmt.Sprint(c.Sources.Gold, c.Withdrawn), "{39 78 65 13} 0")
	p.wantRows("SELECT count(*) FROM winnow_private.calibration", "1")
	p.provider.wantCalls(90)
}

func TestRecoveredRecordsAreScoredUnderTheirNewVersion(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(when(func(c call) bool { return c.doc%3 == 0 }, misreading))
	p.run(p.listings(40)).exits(0)
	p.calibrate(0, "--gold", p.goldFile(40))

	p.configure(settings{task: `rules: ["record.weight_kg > 0"]`})
	p.run(p.listings(40)).exits(0)
	p.wantRows(countScores, "default|0")
	p.configure(settings{})
	p.run(p.listings(40)).exits(0).prints(`"confidence":{`)
	p.wantRows(countScores, "default|40")
	p.provider.wantCalls(40)
}

func TestCalibrateLearnsFromExamplesAndWarnsOfSkew(t *testing.T) {
	p := newProject(t, settings{task: "examples: {file: examples.jsonl, nearest: 1}"})
	p.write("examples.jsonl", `{"document":"The Zenith weighs 7 kg.","record":{"name":"Zenith","weight_kg":7}}`)
	p.provider.script(misreading)
	p.run(p.listings(3)).exits(0)
	p.winnow("correct", "laptops", "d1", record(1)).exits(0)
	p.winnow("calibrate", "laptops").exits(1).says("most labelled documents are corrections").prints("1 example")
}

func TestCalibrateAndWorkersAgreeOnTokenProbabilities(t *testing.T) {
	p := newProject(t, settings{main: "logprobs: true"})
	p.provider.script(func(c call) reply {
		r, logprob := right(c), -0.0001*float64(c.doc)
		if c.doc%3 == 0 {
			r, logprob = misreading(c), 100*logprob
		}
		for token := range strings.SplitSeq(r.content, "") {
			r.tokens = append(r.tokens, map[string]any{"token": token, "logprob": logprob})
		}
		return r
	})
	p.run(p.listings(40)).exits(0)
	p.winnow("calibrate", "laptops", "--gold", p.goldFile(40)).exits(0).prints("token probabilities")
	p.run(p.listings(40), "--batch", "later").exits(0)
	equal(t, "the worker's scores", p.query(scoresOf("later")), p.query(scoresOf("default")))
}
