package source_test

import (
	"slices"
	"strings"
	"testing"

	"winnow/internal/source"
	"winnow/internal/source/convert/sample"
)

// readNoting also returns the notes, one on each line.
func readNoting(t *testing.T, opts source.Options, inputs ...string) ([]source.Document, string) {
	t.Helper()
	var notes strings.Builder
	opts.Note = func(note string) { notes.WriteString(note + "\n") }
	docs := drain(t, open(t, opts, inputs...))
	return docs, notes.String()
}

func TestHeadersOfSeveralRows(t *testing.T) {
	prices := [][]any{{"id", "item", "Price"}, {nil, nil, "net", "gross"}, {"a", "Pot", 20, 24}}
	const joined = `a|{"id":"a","item":"Pot","Price net":"20","Price gross":"24"}|`
	merges := []sample.Edit{sample.Merge("A1", "A2"), sample.Merge("B1", "B2"), sample.Merge("C1", "D1")}
	for name, tt := range map[string]struct {
		rows  [][]any
		edits []sample.Edit
		text  string
		want  []string
	}{
		"merged both ways": {prices, merges, "*", []string{joined}},
		"merged across":    {prices, merges[2:], "*", []string{joined}},
		"not merged":       {prices, nil, "*", []string{joined}},
		"repeated":         {append(prices[:3:3], prices[:2]...), merges, "*", []string{joined}},
		"names below": {[][]any{{nil, nil, "Price"}, {"id", "item", "net", "gross"}, prices[2]},
			merges[2:], "*", []string{joined}},
		"a flag names both rows":     {prices, merges, "price_net", []string{`a|20|{"item":"Pot","Price gross":"24"}`}},
		"a flag names only the main": {prices, merges, "Price", []string{`a|20|{"item":"Pot","Price gross":"24"}`}},
		"three rows": {[][]any{{"id", "Sales"}, {nil, 2023, nil, 2024}, {nil, "H1", "H2", "H1"}, {"a", 1, 2, 3}},
			[]sample.Edit{sample.Merge("A1", "A3"), sample.Merge("B1", "D1"), sample.Merge("B2", "C2")}, "*",
			[]string{`a|{"id":"a","Sales 2023 H1":"1","Sales 2023 H2":"2","Sales 2024 H1":"3"}|`}},
		"a title": {[][]any{{"Stock"}, {"id", "item"}, {"a", "Pot"}},
			[]sample.Edit{sample.Merge("A1", "B1")}, "*", []string{`a|{"id":"a","item":"Pot"}|`}},
		"data under a wide name": {[][]any{{"id", "name"}, {"a", "Ann", "Lee"}, {"b", "Bo", "Ek"}},
			[]sample.Edit{sample.Merge("B1", "C1")}, "name", []string{`a|Ann|{"column_3":"Lee"}`, `b|Bo|{"column_3":"Ek"}`}},
	} {
		t.Run(name, func(t *testing.T) {
			want(t, readFile(t, "in.xlsx", sample.EditedSheet(tt.rows, tt.edits...), source.Options{TextField: tt.text}), tt.want...)
		})
	}
}

func TestWhatIsHiddenIsLeftOutAndNoted(t *testing.T) {
	rows := [][]any{{"sku", "text", "cost", "price"}, {"a", "Oak", 1, sample.Formatted{Value: 2, Format: ";;;"}}, {"b", "Pine", 3, 4}}
	inFolder(t, map[string]string{"in.xlsx": sample.EditedSheet(rows, sample.HideRow(3), sample.HideColumn("A"), sample.HideColumn("C"))})
	docs, notes := readNoting(t, source.Options{IDField: "sku"}, "in.xlsx")
	want(t, docs, `a|Oak|{"price":""}`)
	wantMentions(t, notes, "1 hidden row", "2 hidden columns", "1 hidden cell")
	want(t, drain(t, open(t, source.Options{IDField: "sku", TextField: "cost"}, "in.xlsx")), `a|1|{"text":"Oak","price":""}`)
}

func TestAFilterHidesNoRowAboutADocument(t *testing.T) {
	inFolder(t, map[string]string{"gold.xlsx": sample.EditedSheet([][]any{{"id", "qty"}, {"a", 1}}, sample.HideRow(2), sample.HideColumn("B"))})
	var got string
	for row, err := range source.Rows("gold.xlsx", source.Options{}) {
		if err != nil {
			t.Fatal(err)
		}
		got += row.ID + string(row.Fields)
	}
	if got != `a{"qty":"1"}` {
		t.Errorf("got %s", got)
	}
}

func TestAFormulaWithNoResultIsNeverAnEmptyCell(t *testing.T) {
	rows := [][]any{{"id", "text", "total"}, {"a", "Pot"}, {"b", nil, 1}}
	inFolder(t, map[string]string{"in.xlsx": sample.EditedSheet(rows, sample.Formula("C2", "2*21"), sample.Formula("B3", "B2"))})
	docs, notes := readNoting(t, source.Options{}, "in.xlsx")
	want(t, docs, `a|Pot|{"total":"[formula with no saved result]"}`, "b|unreadable")
	wantMentions(t, notes, "2 formulas with no saved result")
}

// Ledgers hold these ids and texts. If one changes, its row is paid for again.
func TestRowsKeepTheirIDsWhenTheirTextImproves(t *testing.T) {
	red := sample.Formatted{Value: -340.25, Format: "0.00;[Red]0.00"}
	file := sample.EditedSheet([][]any{
		{"id", "shop", "Price", nil, "cost"}, {nil, nil, "net", "gross"},
		{sample.Formatted{Value: 1234567, Format: "#,##0,"}, "Hill", red, 2, 1}, {nil, nil, 3, 4, 1},
	}, sample.Merge("A1", "A2"), sample.Merge("C1", "D1"), sample.Merge("B3", "B4"), sample.HideColumn("E"))
	for text, wanted := range map[string][]string{
		"*": {
			`1,235|{"id":"1,235","shop":"Hill","Price":"340.25","column_4":"2","cost":"1"}|{"id":"1,234.567 [stored: 1234567]","shop":"Hill","Price net":"-340.25","Price gross":"2"}`,
			`e24f030975dcecd8e19e|{"id":"","shop":"","Price":"3","column_4":"4","cost":"1"}|{"id":"","shop":"Hill","Price net":"3","Price gross":"4"}`,
		},
		"Price": {"1,235|340.25|-340.25", "7127faa3a9c04194458a||3"},
	} {
		var got []string
		for _, doc := range readFile(t, "in.xlsx", file, source.Options{TextField: text}) {
			got = append(got, doc.ID+"|"+string(doc.FormerBody)+"|"+string(doc.Body))
		}
		if !slices.Equal(got, wanted) {
			t.Errorf("--text-field %s:\ngot  %q\nwant %q", text, got, wanted)
		}
	}
}

func TestARowUnderAMergedIDCellKeepsItsValue(t *testing.T) {
	file := sample.EditedSheet([][]any{{"id", "text"}, {"A7", "Saw"}, {nil, "File"}}, sample.Merge("A2", "A3"))
	if doc := readFile(t, "in.xlsx", file, source.Options{})[1]; doc.ID == "A7" || string(doc.Meta) != `{"id":"A7"}` {
		t.Errorf("got the id %s with %s", doc.ID, doc.Meta)
	}
}
