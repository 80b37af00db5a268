package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// routes lists eval's routes for the first n listings, each as "name|cost|calls|kept|left", and then the cheapest.
func (p *project) routes(n int, args ...string) []string {
	p.t.Helper()
	type route struct {
		Name  string
		Cost  json.Number `json:"cost_per_document_usd"`
		Calls float64     `json:"calls_per_document"`
		Kept  int         `json:"values_kept"`
		Left  int         `json:"values_left"`
	}
	var report struct {
		Routes   []route
		Cheapest route
	}
	args = append([]string{"eval", "laptops", "--gold", p.goldFor(1, n), "--json"}, args...)
	must(p.t, json.Unmarshal([]byte(p.winnow(args...).exits(0).stdout.String()), &report))
	var lines []string
	for _, r := range report.Routes {
		lines = append(lines, fmt.Sprintf("%s|%s|%v|%d|%d", r.Name, r.Cost, r.Calls, r.Kept, r.Left))
	}
	return append(lines, report.Cheapest.Name)
}

// meanCost is what some readings cost for each document of the default batch, by the ledger.
func (p *project) meanCost(readings string) string {
	p.t.Helper()
	return p.query(`SELECT trim_scale(round(sum(cost_usd) FILTER (WHERE reading IN (` + readings + `)) / count(DISTINCT job), 10))
		FROM attempts WHERE batch = 'default'`)
}

func TestEvalNamesTheCheapestRoute(t *testing.T) {
	p := newProject(t, threeReadings(`review: ["record.name == 'Acme-3'"]`))
	p.provider.script(func(c call) reply {
		switch {
		case c.model == "main" && c.doc <= 16, c.model == "spare" && c.doc > 28:
			return misweighing(c)
		case c.model == "spare" && c.doc == 1 && c.try == 1:
			return wrong(c)
		default:
			return right(c)
		}
	})
	p.run(p.listings(40)).exits(0)
	p.winnow("correct", "laptops", "d4", record(44)).exits(0)
	calls := p.provider.count()

	both, all := p.meanCost("'lead', 'reader 1'"), p.meanCost("'lead', 'reader 1', 'tiebreak'")
	equal(t, "routes", strings.Join(p.routes(40, "--target", "0.8"), "\n"), strings.Join([]string{
		"main alone|" + p.meanCost("'lead'") + "|1|80|0",
		"spare alone|" + p.meanCost("'reader 1'") + "|1.025|80|0",
		"main + spare, agreed values|" + both + "|2.025|52|28",
		"main + spare, tie-break judge, all values|" + all + "|2.725|80|0",
		"main + spare, tie-break judge, agreed values|" + all + "|2.725|80|0",
		"main + spare, agreed values",
	}, "\n"))

	eval := func(target string) *process {
		return p.winnow("eval", "laptops", "--gold", p.goldFor(1, 40), "--target", target)
	}
	eval("80%").exits(0).prints("The cheapest route to 80% is main + spare, agreed values.").prints("The cheapest that may reach it is main alone.")
	eval("99%").exits(0).prints("The gold is too small to tell")
	eval("high").exits(2).says("such as 95%")
	p.provider.wantCalls(calls)
}

func TestRoutesKeepWhatAReadingGaveWhenTheJobEndedOtherwise(t *testing.T) {
	p := newProject(t, settings{task: "readers: [spare], max_retries: 1", spare: "price: null"})
	p.provider.script(func(c call) reply {
		switch {
		case c.model == "main" && c.doc == 1:
			return declining(c)
		case c.model == "main" && c.doc == 2:
			return wrong(c)
		default:
			return right(c)
		}
	})
	p.run(p.listings(4)).exits(0)
	equal(t, "routes", strings.Join(p.routes(4, "--target", "90%"), "\n"),
		"main alone|"+p.meanCost("'lead'")+"|1.25|4|0\nspare alone||1|8|0\nmain + spare, agreed values||2.25|4|4\n")

	s := p.evaluates(4)
	equal(t, "valid, at the first try, recovered, and calls", fmt.Sprint(s.Valid.Count, s.FirstTry.Count, s.Reread, s.Calls), "3 3 0 9")
}

func TestRoutesLeaveOutAReaderThatWasReplaced(t *testing.T) {
	p := newProject(t, threeReadings(""))
	p.provider.script(misreadBy("spare", 2))
	p.run(p.listings(2)).succeedsWith(2)
	s := threeReadings("")
	s.task = "readers: [judge]"
	p.configure(s)
	p.run(p.listings(2), "--redo").succeedsWith(2)
	one, both := p.meanCost("'lead'"), p.query("SELECT trim_scale(sum(cost_usd)) FROM attempts WHERE reading = 'lead'")
	equal(t, "routes", strings.Join(p.routes(2, "--target", "90%"), "\n"),
		"main alone|"+one+"|1|4|0\njudge alone|"+one+"|1|4|0\nmain + judge, agreed values|"+both+"|2|4|0\n")
}

func TestACachedRecordHasTheRoutesOfItsOriginal(t *testing.T) {
	p := newProject(t, threeReadings("cache: {ttl: 1h}"))
	p.provider.script(misreadBy("main", 2))
	p.run(p.listings(2)).succeedsWith(2)
	p.run(p.listings(2), "--batch", "again").succeedsWith(2)
	p.provider.wantCalls(5)
	equal(t, "routes", fmt.Sprint(p.routes(2, "--target", "90%", "--batch", "again")), fmt.Sprint(p.routes(2, "--target", "90%")))
}
