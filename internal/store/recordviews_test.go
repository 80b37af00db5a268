package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"winnow/internal/task"
	"winnow/internal/testenv"
)

func (r *rig) versionWith(schema string) string {
	r.t.Helper()
	v, err := task.Load(task.Definition{Schema: schema})
	ok(r.t, err)
	ok(r.t, r.SaveVersion(r.t.Context(), v))
	return v.ID
}

func withFields(fields string) string { return `{"type":"object","properties":{` + fields + `}}` }

// store gives the documents 0, 1 and so on of a batch new revisions with these records, and updates the views.
func (r *rig) store(taskName, batchName, schema string, records ...string) {
	r.t.Helper()
	version := r.versionWith(schema)
	batch, err := r.EnsureBatch(r.t.Context(), taskName, batchName)
	ok(r.t, err)
	ok(r.t, r.PinVersion(r.t.Context(), batch, version))
	r.UpdateRecordViews(r.t.Context(), taskName)
	for i, record := range records {
		s := r.submission(fmt.Sprint(i), version+record)
		s.Batch, s.Version = batch, version
		job, err := r.Claim(r.t.Context(), us, s)
		ok(r.t, err)
		r.record(job, nil, success(record))
	}
	r.UpdateRecordViews(r.t.Context(), taskName)
}

// typed runs a query as `winnow sql` would.
func (r *rig) typed(query, want string) {
	r.t.Helper()
	var g grid
	_, err := r.Query(r.t.Context(), "SET TimeZone = 'UTC'; "+query, &g)
	ok(r.t, err)
	if got := strings.Join(g.lines, "; "); got != want {
		r.t.Fatalf("%s\n got %q\nwant %q", query, got, want)
	}
}

// wantFields checks a view's columns, other than those that every view has.
func (r *rig) wantFields(view, want string) {
	r.t.Helper()
	r.typed(`SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = '`+view+`'::regclass
		AND attname NOT IN ('batch', 'id', 'held', 'audit_verdict', 'misfits', 'corrected_by', 'finished_at', 'task_version', 'meta', 'record')`, want)
}

func (r *rig) keepLog() *bytes.Buffer {
	var log bytes.Buffer
	r.log = slog.New(slog.NewTextHandler(&log, nil))
	return &log
}

func says(t *testing.T, log *bytes.Buffer, want string) {
	t.Helper()
	if !strings.Contains(log.String(), want) {
		t.Fatalf("the log lacks %q:\n%s", want, log)
	}
}

const numberTotal, textTotal = `"total":{"type":"number"}`, `"total":{"type":"string"}`

