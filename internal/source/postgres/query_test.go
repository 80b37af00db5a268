package postgres_test

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/source"
	"winnow/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A database is the user's, with a connection by which the test looks at it.
type database struct {
	*testing.T
	url  string
	conn *pgx.Conn
}

func newDatabase(t *testing.T, setUp string) database {
	t.Helper()
	d := database{T: t, url: testenv.DirectPostgres(t)}
	var err error
	if d.conn, err = pgx.Connect(t.Context(), d.url); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.conn.Close(context.Background()) })
	if _, err := d.conn.Exec(t.Context(), setUp); err != nil {
		t.Fatal(err)
	}
	return d
}

// want checks a query's documents against summaries of the form id|body|meta, or id|error.
func (d database) want(sql string, opts source.Options, summaries ...string) {
	d.Helper()
	if got := d.read(sql, opts); !slices.Equal(got, summaries) {
		d.Errorf("%s\ngot  %s\nwant %s", sql, strings.Join(got, "\n     "), strings.Join(summaries, "\n     "))
	}
}

func (d database) read(sql string, opts source.Options) (summaries []string) {
	d.Helper()
	r, err := source.OpenQuery(d.Context(), source.Query{URL: d.url, SQL: sql}, opts)
	if err != nil {
		d.Fatalf("%s: %v", sql, err)
	}
	defer r.Close()
	for doc, err := range r.Documents() {
		switch {
		case err != nil:
			d.Fatal(err)
		case doc.Fault != nil:
			summaries = append(summaries, doc.ID+"|"+doc.Fault.Message)
		default:
			summaries = append(summaries, doc.ID+"|"+doc.MediaType+string(doc.Body)+"|"+string(doc.Meta))
		}
	}
	return summaries
}

// awaitSessions waits until a number of the product's sessions meet a condition.
func (d database) awaitSessions(want int, condition string) {
	d.Helper()
	for tick, count := time.Tick(5*time.Millisecond), -1; count != want; <-tick {
		err := d.conn.QueryRow(d.Context(), `SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = 'winnow query' AND `+condition).Scan(&count)
		if err != nil {
			d.Fatal(err)
		}
	}
}

func TestValuesAreExactWhateverTheSettings(t *testing.T) {
	d := newDatabase(t, `CREATE TYPE pair AS (a int, b text); CREATE DOMAIN moment AS timestamptz`)
	const sql = `SELECT 9007199254740993 AS id, E'é\n"x"' AS text, 12345678901234567890.10 AS n, 0.1::float8 + 0.2 AS f, 'NaN'::numeric AS nan,
		E'{"b": 1.50,\n"a": [1e400]}'::json AS j, '{{1,NULL},{2,3}}'::int[] AS a, (1, 'x')::pair AS p, '\x00ff'::bytea AS b, true AS t, NULL AS z,
		date '2024-03-01' AS d, timestamp '2024-03-01 12:00' AS ts, timestamptz '2024-03-01 23:30:00.25Z'::moment AS tz,
		'{1850-01-01 00:00Z,infinity}'::timestamptz[] AS old, tstzrange('2024-03-01 00:00Z', NULL) AS r, interval '1 day 2 hours' AS i`
	const want = "9007199254740993|é\n\"x\"|" + `{"n":12345678901234567890.10,"f":0.30000000000000004,"nan":"NaN",` +
		`"j":{"b":1.50,"a":[1e400]},"a":[[1,null],[2,3]],"p":{"a":1,"b":"x"},"b":"\\x00ff","t":true,"z":null,` +
		`"d":"2024-03-01","ts":"2024-03-01T12:00:00","tz":"2024-03-01T23:30:00.25+00:00",` +
		`"old":["1850-01-01T00:00:00+00:00","infinity"],"r":"[\"2024-03-01 00:00:00+00:00\",)","i":"1 day 02:00:00"}`
	d.want(sql, source.Options{}, want)

	for _, setting := range []string{"TimeZone = 'Asia/Kolkata'", "DateStyle = 'German, DMY'", "IntervalStyle = iso_8601",
		"extra_float_digits = -5", "bytea_output = escape", "client_encoding = LATIN1"} {
		if _, err := d.conn.Exec(t.Context(), "ALTER DATABASE "+d.conn.Config().Database+" SET "+setting); err != nil {
			t.Fatal(err)
		}
	}
	d.want(sql, source.Options{}, want)
	// The query itself means what it does in psql.
	d.want(`SELECT 1 AS id, timestamptz '01/02/2024' AS text`, source.Options{}, "1|2024-01-31T18:30:00+00:00|")
}

