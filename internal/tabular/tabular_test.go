package tabular_test

import (
	"fmt"
	"strings"
	"testing"

	"winnow/internal/tabular"
	"winnow/internal/task/schema"
)

func tablesOf(t *testing.T, text string) []*tabular.Table {
	t.Helper()
	s, err := schema.Compile([]byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return tabular.Tables(s.Shape())
}

func TestTypes(t *testing.T) {
	for field, want := range map[string]tabular.Type{
		`{"type":["string","null"]}`:                                      tabular.Text,
		`{"enum":["a","b"]}`:                                              tabular.Text,
		`{"type":["integer","string"]}`:                                   tabular.Text,
		`{"anyOf":[{"type":"number"},{"const":"unknown"}]}`:               tabular.Text,
		`{"anyOf":[{"type":"string","format":"date"},{"type":"string"}]}`: tabular.Text,
		`{"enum":[1,2]}`:                                                  tabular.Integer,
		`{"type":"number"}`:                                               tabular.Number,
		`{"anyOf":[{"type":"number"},{"type":"string"},{"type":"null"}]}`: tabular.Number,
		`{"type":"boolean"}`:                                              tabular.Boolean,
		`{"anyOf":[{"type":"string","format":"date"},{"type":"null"}]}`:   tabular.Date,
		`{"type":"string","format":"date-time"}`:                          tabular.Timestamp,
		`{}`:                                                              tabular.JSON,
		`{"type":"null"}`:                                                 tabular.JSON,
		`{"type":"object","additionalProperties":{"type":"number"}}`:      tabular.JSON,
		`{"type":"array","prefixItems":[{"type":"number"}]}`:              tabular.JSON,
		`{"type":["array","string"]}`:                                     tabular.JSON,
	} {
		tables := tablesOf(t, `{"properties":{"a":`+field+`}}`)
		if got := tables[0].Columns[0].Type; got != want || len(tables) != 1 {
			t.Errorf("%s is %s in %d tables, want %s in one", field, got, len(tables), want)
		}
	}
}

func TestTables(t *testing.T) {
	for name, c := range map[string]struct{ schema, want string }{
		"nested objects and lists": {
			`{"properties":{"seller":{"properties":{"name":{"type":"string"},"tags":{"items":{"type":"string"}}}},
				"lines":{"items":{"properties":{"a.b":{"type":"integer"},"grid":{"items":{"items":{"type":"number"}}}}}}}}`,
			`0 []: [seller name] text, [seller tags] json, [lines] json; 1 [seller tags]: [] text; 1 [lines]: [a.b] integer, [grid] json; 2 [grid]: [] json; 3 []: [] number`,
		},
		"a record that is a list": {`{"items":{"properties":{"a":{"type":"boolean"}}}}`, `0 []: [] json; 1 []: [a] boolean`},
		"alternatives": {
			`{"anyOf":[{"properties":{"a":{"type":"integer"},"b":{"type":"string"}}},{"properties":{"a":{"type":"number"}}}]}`,
			`0 []: [a] number, [b] text`,
		},
		"recursion": {
			`{"properties":{"next":{"$ref":"#"},"parts":{"items":{"$ref":"#"}}}}`, `0 []: [next] json, [parts] json; 1 [parts]: [] json`,
		},
	} {
		var tables []string
		for _, table := range tablesOf(t, c.schema) {
			var columns []string
			for _, column := range table.Columns {
				columns = append(columns, fmt.Sprint(column.Keys, " ", column.Type))
			}
			tables = append(tables, fmt.Sprintf("%d %v: %s", len(table.Lineage()), table.Keys, strings.Join(columns, ", ")))
		}
		if got := strings.Join(tables, "; "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}