func TestTypedViews(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"fields are columns, and lists are views": func(_ *testing.T, r *rig) {
			r.store("bills", "a", withFields(`"paid":{"type":"boolean","description":"It's 100% of winnow.results \\ $1"},
				"seller":{"properties":{"name":{"type":"string"}}},
				"lines":{"items":{"properties":{"qty":{"type":"integer"},"tags":{"items":{"type":"string"}}}}}`),
				`{"paid":true,"seller":{"name":"Acme"},"lines":[{"qty":2,"tags":["x",null,"z"]},{"qty":3,"tags":["y"]}]}`,
				`{"paid":null,"seller":null,"lines":null}`, `{"lines":"none"}`)
			r.wantFields("bills", "paid boolean, seller_name text, lines jsonb")
			r.typed(`SELECT batch, id, paid, seller_name, lines IS NULL, misfits FROM bills ORDER BY id`,
				"a|0|t|Acme|f|NULL; a|1|NULL|NULL|t|NULL; a|2|NULL|NULL|f|NULL")
			r.typed(`SELECT id, position, qty FROM bills__lines ORDER BY 2`, "0|0|2; 0|1|3")
			r.typed(`SELECT lines_position, position, value FROM bills__lines__tags ORDER BY 1, 2`, "0|0|x; 0|1|NULL; 0|2|z; 1|0|y")
			r.typed(`SELECT col_description('bills'::regclass, 3)`, `It's 100% of winnow.results \ $1`)

			r.store("grid", "a", `{"items":{"items":{"type":"number"}}}`, `[[1],[2,3.50]]`)
			r.typed(`SELECT items_position, position, value FROM grid__items__items ORDER BY 1, 2`, "0|0|1; 1|0|2; 1|1|3.50")
		},
		"a value is exact, or else a misfit": func(_ *testing.T, r *rig) {
			const misfit = "NULL"
			huge := strings.Repeat("9", 1000)
			for i, c := range []struct {
				field  string
				values map[string]string
			}{
				{`{"type":"integer"}`, map[string]string{huge: huge, `1e2`: "100", `1.5`: "1.5", `true`: misfit, `[1]`: misfit}},
				{`{"type":["number","string"]}`, map[string]string{
					`0.10`: "0.10", `"+.5"`: "0.5", `"-12.e1"`: "-120", `"1e1000"`: "1" + strings.Repeat("0", 1000), `"1e999999"`: misfit,
					`"NaN"`: misfit, `"1,5"`: misfit, `""`: misfit, `"."`: misfit, `"٣"`: misfit, `"1\n"`: misfit, `"` + huge + `9"`: misfit,
				}},
				{`{"type":"string"}`, map[string]string{`""`: "", `7`: "7", `{"a": 1}`: misfit}},
				{`{"type":"boolean"}`, map[string]string{`false`: "f", `"true"`: misfit, `1`: misfit}},
				{`{"type":"string","format":"date"}`, map[string]string{
					`"2000-02-29"`: "2000-02-29", `"0001-01-01"`: "0001-01-01", `"1900-02-29"`: misfit, `"0000-01-01"`: misfit,
					`"2024-04-31"`: misfit, `"today"`: misfit, `20240101`: misfit, `"2024-01-01T10:00:00Z"`: misfit,
				}},
				{`{"type":"string","format":"date-time"}`, map[string]string{
					`"2024-01-01t10:00:00.250000000+02:00"`: "2024-01-01 08:00:00.25+00", `"9999-12-31T23:59:59z"`: "9999-12-31 23:59:59+00",
					`"2016-12-31T23:59:60Z"`: misfit, `"2024-01-01T10:00:00.1234567Z"`: misfit, `"2024-01-01T10:00:00+16:00"`: misfit,
					`"2024-01-01T10:00:00"`: misfit, `"0000-01-01T10:00:00Z"`: misfit,
				}},
			} {
				var records, want []string
				for value, shown := range c.values {
					if records = append(records, `{"a":`+value+`}`); shown == misfit {
						want = append(want, `NULL|{"a": `+value+`}`)
					} else {
						want = append(want, shown+"|NULL")
					}
				}
				r.store(fmt.Sprint("t", i), "a", withFields(`"a":`+c.field), records...)
				r.typed(fmt.Sprintf(`SELECT a, misfits FROM t%d ORDER BY id::int`, i), strings.Join(want, "; "))
			}
			r.want(`SELECT count(winnow_private.as_date(to_jsonb(to_char(y, 'FM0000') || to_char(m, '"-"FM00') || to_char(d, '"-"FM00'))))
				FROM generate_series(1999, 2101) y, generate_series(0, 13) m, generate_series(0, 32) d`, r.rows(`SELECT date '2102-01-01' - date '1999-01-01'`))
		},
		"names are unique, and stay with their fields": func(_ *testing.T, r *rig) {
			long, text := strings.Repeat("é", 40), `:{"type":"string"}`
			fields := `"a":{"properties":{"b"` + text + `}},"a_b"` + text + `,"ID"` + text + `,"Name"` + text + `,"name"` + text +
				`,"it's \"5%\\"` + text + `,""` + text + `,"` + long + `x"` + text + `,"` + long + `y"` + text
			r.store("odd", "a", withFields(fields), `{"a":{"b":"1"},"a_b":"2","ID":"3","name":"4","it's \"5%\\":"5","":"6","`+long+`y":"7"}`)
			r.typed(`SELECT a_b_2, a_b, "record_ID", name_2, "it's ""5%\", value, "`+long[:60]+`_2" FROM odd`, "1|2|3|4|5|6|7")

			r.store("odd", "a", withFields(`"a":{"properties":{"b"`+text+`}},"NAME"`+text), `{}`)
			r.wantFields("odd", "a_b_2 text, NAME_3 text")
			r.store("odd", "a", withFields(`"name"`+text+`,"a_b"`+text), `{}`)
			r.wantFields("odd", "name_2 text, a_b text")

			list := withFields(`"b":{"items":{"properties":{"position"` + text + `}}}`)
			r.store("a", "a", list, `{"b":[{"position":"first"}]}`)
			r.store("a__b", "a", withFields(numberTotal), `{"total":1}`)
			r.typed(`SELECT l.position, l.record_position, t.total FROM a__b l, a__b_2 t`, "0|first|1")
			r.store(long+`'"`, "a", list, `{"b":[{"position":"long"}]}`)
			r.typed(`SELECT record_position FROM "`+long[:60]+`_2"`, "long")
		},
		"a schema may have more fields than a view has room for": func(_ *testing.T, r *rig) {
			fields := make([]string, 1700)
			for i := range fields {
				fields[i] = fmt.Sprintf(`"f%d":{"type":"integer"}`, i)
			}
			r.store("wide", "a", withFields(strings.Join(fields, ",")), `{"f1399":1,"f1699":2}`)
			r.typed(`SELECT f1399, record -> 'f1699', misfits, obj_description('wide'::regclass) LIKE '%300 more fields%' FROM wide`, "1|2|NULL|t")
		},
		"with nothing built on it, a view follows its task and keeps its grants": func(_ *testing.T, r *rig) {
			r.store("bills", "a", withFields(textTotal+`,"note":{"type":"string"}`), `{"total":"5","note":"x"}`)
			r.typed(`GRANT SELECT ON bills TO PUBLIC`, "")
			r.store("bills", "a", withFields(numberTotal+`,"tags":{"items":{"type":"string"}}`), `{"total":5.5,"tags":["x"]}`)
			r.wantFields("bills", "total numeric, tags jsonb")
			r.typed(`SELECT total, value, has_table_privilege('public', 'bills', 'SELECT') FROM bills JOIN bills__tags USING (batch, id)`, "5.5|x|t")
		},
		"a user's own views go on working": func(t *testing.T, r *rig) {
			log := r.keepLog()
			r.store("bills", "a", withFields(numberTotal+`,"note":{"type":"string"}`), `{"total":5,"note":"x"}`)
			r.typed(`CREATE MATERIALIZED VIEW mine AS SELECT total, note, misfits FROM bills__without_held`, "")
			r.store("bills", "a", withFields(textTotal+`,"paid":{"type":"boolean"}`), `{"total":"five","paid":true}`)
			r.typed(`REFRESH MATERIALIZED VIEW mine; SELECT * FROM mine`, `NULL|NULL|{"total": "five"}`)
			r.typed(`SELECT total_text, paid FROM bills`, "five|t")
			says(t, log, "column=total_text")

			r.typed(`DROP MATERIALIZED VIEW mine`, "")
			r.UpdateRecordViews(t.Context(), "bills")
			r.wantFields("bills", "total text, paid boolean, total_text text")
		},
		"an experiment only adds, until it is pruned": func(t *testing.T, r *rig) {
			r.store("bills", "night", withFields(numberTotal), `{"total":5}`)
			r.store("bills", "try", withFields(textTotal+`,"odd":{"type":"boolean"}`), `{"total":"five"}`)
			r.wantFields("bills", "total numeric, odd boolean, total_text text")
			before := r.rows(`SELECT xmin FROM winnow_private.record_view`)
			r.store("bills", "morning", withFields(numberTotal), `{"total":6}`)
			r.want(`SELECT xmin FROM winnow_private.record_view`, before)

			try, err := r.EnsureBatch(t.Context(), "bills", "try")
			ok(t, err)
			ok(t, r.Prune(t.Context(), try, time.Now().Add(time.Hour)))
			r.UpdateAllRecordViews(t.Context())
			r.wantFields("bills", "total numeric")
		},
		"a long query delays only its own view": func(t *testing.T, r *rig) {
			log := r.keepLog()
			r.store("bills", "a", withFields(numberTotal), `{"total":5}`)
			query, err := r.pool.Begin(t.Context())
			ok(t, err)
			_, err = query.Exec(t.Context(), `SELECT FROM `+quoted(r.namespace+recordsSuffix)+`.bills`)
			ok(t, err)
			r.store("bills", "a", withFields(numberTotal+`,"tags":{"items":{"type":"string"}}`), `{"total":5,"tags":["x"]}`)
			r.typed(`SELECT value FROM bills__tags`, "x")
			r.wantFields("bills", "total numeric")
			equal(t, []any{strings.Count(log.String(), "a query is using it"), r.RecordViewsAreBehind("bills")}, "[1 true]")

			ok(t, query.Rollback(t.Context()))
			r.UpdateRecordViews(t.Context(), "bills")
			r.wantFields("bills", "total numeric, tags jsonb")
			equal(t, r.RecordViewsAreBehind("bills"), false)
		},
		"views that fit wait for no other process": func(t *testing.T, r *rig) {
			r.store("bills", "a", withFields(numberTotal), `{"total":5}`)
			ok(t, r.inViewUpdate(t.Context(), func(u *viewUpdate) error {
				return cmp.Or(u.prepareSchema(t.Context()), r.updateRecordViews(t.Context(), "bills"))
			}))
		},
		"processes that race make each view once": func(t *testing.T, r *rig) {
			batch, err := r.EnsureBatch(t.Context(), "bills", "a")
			ok(t, err)
			ok(t, r.PinVersion(t.Context(), batch, r.versionWith(withFields(`"a":{"items":{"items":{"type":"string"}}}`))))
			failures := make(chan error)
			for range 4 {
				go func() { failures <- r.updateRecordViews(t.Context(), "bills") }()
			}
			ok(t, errors.Join(<-failures, <-failures, <-failures, <-failures))
			r.want(`SELECT view ->> 'name' FROM winnow_private.record_view ORDER BY field DESC LIMIT 1`, "bills__a__items")
		},
		"held values can be left out": func(_ *testing.T, r *rig) {
			r.store("bills", "a", withFields(numberTotal+`,"a.\"b":{"items":{"properties":{"0":{"type":"integer"}}}}`), `{"total":5,"a.\"b":[{"0":1},{"0":2}]}`)
			r.typed(`SELECT total, held FROM bills__without_held`, "5|NULL")
			r.rows(`
				INSERT INTO winnow_private.sample (batch, calibration) SELECT id, 0 FROM winnow_private.batch WHERE task = 'bills';
				INSERT INTO winnow_private.certificate (sample, batch, target, plan, planned) SELECT id, batch, 0.9, '{}', 1 FROM winnow_private.sample`)
			_, err := r.JudgeValues(r.t.Context(), ValueVerdicts{Job: 1, Paths: []string{`["a.\"b"][1].0`}, Right: true, By: "a person"})
			ok(r.t, err)
			r.typed(`SELECT total, jsonb_array_length(held) FROM bills`, "5|2")
			r.typed(`SELECT total, record, misfits FROM bills__without_held`, `NULL|{"a.\"b": [{"0": null}, {"0": 2}], "total": null}|NULL`)
			r.typed(`SELECT position, "0", held ->> 0 FROM "bills__a.""b__without_held" ORDER BY 1`, `0|NULL|["a.\"b"][0].0; 1|2|NULL`)
		},
	})
}

