package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// auditor works through the audit page of the default batch, as a browser without scripts would.
type auditor struct {
	t      *testing.T
	origin string
	p      *project
}

const (
	auditToken = "a-token-for-the-audit"
	auditPath  = "/audit?task=laptops&batch=default"
)

func (p *project) auditor() auditor {
	p.env = append(p.env, "WINNOW_REVIEW_TOKEN="+auditToken)
	link, err := url.Parse(p.review())
	must(p.t, err)
	return auditor{p.t, "http://" + link.Host, p}
}

func (a auditor) send(method, path string, form url.Values) string {
	a.t.Helper()
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.origin+path, strings.NewReader(form.Encode()))
	must(a.t, err)
	request.Header.Set("Authorization", "Bearer "+auditToken)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	must(a.t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(a.t, err)
	equal(a.t, "the status of "+path, response.StatusCode, http.StatusOK)
	return string(page)
}

var auditForm = regexp.MustCompile(`(?s)<h1><bdi>(.*?)</bdi>.*name="seen" value="([\w-]+)"`)

// judgeAt gives a verdict on the record that a page shows, and returns its id.
func (a auditor) judgeAt(path, verdict string) string {
	a.t.Helper()
	// She comes back after a break, and so no longer has the record that she was last shown.
	a.p.query(`DELETE FROM winnow_private.review_lease RETURNING job`)
	form := auditForm.FindStringSubmatch(a.send("GET", path, nil))
	if form == nil {
		a.t.Fatal("the page has no record to judge")
	}
	a.send("POST", auditPath+"&id="+form[1], url.Values{"seen": {form[2]}, "verdict": {verdict}})
	return form[1]
}

// judges gives verdicts on the records that are drawn, and returns their ids.
func (a auditor) judges(verdicts ...string) (ids []string) {
	a.t.Helper()
	for _, verdict := range verdicts {
		ids = append(ids, a.judgeAt(auditPath, verdict))
	}
	return ids
}

func (a auditor) counts(right, judged int) {
	a.t.Helper()
	equal(a.t, "the audit's count", regexp.MustCompile(`\d+ of \d+ audited`).FindString(a.send("GET", auditPath, nil)),
		fmt.Sprintf("%d of %d audited", right, judged))
}

func anotherWeight(c call) reply {
	return giving(c, fmt.Sprintf(`{"name":"Acme-%d","weight_kg":%d}`, c.doc, 100+c.try))
}

func TestReplayingWhatAnAuditFoundWrongDoesNotRaiseItsFigure(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(10)).succeedsWith(10)
	a := p.auditor()
	sample := a.judges("right", "right", "right", "wrong")
	a.counts(3, 4)

	p.replay(sample[3]).exits(0).prints(`"audit_verdict":"wrong"`).says("an audit has judged 1 record wrong")
	a.counts(3, 4)

	p.provider.script(anotherWeight)
	lacks(t, "another record", p.replay(sample[3]).exits(0).stdout.String(), "audit_verdict")
	a.counts(3, 4)
	contains(t, "the page", a.send("GET", auditPath, nil), "To judge again: 1 document")
	contains(t, "the overview", a.send("GET", "/overview?task=laptops&batch=default", nil), "Not the batch as it is now")
	equal(t, "the record that is drawn next", a.judges("right")[0], sample[3])
	a.counts(3, 4)

	p.correct(sample[0], record(99), "--stamp", "any").exits(0)
	a.counts(2, 4)
	p.wantRows("SELECT is_right FROM audits WHERE stands AND id = '"+sample[0]+"'", "f")
}

func TestAnAuditFollowsABatchThatIsDoneAgainWhole(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(anotherWeight)
	p.run(p.listings(6)).exits(0)
	a := p.auditor()
	sample := a.judges("wrong", "wrong", "right")

	p.provider.script(right)
	p.configure(settings{task: newWording})
	p.run(p.listings(6), "--redo").succeedsWith(6)
	a.counts(1, 3)
	equal(t, "the same documents come again", slices.Equal(a.judges("right", "right", "right"), sample), true)
	a.counts(3, 3)
}

func TestARecordThatWasJudgedWrongSaysSoEverywhere(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(3)).succeedsWith(3)
	a := p.auditor()
	sample := a.judges("wrong", "right")
	bad := sample[0]

	p.run(p.listings(3)).exits(0).prints(`"audit_verdict":"wrong"`, `"audit_verdict":"right"`).says("an audit has judged 1 record wrong")
	p.wantRows("SELECT id FROM results JOIN jobs USING (id, audit_verdict) WHERE audit_verdict = 'wrong'", bad)
	p.winnow("show", bad).exits(0).prints("succeeded, judged wrong in an audit\n", "judged wrong by ")
	p.winnow("export").exits(0).prints(`"audit_verdict":"wrong"`).says("Exported 3 documents", "an audit has judged 1 record wrong")
	csv := p.winnow("export", "--format", "csv").exits(0).prints(",stamp,audit_verdict,approved_by,approve\n", ",wrong,,\n").stdout.String()
	p.correct("--from", p.write("same.csv", csv)).exits(0).says("0 corrected")

	good := p.winnow("export", "--status", "succeeded").exits(0).says("Exported 2 documents", "Not among them: 1 record", "--status judged_wrong")
	lacks(t, "the good records", good.stdout.String(), `"id":"`+bad+`"`)
	p.winnow("export", "--status", "succeeded,judged_wrong").exits(0).says("Exported 3 documents")
	p.winnow("export", "--status", "judged_wrong", "-o", "wrong.xlsx").exits(0).says("Exported 1 document")
	book, err := excelize.OpenFile(filepath.Join(p.dir, "wrong.xlsx"))
	must(t, err)
	rows, err := book.GetRows("documents")
	must(t, err)
	equal(t, "the sheet's row", rows[1][0]+" "+rows[1][len(rows[1])-1], bad+" wrong")

	contains(t, "its page", a.send("GET", "/job?task=laptops&batch=default&id="+bad, nil), "judged wrong", "Judge again")
	equal(t, "a verdict that is changed", a.judgeAt(auditPath+"&id="+bad, "right"), bad)
	a.counts(2, 2)
	p.winnow("export", "--status", "succeeded").exits(0).says("Exported 3 documents")
}

func TestNoCacheServesARecordThatWasJudgedWrong(t *testing.T) {
	p := newProject(t, settings{task: "cache: {ttl: 1h}"})
	input := p.copies(1, listing(1), "")
	isCached := func(batch string) bool { return p.run(input, "--batch", batch).ends("succeeded")[0].Cached }
	equal(t, "the source and its copy are cached", fmt.Sprint(isCached("default"), isCached("copy")), "false true")
	p.auditor().judges("wrong")
	p.winnow("show", "c1", "--batch", "copy").exits(0).prints("judged wrong in an audit of an identical document")

	p.replay("c1").ends("succeeded")
	equal(t, "while the model repeats the record", fmt.Sprint(isCached("third"), isCached("fourth")), "false false")
	p.provider.script(anotherWeight)
	equal(t, "once it gives another", fmt.Sprint(isCached("fifth"), isCached("sixth")), "false true")
	p.wantRows("SELECT batch FROM results WHERE audit_verdict = 'wrong' ORDER BY job", "default", "copy", "third", "fourth")
}
