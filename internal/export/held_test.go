package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
)

var heldOutcome = report.Outcome{
	ID: "a", Status: "succeeded", Stamp: "s0123abcd",
	Record: json.RawMessage(`{"code":"007","kg":1.50,"held":"no","box":{"sealed":true},"tags":["a","b"]}`),
	Marks: report.Marks{
		Held:       []string{"kg", "box.sealed", "tags[0]"},
		Confidence: map[string]float64{"code": 0.9, "kg": 0.4, "tags[1]": 0.8},
	},
}

func heldLayout(t *testing.T, withoutHeld bool) *Layout {
	t.Helper()
	survey := NewSurvey(layoutOfRecord(t).record.shape)
	if err := survey.Add(heldOutcome.Record, nil); err != nil {
		t.Fatal(err)
	}
	return survey.Layout(Options{Marks: report.MarkKinds{Confidence: true, Held: true}, WithoutHeld: withoutHeld})
}

func cellsOf(l *Layout) Cells {
	cells := Cells{}
	for i, cell := range l.Rows(heldOutcome)[0].Cells {
		cells[l.Columns[i].Name] = jsonvalue.Text(cell)
	}
	return cells
}

func TestHeldValuesAreMarkedOrLeftOut(t *testing.T) {
	for withoutHeld, want := range map[bool]string{
		false: `1.50|["a","b"]|no|["kg","box.sealed","tags[0]"]|0.4||s0123abcd`,
		true:  `|[null,"b"]|no|["kg","box.sealed","tags[0]"]|0.8|true|i0123abcd`,
	} {
		c := cellsOf(heldLayout(t, withoutHeld))
		got := strings.Join([]string{c["kg"], c["tags"], c["held"], c["held_by_winnow"], c["lowest_confidence"], c["incomplete"], c["stamp"]}, "|")
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestHeldCellsAreColouredBoldAndBoxed(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var file bytes.Buffer
	layout := heldLayout(t, false)
	w, err := NewXLSX(&file, layout)
	must(err)
	must(w.Write(layout.Rows(heldOutcome)[0]))
	_, err = w.Finish()
	must(err)
	must(w.Close())

	book, err := excelize.OpenReader(&file)
	must(err)
	var coloured []string
	for i := range layout.Columns {
		cell := fmt.Sprintf("%c2", 'A'+i)
		id, err := book.GetCellStyle("documents", cell)
		must(err)
		style, err := book.GetStyle(id)
		must(err)
		if text, _ := book.GetCellValue("documents", cell); len(style.Fill.Color) > 0 && style.Font.Bold && len(style.Border) == 4 {
			coloured = append(coloured, text)
		}
	}
	if got, want := strings.Join(coloured, " "), `1.5 TRUE ["a","b"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func outcomeOfEdit(cells Cells, change Change) string {
	edit, err := Reconcile(report.LatestOutcome{Outcome: heldOutcome}, Returned{cells: cells, apply: change}, "ann")
	switch {
	case err != nil:
		return err.Error()
	case edit.Action == Correct:
		return string(edit.Record)
	default:
		return "unchanged"
	}
}

func TestAnIncompleteRowErasesNothing(t *testing.T) {
	layout := heldLayout(t, true)
	const recoded = `{"code":"X","kg":1.50,"held":"no","box":{"sealed":true},"tags":["a","b"]}`
	for _, c := range []struct {
		typed         Cells
		dropped, want string
	}{
		{nil, "", "unchanged"},
		{Cells{"kg": "1.5"}, "", "unchanged"},
		{Cells{"code": "X"}, "", recoded},
		{Cells{"code": "X"}, "stamp", recoded},
		{Cells{"code": "X"}, "incomplete", recoded},
		{Cells{"kg": "2"}, "", `{"code":"007","kg":2,"held":"no","box":{"sealed":true},"tags":["a","b"]}`},
		{Cells{"held": ""}, "", `{"code":"007","kg":1.50,"box":{"sealed":true},"tags":["a","b"]}`},
		{Cells{"tags": `["b"]`}, "", "left out of tags"},
		{nil, "held_by_winnow", "no longer says which"},
		{nil, "stamp incomplete held_by_winnow", "give --as-typed"},
	} {
		cells := cellsOf(layout)
		maps.Copy(cells, c.typed)
		for column := range strings.FieldsSeq(c.dropped) {
			delete(cells, column)
		}
		if got := outcomeOfEdit(cells, layout.RowChange(cells, heldOutcome.Held, false)); !strings.Contains(got, c.want) {
			t.Errorf("%v without %q: got %s, want %s", c.typed, c.dropped, got, c.want)
		}
	}
}

func TestAnIncompleteLineErasesNothing(t *testing.T) {
	exported := WithoutHeld(heldOutcome)
	marks, shown := NewCells(jsonvalue.Encode(exported)), string(exported.Record)
	for _, c := range []struct {
		cells        Cells
		record, want string
	}{
		{marks, shown, "unchanged"},
		{marks, strings.Replace(shown, "007", "X", 1), `{"code":"X","kg":1.50,"held":"no","box":{"sealed":true},"tags":["a","b"]}`},
		{marks, `{"code":"007","tags":[null,"b"]}`, `{"code":"007","tags":["a","b"],"kg":1.50,"box":{"sealed":true}}`},
		{nil, shown, "give --as-typed"},
		{nil, `{"code":"007"}`, `{"code":"007"}`},
	} {
		if got := outcomeOfEdit(c.cells, LineChange(json.RawMessage(c.record), c.cells, heldOutcome.Held)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.record, got, c.want)
		}
	}
}
