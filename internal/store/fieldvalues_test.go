package store

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/internal/db"
)

func (r *rig) withRecord(id, record string) *Job {
	job, err := r.Claim(r.t.Context(), us, r.submission(id, "text "+id))
	ok(r.t, err)
	r.record(job, nil, success(record))
	return job
}

func TestFieldValues(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"have the paths and fields that Go gives": func(t *testing.T, r *rig) {
			for n, record := range []string{
				`{}`,
				`[1, [2, [3]], {"a": [{"b": false}]}]`,
				`{"a": null, "b": "", "c": " ", "d": 0, "e": [], "f": {}, "g": [null, "", 1e2], "h": "null"}`,
				`{"a.b": 1, "a": {"b": 2}, "": {"": 3, "x": 4}, "[0]": 5, "x[12]": [6], ".": 7, "]": 8, "0": 9}`,
				`{"é.\u00e9": 1, "a.\"q\"[1]": [2], "a.\\": [3], "\"q\"": [4], "a.\n\t\b\f\r\u0001\u007f": 5, "a.<&>/": 6, "😀.": 7, "a b": 8}`,
				`{"a.\u2028\u2029": 1, "a\u2028": 2}`,
			} {
				job := r.withRecord(fmt.Sprint(n), record)
				rows, err := db.LookUp(t.Context(), r.pool, pgx.RowToStructByPos[struct{ Path, Field, JSON string }],
					`SELECT path, field, value::text FROM winnow.field_values WHERE job = $1`, job.Number)
				ok(t, err)
				inSQL := map[jsonvalue.Place]json.RawMessage{}
				for _, row := range rows {
					inSQL[jsonvalue.Place{Path: row.Path, Field: row.Field}] = json.RawMessage(row.JSON)
				}
				values := jsonvalue.Values(json.RawMessage(record))
				equal(t, len(rows), len(values))
				for _, v := range values {
					if !jsonvalue.Equal(inSQL[v.Place], v.JSON) {
						t.Errorf("Go has %s at %q, and SQL has %q", v.JSON, v.Place, rows)
					}
				}
			}
		},
		"show readings, confidence and verdicts": func(t *testing.T, r *rig) {
			job := r.withRecord("a", `{"x":1,"y":"two"}`)
			r.withRecord("b", `{"x":3}`)
			r.record(r.claim("c"), nil, reject("unreadable"))
			const query = `SELECT id, path, value, confidence, agreed, readings, held, verdict, judged_by FROM winnow.field_values ORDER BY 1, 2`
			r.want(query, `a|x|1|NULL|1|1|f|NULL|NULL; a|y|"two"|NULL|1|1|f|NULL|NULL; b|x|3|NULL|1|1|f|NULL|NULL`)

			r.label("a", "y", false)
			r.rows(fmt.Sprintf(`
				INSERT INTO winnow_private.job_readings (job, round, readings, agreed) VALUES (%[1]d, 1, '[{},{},{}]', '{"x":3,"y":2}');
				INSERT INTO winnow_private.score (job, calibration, round, confidence) VALUES (%[1]d, 1, 1, '{"x":0.75,"y":0.5}')`, job.Number))
			ok(t, r.audit(r.storyOf("b"), true, "auditor"))
			r.want(query, `a|x|1|0.75|3|3|f|NULL|NULL; a|y|"two"|0.5|2|3|f|wrong|judge; b|x|3|NULL|1|1|f|right|auditor`)
			r.want(`SELECT confidence, held FROM winnow.results ORDER BY id`, `{"x": 0.75, "y": 0.5}|NULL; NULL|NULL`)

			r.correct(job, `{"x":1,"y":"three"}`)
			r.want(query, `a|x|1|NULL|1|1|f|right|editor; a|y|"three"|NULL|1|1|f|right|editor; b|x|3|NULL|1|1|f|right|auditor`)
		},
		"cost only what a query selects": func(t *testing.T, r *rig) {
			r.rows(fmt.Sprintf(`
				INSERT INTO winnow_private.job (batch, document_id, digest, submitted_at, sequence, version, status, record)
				SELECT %d, n, '', now(), n, 'v1', 'succeeded', '{"x":1}' FROM generate_series(1, 5000) n;
				ANALYZE winnow_private.job, winnow_private.batch`, r.batch))
			for query, unwanted := range map[string]string{
				`SELECT * FROM winnow.field_values WHERE task = 'products' AND batch = 'default' AND id = '7'`: "Seq Scan on job ",
				`SELECT * FROM winnow.field_values WHERE id = '7'`:                                             "Seq Scan on job ",
				`SELECT id, path, value FROM winnow.field_values`:                                              "SubPlan",
				`SELECT id, record FROM winnow.results`:                                                        "SubPlan",
			} {
				if plan := r.rows(`EXPLAIN ` + query); strings.Contains(plan, unwanted) {
					t.Errorf("%s\n%s", query, strings.ReplaceAll(plan, "; ", "\n"))
				}
			}
		},
	})
}
