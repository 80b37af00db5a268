package app

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// hastyFinder reads one step in each call, and keeps few matches.
func (r *rig) hastyFinder() *Finder {
	f := r.NewFinder()
	f.patience, f.keep = 0, 12
	return f
}

// finish asks for a page until its search is over.
func (r *rig) finish(f *Finder, request ListRequest, size int) ListPage {
	for {
		page := must(f.Page(r.t.Context(), r.batch(), request, size))
		if request.Token = page.Token; !page.Searching {
			return page
		}
	}
}

func listedIDs(page ListPage) string {
	var ids []string
	for _, job := range page.Jobs {
		ids = append(ids, job.ID)
	}
	return strings.Join(ids, " ")
}

func (r *rig) wantListed(filter ListFilter, ids string) {
	r.t.Helper()
	if got := listedIDs(r.finish(r.NewFinder(), ListRequest{Filter: filter}, 25)); got != ids {
		r.t.Errorf("%+v lists %q, want %q", filter, got, ids)
	}
}

func (r *rig) execute(statement string, args ...any) {
	conn := must(pgx.Connect(r.t.Context(), r.settings.DatabaseURL))
	defer conn.Close(context.Background())
	must(conn.Exec(r.t.Context(), statement, args...))
}

// addJobs makes up the jobs j000 to j299. Every third is a reject, and the confidence of the others falls and rises.
func (r *rig) addJobs() {
	r.run(`{"kg":1}`)
	r.execute(`
		INSERT INTO winnow_private.job (batch, document_id, digest, submitted_at, sequence, version, status, record, reason, problems)
		SELECT batch, 'j' || to_char(n, 'FM000'), digest, now(), n, version, CASE WHEN n % 3 = 0 THEN 'rejected' ELSE 'succeeded' END,
		       CASE WHEN n % 3 > 0 THEN json_build_object('kg', n) END, CASE WHEN n % 3 = 0 THEN 'invalid_output' END,
		       CASE WHEN n % 3 = 0 THEN format('[{"kind":"rule","path":"tags[%s]"},{"kind":"rule","path":"%s"}]',
		            n, CASE WHEN n % 10 = 0 THEN 'kg' ELSE 'tags[0]' END)::json END
		FROM winnow_private.job, generate_series(0, 299) n ORDER BY n;
		INSERT INTO winnow_private.document (job, text)
		SELECT id, CASE WHEN sequence % 7 = 0 THEN 'seventh' ELSE 'other' END FROM winnow_private.job WHERE document_id LIKE 'j%';
		INSERT INTO winnow_private.score
		SELECT id, 1, round, jsonb_build_object('kg', sequence * 37 % 100 / 100.0) FROM winnow_private.job WHERE document_id LIKE 'j%' AND record IS NOT NULL`)
}

func records(search string, filter RecordFilter) ListFilter {
	return ListFilter{Records: true, Search: search, RecordFilter: filter}
}

func TestEveryListCanBeWalkedBothWaysInSteps(t *testing.T) {
	r := newRig(t, "")
	r.addJobs()
	jobs := func(has func(n int) bool, rank func(n int) int) (ids []string) {
		var numbers []int
		for n := range 300 {
			if has(n) {
				numbers = append(numbers, n)
			}
		}
		slices.SortStableFunc(numbers, func(a, b int) int { return rank(a) - rank(b) })
		for _, n := range numbers {
			ids = append(ids, fmt.Sprintf("j%03d", n))
		}
		return ids
	}
	inOrder, byConfidence := func(n int) int { return n }, func(n int) int { return n * 37 % 100 }
	isSeventhRecord := func(n int) bool { return n%3 > 0 && n%7 == 0 }
	for filter, want := range map[ListFilter][]string{
		{}:                                 jobs(func(n int) bool { return n%3 == 0 }, inOrder),
		{Search: "seventh"}:                jobs(func(n int) bool { return n%21 == 0 }, inOrder),
		records("seventh", RecordFilter{}): jobs(isSeventhRecord, inOrder),
		records("seventh", RecordFilter{Order: LeastSureFirst}): jobs(isSeventhRecord, byConfidence),
		records("", RecordFilter{Below: "7"}):                   jobs(func(n int) bool { return n%3 > 0 && byConfidence(n) < 7 }, inOrder),
	} {
		f, request := r.hastyFinder(), ListRequest{Filter: filter}
		var forward, backward []string
		for page := (ListPage{HasMore: true}); page.HasMore; {
			page = r.finish(f, request, 5)
			forward = append(forward, strings.Fields(listedIDs(page))...)
			request.From, request.Token = page.Jobs[len(page.Jobs)-1].Position, page.Token
			if !page.TotalIsExact && !page.TotalIsMore || page.TotalIsExact != (page.Total == int64(len(want))) || page.Total > int64(len(want)) {
				t.Errorf("%+v has %d jobs, and is counted as %d (exact: %t)", filter, len(want), page.Total, page.TotalIsExact)
			}
		}
		equal(t, forward, want)

		for request.Backward = true; ; {
			page := must(f.Adjacent(t.Context(), r.batch(), request))
			if request.Token = page.Token; page.IsPartial {
				continue
			}
			if backward = append(backward, request.From.ID); len(page.Jobs) == 0 {
				break
			}
			request.From = page.Jobs[0].Position
		}
		slices.Reverse(backward)
		equal(t, backward, want)
	}
}