func TestWhoMakesAndReadsTypedViews(t *testing.T) {
	t.Parallel()
	admin := newRig(t, testenv.DirectPostgres(t), "winnow")
	role, url := testenv.Role(t, admin.url)

	t.Run("readers of the other views see them", func(*testing.T) {
		admin.rows(`GRANT USAGE ON SCHEMA winnow TO ` + role + `; GRANT SELECT ON ALL TABLES IN SCHEMA winnow TO ` + role)
		admin.store("bills", "a", withFields(numberTotal+`,"days":{"items":{"type":"string","format":"date"}}`), `{"total":5,"days":["2024-02-29"]}`)
		for _, reader := range []string{role, admin.rows(`SELECT current_database() || '_winnow_reader'`)} {
			admin.want(`BEGIN; SET LOCAL ROLE `+quoted(reader)+`; SELECT total, value, b.misfits, d.held
				FROM winnow_records.bills b JOIN winnow_records.bills__days__without_held d USING (batch, id); COMMIT`, "5|2024-02-29|NULL|NULL")
		}
	})
	t.Run("a role that does not own the ledger leaves them to the owner", func(t *testing.T) {
		_, err := Open(t.Context(), url, "winnow", slog.New(slog.DiscardHandler))
		admin.follow(err)
		r := newRig(t, url, "winnow")
		log := r.keepLog()
		r.UpdateAllRecordViews(t.Context())
		equal(t, log.String(), "")
		r.store("notes", "a", withFields(textTotal), `{"total":"x"}`)
		says(t, log, "`winnow status` once as the role")
		admin.UpdateAllRecordViews(t.Context())
		r.typed(`SELECT total FROM notes`, "x")
	})
	t.Run("a role that may not create their schema is told what to ask for", func(t *testing.T) {
		admin.rows(`CREATE SCHEMA team AUTHORIZATION ` + role + `; CREATE SCHEMA team_private AUTHORIZATION ` + role)
		r := newRig(t, url, "team")
		log := r.keepLog()
		r.store("bills", "a", withFields(numberTotal), `{"total":5}`)
		says(t, log, `CREATE SCHEMA \"team_records\" AUTHORIZATION`)
		admin.rows(`CREATE SCHEMA team_records AUTHORIZATION ` + role)
		open(t, admin.url, "team").UpdateAllRecordViews(t.Context())
		r.store("bills", "a", withFields(textTotal), `{"total":"x"}`) // a superuser made them, and the role owns them
		r.typed(`SELECT total FROM bills`, "x")
	})
	t.Run("no new namespace can take their schema", func(t *testing.T) {
		_, err := Open(t.Context(), admin.url, "other_records", slog.New(slog.DiscardHandler))
		failsWith(t, err, "cannot end with _records")
	})
}