func TestRowsFollowTheRulesOfFiles(t *testing.T) {
	d := newDatabase(t, "")
	none := source.Options{}
	d.want(`VALUES (1, 'a'), (2, NULL), (1, 'a')`, source.Options{IDField: "column1", TextField: "column2"},
		"1|a|", `2|the query, row 2: the field "column2" holds no text`, "1|a|")
	d.want(`SELECT 1 AS id, 'a' AS text, 2 AS p, 3 AS p, 1 + 3`, none, `1|a|{"p":2,"p_4":3,"column_5":4}`)
	d.want(`SELECT 1 AS id, 'a' AS text, 2 AS p, 3 AS q`, source.Options{MetaFields: []string{"q"}}, `1|a|{"q":3}`)
	d.want(`SELECT 1 AS id, 'a' AS body`, source.Options{TextField: "*"}, `1|{"id":1,"body":"a"}|`)
	d.want("SELECT 1 AS id, 'a; -- b' AS text; -- don't; stop\n;", none, "1|a; -- b|")
	d.want("SELECT 1 AS id, 'a;' AS text -- the end", none, "1|a;|")
	d.want(`SELECT 1 AS id, '%PDF-1'::bytea AS text`, none, "1|application/pdf%PDF-1|")
	d.want(`SELECT 1 AS id, 'a' AS text WHERE false`, none)
	d.want(`SELECT 1 AS id, repeat('a', 101) AS text UNION ALL SELECT 2, 'b'`, source.Options{MaxFileBytes: 100},
		"1|the query, row 1: the row is longer than the limit of 100 bytes", "2|b|")

	const withoutIDs = `SELECT 'row ' || n AS text FROM generate_series(1, 5) n ORDER BY n `
	backwards := d.read(withoutIDs+"DESC", none)
	slices.Reverse(backwards)
	d.want(withoutIDs, none, backwards...)
}

func TestRefusals(t *testing.T) {
	d := newDatabase(t, `CREATE TABLE note AS SELECT 1 AS id, 'a' AS text;
		CREATE FUNCTION wipe() RETURNS text LANGUAGE sql AS $$ DELETE FROM note RETURNING text $$`)
	for sql, mention := range map[string]string{
		`SELECT * FROM note; SELECT * FROM note`:                 "only one SELECT",
		`COMMIT; DELETE FROM note`:                               "only one SELECT",
		`DELETE FROM note`:                                       "only one SELECT",
		`DELETE FROM note RETURNING *;`:                          "only one SELECT",
		`WITH gone AS (DELETE FROM note RETURNING *) TABLE gone`: "data-modifying",
		`SELECT wipe() AS text`:                                  "read-only transaction",
		`SELECT * FROM note WHERE id = $1`:                       "$1",
		`SELECT txt FROM note`:                                   `Perhaps you meant to reference the column "note.text"`,
		`SELECT id FROM note`:                                    `no field "text"; they have "id"`,
		`SELECT a.*, b.id FROM note a, note b`:                   `could each be "id"`,
	} {
		_, err := source.OpenQuery(t.Context(), source.Query{URL: d.url, SQL: sql}, source.Options{})
		if err == nil || !strings.Contains(err.Error(), mention) || errors.Is(err, source.ErrUnavailable) {
			t.Errorf("%s: got %v, want the user's error %q", sql, err, mention)
		}
	}
	d.want(`TABLE note`, source.Options{}, "1|a|")
}

func TestNoErrorShowsThePassword(t *testing.T) {
	d := newDatabase(t, "")
	role, roleURL := testenv.Role(t, d.url)
	parsed, _ := url.Parse(roleURL)
	rest := "@" + parsed.Host + parsed.Path
	for _, address := range []string{
		"postgres://" + role + ":hush" + rest,
		"postgres://" + role + ":hush%" + rest,
		"postgres://" + role + ":hush" + rest + "?sslmode=wrong",
		"postgres://" + parsed.Host + "/hush" + rest, // a password with a slash
		"postgres://" + role + ":x@" + parsed.Host + "/hush" + rest,
		"host=127.0.0.1 password='hush",
	} {
		_, err := source.OpenQuery(t.Context(), source.Query{URL: address, SQL: "SELECT"}, source.Options{})
		if err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestTheDatabaseIsLeftAlone(t *testing.T) {
	for _, route := range []string{"direct", "pooled"} {
		t.Run(route, func(t *testing.T) {
			d := newDatabase(t, "")
			if route == "pooled" {
				d.url = testenv.PgBouncer(t, d.url)
			}
			const rows = `SELECT n AS id, repeat('a', 1000) AS text FROM generate_series(1, 1000) n`
			r, err := source.OpenQuery(t.Context(), source.Query{URL: d.url, SQL: rows}, source.Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			d.awaitSessions(0, "state <> 'idle'") // though no document has been taken

			startSlowQuery := func(ctx context.Context) <-chan error {
				failed := make(chan error)
				go func() {
					_, err := source.OpenQuery(ctx, source.Query{URL: d.url, SQL: rows + " WHERE n < 900 OR pg_sleep(3600) IS NULL"}, source.Options{})
					failed <- err
				}()
				d.awaitSessions(1, "wait_event = 'PgSleep'")
				return failed
			}
			ctx, interrupt := context.WithCancel(t.Context())
			failed := startSlowQuery(ctx)
			interrupt()
			if err := <-failed; !errors.Is(err, context.Canceled) {
				t.Errorf("after an interruption: %v", err)
			}
			d.awaitSessions(0, "state <> 'idle'")

			failed = startSlowQuery(t.Context())
			if _, err := d.conn.Exec(t.Context(), `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
				WHERE datname = current_database() AND wait_event = 'PgSleep'`); err != nil {
				t.Fatal(err)
			}
			if err := <-failed; !errors.Is(err, source.ErrUnavailable) {
				t.Errorf("after a lost connection: %v", err)
			}
		})
	}
}
