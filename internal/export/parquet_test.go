package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
	"winnow/internal/task/schema"
	"winnow/internal/testenv"
)

func parquetOf(shape *schema.Shape, records ...string) (file []byte, notes []string) {
	var out bytes.Buffer
	p := NewParquet(&out, shape, nil, Options{})
	for i, record := range records {
		must(0, p.Write(report.Outcome{ID: fmt.Sprint(i), Record: json.RawMessage(record)}))
	}
	notes = must(p.Finish())
	return out.Bytes(), notes
}

// duck runs a query on a file, and returns its rows with a space between them.
func duck(t *testing.T, file []byte, columns string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.parquet")
	must(0, os.WriteFile(path, file, 0o600))
	out, err := exec.CommandContext(t.Context(), testenv.DuckDB(t), "-list", "-noheader", "-c", "SELECT "+columns+" FROM '"+path+"'").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.ReplaceAll(strings.TrimSpace(string(out)), "\n", " ")
}

func TestAValueIsInItsColumnExactlyOrElseInMisfits(t *testing.T) {
	const number, integer, moment = `{"type":"number"}`, `{"type":"integer"}`, `{"type":"string","format":"date-time"}`
	const decimal, most = "DECIMAL(38,20)", "999999999999999999.99999999999999999999" // whatever the values, so that files agree
	for _, c := range []struct{ schema, values, wantType, want string }{
		{number, `[0, -0.1, 1e3, "2.50"]`, decimal, "0.00000000000000000000 -0.10000000000000000000 1000.00000000000000000000 2.50000000000000000000"},
		{number, `[0.30000000000000004, 0.00012345678901234567, -` + most + `]`, decimal, "0.30000000000000004000 0.00012345678901234567 -" + most},
		{number, `[1e18, 1e-21, 1e-999, "n/a"]`, decimal, `{"v":1e18} {"v":1e-21} {"v":1e-999} {"v":"n/a"}`},
		{integer, `[9223372036854775807, -9223372036854775808, 2.0, 2.5, "3"]`, "BIGINT", `9223372036854775807 -9223372036854775808 2 {"v":2.5} {"v":"3"}`},
		{integer, `[9223372036854775808, 0e99, 0.0]`, "BIGINT", `{"v":9223372036854775808} 0 0`},
		{`{"type":"boolean"}`, `[true, false, "yes", null]`, "BOOLEAN", `true false {"v":"yes"} NULL`},
		{`{"type":"string"}`, `["é", 1.50, ["x"]]`, "VARCHAR", `é 1.50 {"v":["x"]}`},
		{`{"type":"string","format":"date"}`, `["1969-12-31", "2026-02-30"]`, "DATE", `1969-12-31 {"v":"2026-02-30"}`},
		{moment, `["2026-01-01t01:00:00.5+02:00", "2026-01-01T00:00:00.0000001Z"]`, "TIMESTAMP WITH TIME ZONE", `2025-12-31 23:00:00.5+00 {"v":"2026-01-01T00:00:00.0000001Z"}`},
		{`{}`, `["x", {"a":1.0}]`, "VARCHAR", `"x" {"a":1.0}`},
		{`{"items":{"items":` + integer + `}}`, `[[[1,null],[],null,[2]], [], null, 5]`, "BIGINT[][]", `[[1, NULL], [], NULL, [2]] [] NULL {"v":5}`},
		{
			`{"items":{"properties":{"z":` + integer + `,"Z":{"items":` + integer + `}}}}`, `[[{"z":1,"Z":[2,3]},null,{}], [{"z":1,"old":2}, "x"]]`,
			"STRUCT(z BIGINT, field_Z BIGINT[])[]", `[{'z': 1, 'field_Z': [2, 3]}, NULL, {'z': NULL, 'field_Z': NULL}] {"v[0].old":2,"v[1]":"x"}`,
		},
	} {
		var records []string
		for _, value := range jsonvalue.Items(json.RawMessage(c.values)) {
			records = append(records, `{"v":`+string(value)+`}`)
		}
		file, notes := parquetOf(must(schema.Compile([]byte(`{"properties":{"v":`+c.schema+`}}`), nil)).Shape(), records...)
		t.Setenv("TZ", "UTC")
		if got, want := duck(t, file, "any_value(typeof(v)), string_agg(coalesce(misfits, v::text, 'NULL'), ' ')"), c.wantType+"|"+c.want; got != want {
			t.Errorf("%s:\n got %s\nwant %s", c.values, got, want)
		}
		if strings.Contains(c.want, `{"v`) != (notes != nil) {
			t.Errorf("%s has the notes %q", c.values, notes)
		}
	}
}

func TestARecordThatIsNoObjectHasOneColumn(t *testing.T) {
	file, _ := parquetOf(must(schema.Compile([]byte(`{"type":"array","items":{"type":"string"}}`), nil)).Shape(), `["a","b"]`, `{"a":1}`)
	if got := duck(t, file, "record, misfits"); got != `[a, b]|NULL NULL|{"record":{"a":1}}` {
		t.Error(got)
	}
}

func TestLargeRecordsEndARowGroup(t *testing.T) {
	record := `{"number":"` + strings.Repeat("x", groupBytes/100) + `"}`
	file, _ := parquetOf(orderShape, slices.Repeat([]string{record}, 101)...)
	f := must(parquet.OpenFile(bytes.NewReader(file), int64(len(file))))
	if len(f.RowGroups()) != 2 || f.NumRows() != 101 || len(file) > groupBytes/10 {
		t.Errorf("%d rows in %d groups and %d bytes", f.NumRows(), len(f.RowGroups()), len(file))
	}
}