func TestAnUnfinishedSearchSaysSo(t *testing.T) {
	r := newRig(t, "")
	r.addJobs()
	f, request := r.hastyFinder(), ListRequest{Filter: records("j29", RecordFilter{})}
	page := must(f.Page(t.Context(), r.batch(), request, 5))
	equal(t, []any{listedIDs(page), page.IsPartial, page.Searching, page.TotalIsExact, page.Read, page.ToRead}, []any{"", true, true, false, int64(firstStep), int64(301)})

	request.Token = page.Token
	page = r.finish(f, request, 5)
	equal(t, []any{listedIDs(page), page.IsPartial, page.Total, page.TotalIsExact}, []any{"j290 j292 j293 j295 j296", false, int64(7), true})

	r.execute(`UPDATE winnow_private.job SET latest = false WHERE document_id = 'j292'`)
	page = r.finish(f, request, 5)
	equal(t, []any{listedIDs(page), page.Total, page.Token}, []any{"j290 j293 j295 j296 j298", int64(6), request.Token})

	request.Filter.Search = "j10"
	equal(t, listedIDs(r.finish(f, request, 2)), "j100 j101") // the token is another list's
}

func TestCausesAreCountedInStepsAndKeptUntilTheBatchChanges(t *testing.T) {
	r := newRig(t, "")
	r.addJobs()
	f := r.hastyFinder()
	count := func() Causes { return must(f.Causes(t.Context(), r.batch())) }
	first := count()
	equal(t, []any{first.IsPartial, first.Among}, []any{true, int64(firstStep)})

	rule := func(field string, rejects int64) CauseCount {
		return CauseCount{Cause{Reason: "invalid_output", Kind: "rule", Field: field}, rejects}
	}
	want := Causes{Counts: []CauseCount{rule("tags[]", 100), rule("kg", 10)}, Among: 100, Several: 10}
	equal(t, count(), want)
	equal(t, count(), want)

	r.execute(`UPDATE winnow_private.job SET latest = false WHERE document_id = 'j000'`)
	want.IsOld = true
	equal(t, count(), want)
	equal(t, count(), Causes{Counts: []CauseCount{rule("tags[]", 99), rule("kg", 9)}, Among: 99, Several: 9})
}

func TestSearchTextIsText(t *testing.T) {
	r := newRig(t, "")
	texts := []string{`100% of it`, `a_b`, `C:\new`, `it's "so"`, "nul\uFFFDbyte", "MÜLLER", "Jose\u0301", "two\n  words", "(a|b)* [x]", "ΟΔΟΣ", "axb", "\u1112\u1161\u11ab"}
	replies := make([]string, 2*len(texts))
	for i := range replies {
		replies[i] = fmt.Sprintf(`{"kg":%d}`, i)
	}
	r.run(replies...)
	r.execute(`UPDATE winnow_private.job SET status = 'rejected', record = NULL, reason = 'invalid_output' WHERE document_id ~ '[13579]$'`)
	r.execute(`UPDATE winnow_private.document d SET text = ($1::text[])[substr(document_id, 2)::integer / 2 + 1] || ' «'
		FROM winnow_private.job j WHERE j.id = d.job`, texts)
	for search, i := range map[string]int{
		"%": 0, "a_b": 1, `\`: 2, `'s "`: 3, "l\x00b": 4, "müller": 5, "muller": 5, "JOSÉ «": 6, "two words": 7, "(a|b)* [": 8, "οδός": 9, "한": 11,
	} {
		r.wantListed(records(search, RecordFilter{}), fmt.Sprint("d", 2*i))
		r.wantListed(ListFilter{Search: search}, fmt.Sprint("d", 2*i+1))
		replay := must(r.OpenRun(t.Context(), parcels, Replay{Selection: ListFilter{Search: search}.Selection(), DryRun: true}))
		equal(t, must(replay.PlanReplay(t.Context())).Selected, 1)
		equal(t, regexp.MustCompile(TextPattern(search)).MatchString(texts[i]+" «"), true)
	}
	r.wantListed(records(strings.Repeat("é", 300), RecordFilter{}), "")
	_, err := r.NewFinder().Page(t.Context(), r.batch(), ListRequest{Filter: ListFilter{Search: strings.Repeat("é", 301)}}, 1)
	wantInvalid(t, err, "at most 300 characters")
}

