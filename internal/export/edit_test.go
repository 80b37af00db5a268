package export

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
	"winnow/internal/task/schema"
)

const storedRecord = `{"code":"007","kg":1.50,"status":"new","box":{"sealed":true},"tags":["a"]}`

func layoutOfRecord(t *testing.T) *Layout {
	t.Helper()
	s, err := schema.Compile([]byte(`{"type":"object","required":["code","kg"],"properties":{
		"code":{"type":"string"}, "kg":{"type":["number","null"]}, "status":{"type":"string"},
		"box":{"type":"object","properties":{"sealed":{"type":"boolean"}}}, "tags":{"type":"array"}}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	survey := NewSurvey(s.Shape())
	if err := survey.Add(json.RawMessage(storedRecord), json.RawMessage(`{"shop":"x"}`)); err != nil {
		t.Fatal(err)
	}
	return survey.Layout(Options{})
}

func TestARowHasAColumnForEachField(t *testing.T) {
	layout := layoutOfRecord(t)
	row := layout.Rows(report.Outcome{ID: "a", Status: "succeeded", Record: json.RawMessage(storedRecord), Meta: json.RawMessage(`{"shop":"x"}`)})[0]
	var cells []string
	for i, column := range layout.Columns[:layout.indexOf("reason")] {
		cells = append(cells, column.Name+"="+jsonvalue.Text(row.Cells[i]))
	}
	const want = `id=a status=succeeded code=007 kg=1.50 record.status=new box.sealed=true tags=["a"] meta.shop=x`
	if got := strings.Join(cells, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEdit(t *testing.T) {
	layout := layoutOfRecord(t)
	for _, c := range []struct{ column, cell, want string }{
		{"kg", "1,5", "unchanged"},
		{"box.sealed", "TRUE", "unchanged"},
		{"tags", `[ "a" ]`, "unchanged"},
		{"kg", "2.25", `"kg":2.25`},
		{"kg", "", `"kg":null`},
		{"code", "12", `"code":"12"`},
		{"code", "'=A1", `"code":"=A1"`},
		{"box.sealed", "FALSE", `"box":{"sealed":false}`},
		{"box.sealed", "", `"status":"new","tags"`},
		{"code", "7", "text taken for a number"},
		{"kg", "#REF!", "a formula's error"},
		{"kg", "2 kg", "expected a number"},
		{"tags", "a, b", "expected JSON"},
	} {
		edit, err := layout.Edit(json.RawMessage(storedRecord), Cells{c.column: c.cell}, false)
		got := "unchanged"
		switch {
		case err != nil:
			got = err.Error()
		case edit.Changed:
			got = string(edit.Record)
		case edit.Retyped != nil:
			got = fmt.Sprint(edit.Retyped)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s = %q: got %s, want %s", c.column, c.cell, got, c.want)
		}
	}
}

func TestAnOldRowDoesNotUndoALaterRecord(t *testing.T) {
	now := report.LatestOutcome{Outcome: report.Outcome{Record: json.RawMessage(`{"kg":2}`), Stamp: "s2"}, Replaced: []json.RawMessage{[]byte(`{"kg":1}`)}}
	for _, c := range []struct {
		stamp, record    string
		changed, refused bool
	}{
		{"s2", `{"kg":2}`, false, false},
		{"s2", `{"kg":3}`, true, false},
		{"", `{"kg":3}`, true, false},
		{"s1", `{"kg":1}`, false, false},
		{"s1", `{"kg":3}`, false, true},
	} {
		edit, err := Reconcile(now, Returned{cells: Cells{stampColumn: c.stamp}, apply: Replacing(json.RawMessage(c.record))}, "ann")
		if changed := edit.Action == Correct; changed != c.changed || (err != nil) != c.refused {
			t.Errorf("%s with the stamp %q: changed is %t, and the error %v", c.record, c.stamp, changed, err)
		}
	}
}

func TestAnAmountThatIsNoNumberIsRefusedThoughADecimalMayBeText(t *testing.T) {
	s, err := schema.Compile([]byte(`{"type":"object","properties":{"tax":{"anyOf":[{"type":"number"},{"type":"string"}]}}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		cell    string
		wasText bool
		want    string
	}{
		{"2.50", false, `2.50`}, {" 2.50 ", true, `"2.50"`}, {"", true, ``}, {"exempt", false, `"exempt"`},
		{"2,50", false, "refused"}, {"2,50", true, "refused"}, {"1,234.50", true, "refused"}, {"€2.50", false, "refused"},
	} {
		got, err := parseCell(c.cell, s.Shape().Member("tax"), c.wasText)
		if err != nil {
			got = json.RawMessage("refused")
		}
		if string(got) != c.want {
			t.Errorf("%q gave %s, want %s", c.cell, got, c.want)
		}
	}
}
