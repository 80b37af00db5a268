package store

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"winnow/internal/extract"
	"winnow/internal/store/report"
)

func TestViews(t *testing.T) {
	page, err := os.ReadFile("../../docs/sql.md")
	ok(t, err)
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"start with the promised columns": func(t *testing.T, r *rig) {
			for view, promised := range map[string]string{
				"results":  "task batch id record meta model task_version attempts cost_usd fallback cached finished_at",
				"rejects":  "task batch id reason error last_reply candidate document meta attempts cost_usd finished_at",
				"attempts": "task batch id n model output_mode purpose outcome reply error repairs input_tokens output_tokens cost_usd estimated started_at duration_ms",
				"costs":    "task batch model day purpose calls unpriced_calls input_tokens output_tokens cost_usd",
				"batches":  "task batch state queued pending waiting succeeded rejected cancelled cost_usd",
			} {
				var g grid
				_, err := r.Query(t.Context(), "TABLE "+view, &g)
				ok(t, err)
				want := strings.Fields(promised)
				equal(t, g.columns[:len(want)], want)
			}
			r.want(`SELECT DISTINCT column_name, data_type FROM information_schema.columns
				WHERE table_schema = '`+r.namespace+`' AND column_name IN ('cost_usd', 'record') ORDER BY 1`, "cost_usd|numeric; record|jsonb")
		},
		"are commented in the manual's words": func(t *testing.T, r *rig) {
			var g grid
			_, err := r.Query(t.Context(), "SELECT format(E'### `%s`\\n\\n%s\\n\\n| Column | Meaning |\\n|---|---|\\n%s', relname, obj_description(c.oid, 'pg_class'),"+
				"string_agg(format(E'| `%s` | %s |\\n', attname, col_description(c.oid, attnum)), '' ORDER BY attnum))"+`
				FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
				WHERE relnamespace = quote_ident(current_schema())::regnamespace GROUP BY c.oid, relname`, &g)
			ok(t, err)
			equal(t, len(g.lines), strings.Count(string(page), "### `"))
			for _, section := range g.lines {
				if !strings.Contains(string(page), section) {
					t.Errorf("docs/sql.md lacks:\n%s", section)
				}
			}
		},
		"say when only a person is awaited": func(_ *testing.T, r *rig) {
			last := r.calling("last")
			r.record(r.claim("asks"), nil, &Release{End: &extract.End{Status: extract.Waiting}})
			r.want(`SELECT state, reason, cost_usd, max_cost_usd FROM winnow.batches`, "active|NULL|0.1|1")
			r.record(last, answer(extract.Accepted, "{}", "0.5"), success(`{}`))
			r.want(`SELECT state, reason, cost_usd, max_cost_usd FROM winnow.batches`, "waiting|1 document is waiting for a person|0.5|0.5")
		},
		"tell a recovered record from a re-asked one": func(t *testing.T, r *rig) {
			reask := r.request()
			reask.Call.Purpose = extract.Reask
			for id, last := range map[string]extract.Outcome{"reasked": extract.Accepted, "recovered": extract.Schema} {
				job := r.calling(id)
				r.record(job, answer(extract.Schema, "bad", "0.5"), nil)
				r.beginWith(job, reask)
				r.record(job, answer(last, "{}", "0.5"), success(`{}`))
			}
			funnel, err := r.Reports.Funnel(t.Context(), r.batch)
			ok(t, err)
			equal(t, funnel, report.Funnel{Reasked: 1, Recovered: 1})
		},
		"answer the cookbook": func(t *testing.T, r *rig) {
			job, again, repaired := r.calling("a17"), r.request(), answer(extract.Accepted, "good", "0.25")
			r.record(job, answer(extract.Syntax, "bad", "0.5"), nil)
			again.Call.Purpose, repaired.Attempt.Repairs = extract.Reask, []string{"fence"}
			r.beginWith(job, again)
			r.record(job, repaired, success(`{"brand":"Acme","weight_kg":1.6}`))
			r.record(r.claim("a18"), nil, reject(extract.Unreadable))

			var g grid
			for _, query := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(page, -1) {
				_, err := r.Query(t.Context(), string(query[1]), &g)
				ok(t, err)
			}
			if want := []string{
				"products|default|done|0|0|1|1|0.75",
				"a17|Acme|1.6",
				"unreadable|1|no good",
				"NULL|unreadable|1|no good",
				"1|main|syntax|NULL|bad", "2|main|accepted|NULL|good",
				"2|1",
				"fence|1",
				"first|1|0.5", "reask|1|0.25",
			}; !slices.Equal(g.lines, want) {
				t.Errorf("got %q\nwant %q", g.lines, want)
			}
		},
	})
}