func TestRecordsAreFilteredByFieldConfidenceAndState(t *testing.T) {
	r := newRig(t, "")
	r.run(`{"kg":1.50,"by":"Acme AG","lines":[{"qty":1},{"qty":20}]}`, `{"kg":15,"by":"","lines":[],"a.b":true}`, `{"kg":3,"by":"acme"}`, `{"kg":4}`)
	r.execute(`
		INSERT INTO winnow_private.score SELECT id, 1, round, confidence::jsonb FROM winnow_private.job JOIN (VALUES
			('d0', '{"kg":0.9,"lines[1].qty":0.6}'), ('d1', '{"kg":0.7}'), ('d3', '{"kg":0.1}')) v(document_id, confidence) USING (document_id);
		INSERT INTO winnow_private.audit (job, round, is_right, audited_by, record, digest, cached)
		SELECT id, round, true, 'ann', record, digest, false FROM winnow_private.job WHERE document_id = 'd1';
		INSERT INTO winnow_private.value_verdict (job, is_right, from_gold, record_key, path, value, judged_by)
		SELECT id, path = 'kg', false, winnow_private.record_key(record), path, '1', 'ann'
		FROM winnow_private.job, unnest('{kg,by}'::text[]) path WHERE document_id = 'd0'`)
	must(must(r.Corrector(r.batch())).Correct(t.Context(), Correction{ID: "d3", Record: `{"kg":4,"by":"Z\u00fcrich \"Z\""}`, By: "Zoë"}))

	for filter, want := range map[RecordFilter]string{
		{Tested: "by", Test: HasValue}:                        "d0 d2 d3",
		{Tested: "by", Test: IsEmpty}:                         "d1",
		{Tested: "lines", Test: IsEmpty}:                      "d1 d2 d3",
		{Tested: `["a.b"]`, Test: HasValue}:                   "d1",
		{Tested: `it's "$x"`, Test: HasValue}:                 "",
		{Tested: "by", Test: Contains, Operand: "ACME"}:       "d0 d2",
		{Tested: "by", Test: Equals, Operand: "ACME"}:         "d2",
		{Tested: "kg", Test: Equals, Operand: "1.5"}:          "d0",
		{Tested: "lines[].qty", Test: Equals, Operand: "20"}:  "d0",
		{Tested: "lines[].qty", Test: Contains, Operand: "3"}: "",
		{Below: "70"}:                         "d0",
		{Below: "80", Scored: "kg"}:           "d1",
		{Below: "99", Scored: "lines[].qty"}:  "d0",
		{Below: "99", Scored: "lines"}:        "d0",
		{Order: LeastSureFirst, Scored: "kg"}: "d1 d0 d2 d3",
		{State: StateCorrected}:               "d3",
		{By: "zoe"}:                           "d3",
		{By: "ann"}:                           "",
		{State: StateRight}:                   "d1",
		{State: StateWrong}:                   "d0",
		{State: StateHeld}:                    "",
	} {
		r.wantListed(records("", filter), want)
	}
	r.wantListed(records(`zürich "z"`, RecordFilter{}), "d3")
	r.wantListed(records("by", RecordFilter{State: StateCorrected}), "") // a field's name is no value

	must(r.Certify(t.Context(), parcels, CertifyOptions{Target: 0.9}))
	r.wantListed(records("", RecordFilter{State: StateHeld}), "d0 d2")
}

func TestAPlanThatTakesLongIsAskedForAgain(t *testing.T) {
	r := newRig(t, "")
	r.run(`{"kg":[1]}`, `{"kg":[]}`)
	stop, cancel := context.WithCancel(t.Context())
	background := r.NewBackground(stop, stop)
	defer background.Wait()
	defer cancel()
	planner, request := background.NewPlanner(), PlanRequest{Address: parcels, Filter: ListFilter{Search: "d1"}}
	planner.patience = 0

	plan, first, err := planner.Plan(request, "")
	planner.patience = planPatience
	for token := first; token != ""; {
		if plan, token, err = planner.Plan(request, token); token != "" {
			equal(t, token, first)
		}
	}
	equal(t, []any{plan.Selected, plan.Paid, err}, []any{int64(1), int64(1), nil})
}
