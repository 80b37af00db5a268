package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
	"winnow/internal/task/schema"
)

var orderShape = must(schema.Compile([]byte(`{"type":"object","properties":{
	"number":{"type":"string"},
	"lines":{"type":"array","items":{"type":"object","required":["id","taxes"],"properties":{
		"id":{"type":"string"}, "price":{"type":["number","string"]}, "taxes":{"type":"array","items":{"type":"number"}}}}},
	"box":{"type":"object","properties":{"tags":{"type":"array","items":{"type":"string"}}}}}}`), nil)).Shape()

const (
	lineA = `{"id":"007","price":"1.50","taxes":[7,19]}`
	lineB = `{"id":"b","price":2,"taxes":[5]}`
)

func order(lines ...string) string {
	return `{"number":"n","lines":[` + strings.Join(lines, ",") + `]}`
}

func orderOutcome(record string) report.Outcome {
	return report.Outcome{ID: "a", Status: "succeeded", Stamp: "s1", Record: json.RawMessage(record)}
}

func layoutWithLists(o report.Outcome, options Options) *Layout {
	survey := NewSurvey(orderShape, Lists(orderShape)...)
	must(0, survey.Add(o.Record, nil))
	return survey.Layout(options)
}

// A book is a workbook's rows, by sheet.
type book map[sheetName][]Cells

func bookOf(l *Layout, o report.Outcome) book {
	b := book{}
	for _, list := range l.Lists {
		b[list.sheet] = nil
	}
	for _, row := range l.Rows(o) {
		cells := Cells{}
		for i, c := range row.layout.Columns {
			cells[c.Name] = fitCell(jsonvalue.Text(row.Cells[i]))
		}
		b[row.layout.sheet] = append(b[row.layout.sheet], cells)
	}
	return b
}

func (b book) remove(sheet sheetName, row int) { b[sheet] = slices.Delete(b[sheet], row, row+1) }
func (b book) add(sheet sheetName, row Cells)  { b[sheet] = append(b[sheet], row) }

func (b book) decided(l *Layout, now report.LatestOutcome) string {
	sheets := NewItemSheets(l, "default")
	for _, list := range l.Lists {
		rows, ok := b[list.sheet]
		if ok {
			must(sheets.Claim(string(list.sheet), false, append(list.list.positionColumns(), "id")))
		}
		for i, row := range rows {
			must(0, sheets.Add(string(list.sheet), i+2, "a", jsonvalue.Encode(row)))
		}
	}
	if len(b[recordsSheet]) == 0 {
		return fmt.Sprint(sheets.CheckStray(now))
	}
	return decided(sheets.LayoutFor("a"), now, b[recordsSheet][0])
}

func TestEditsOnTheSheetsOfLists(t *testing.T) {
	const main, lines, taxes = recordsSheet, "lines", "lines.taxes"
	stored := orderOutcome(order(lineA, lineB))
	l := layoutWithLists(stored, Options{})
	dearerB, newLine := strings.Replace(lineB, "2", "3", 1), `{"id":"c","taxes":[]}`
	for name, c := range map[string]struct {
		edit func(book)
		want string
	}{
		"nothing":             {func(book) {}, "keep"},
		"sorted":              {func(b book) { slices.Reverse(b[lines]); slices.Reverse(b[taxes]) }, "keep"},
		"a number respelled":  {func(b book) { b[lines][0]["price"] = "1.5" }, "keep"},
		"zeros dropped":       {func(b book) { b[lines][0]["item.id"] = "7" }, "keep"},
		"sheets deleted":      {func(b book) { delete(b, lines); delete(b, taxes) }, "keep"},
		"changed":             {func(b book) { b[lines][1]["price"] = "3" }, order(lineA, dearerB)},
		"deleted":             {func(b book) { b.remove(lines, 0) }, order(lineB)},
		"deleted with taxes":  {func(b book) { b.remove(lines, 1); b.remove(taxes, 2) }, order(lineA)},
		"emptied":             {func(b book) { b[taxes][0]["value"] = "" }, `"taxes":[19]`},
		"added":               {func(b book) { b.add(lines, Cells{"item.id": "c"}) }, order(lineA, lineB, newLine)},
		"inserted":            {func(b book) { b.add(lines, Cells{"item.id": "c", "position": "0.5"}) }, order(lineA, newLine, lineB)},
		"a first item":        {func(b book) { b.add("box.tags", Cells{"value": "1"}) }, `"box":{"tags":["1"]}`},
		"nested, alone":       {func(b book) { delete(b, lines); b[taxes][2]["value"] = "6" }, `"taxes":[6]`},
		"in the cell":         {func(b book) { b[main][0]["lines"] = "[" + lineB + "]" }, order(lineB)},
		"in the inner cell":   {func(b book) { b[lines][1]["taxes"] = "[]" }, `"taxes":[]`},
		"with another field":  {func(b book) { b[main][0]["number"] = "m"; b.remove(lines, 0) }, `{"number":"m","lines":[` + lineB + `]}`},
		"alike in both":       {func(b book) { b[main][0]["lines"] = "[" + lineB + "]"; b.remove(lines, 0) }, order(lineB)},
		"differently in both": {func(b book) { b[main][0]["lines"] = "[" + lineB + "]"; b.remove(lines, 1) }, "lines is edited both in its cell and in the sheet"},
		"inner conflict":      {func(b book) { b[lines][1]["taxes"] = "[1]"; b[taxes][2]["value"] = "6" }, "lines[1].taxes is edited both"},
		"all rows deleted":    {func(b book) { b[lines] = nil }, "to empty lines, put [] in its cell"},
		"all rows, and []":    {func(b book) { b[lines] = nil; b[main][0]["lines"] = "[]" }, order()},
		"a position twice":    {func(b book) { b.add(lines, b[lines][0]) }, `sheet "lines", row 4 has the same position as row 2`},
		"no position":         {func(b book) { b[lines][0]["position"] = "NaN" }, "position: expected a number"},
		"a bad cell":          {func(b book) { b[taxes][1]["value"] = "high" }, `sheet "lines.taxes", row 3: value: expected a number`},
		"no parent":           {func(b book) { b.add(taxes, Cells{"lines_position": "9", "value": "1"}) }, "row 5 belongs to no item of lines"},
		"a deleted parent":    {func(b book) { b.remove(lines, 1); b[taxes][2]["value"] = "6" }, "lines[1] is deleted, but"},
		"stray, untouched":    {func(b book) { b[main], b[taxes] = nil, nil }, "<nil>"},
		"stray, edited":       {func(b book) { b[main] = nil; b[lines][1]["price"] = "3" }, "it has no row in the sheet"},
		"swapped": {func(b book) {
			b[lines][0]["position"], b[lines][1]["position"] = "1", "0"
		}, order(strings.Replace(lineB, "2", `"2"`, 1), strings.Replace(lineA, `"1.50"`, "1.50", 1))},
		"added with taxes": {func(b book) {
			b.add(lines, Cells{"item.id": "c", "position": "2"})
			b.add(taxes, Cells{"lines_position": "2", "value": "1"})
		}, order(lineA, lineB, `{"id":"c","taxes":[1]}`)},
	} {
		b := bookOf(l, stored)
		c.edit(b)
		got := b.decided(l, report.LatestOutcome{Outcome: stored})
		if !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
		if record, ok := strings.CutPrefix(strings.TrimSuffix(got, " whole=false"), "correct "); ok {
			now := report.LatestOutcome{Outcome: orderOutcome(record), Replaced: []json.RawMessage{stored.Record}}
			if now.Stamp = "s2"; b.decided(l, now) != "keep" {
				t.Errorf("%s, a second time: %s", name, b.decided(l, now))
			}
			if b[main][0]["stamp"] = ""; b.decided(l, now) != "keep" {
				t.Errorf("%s, a second time and with no stamp: %s", name, b.decided(l, now))
			}
		}
	}
}

func TestAnEditedItemOfAnOldExportIsStale(t *testing.T) {
	stored := orderOutcome(order(lineA, lineB))
	l := layoutWithLists(stored, Options{Candidates: true})
	b := bookOf(l, stored)
	for _, record := range []string{order(lineA, lineB), order(lineB)} {
		now := report.LatestOutcome{Outcome: orderOutcome(record)}
		now.Stamp, b["lines"][1]["price"] = "s2", "2"
		if got := b.decided(l, now); got != "keep" {
			t.Errorf("unedited: %s", got)
		}
		if b["lines"][1]["price"] = "3"; !strings.Contains(b.decided(l, now), ErrStale.Error()) {
			t.Errorf("edited: %s", b.decided(l, now))
		}
	}
}

func TestHeldValuesOfItems(t *testing.T) {
	o := orderOutcome(order(lineA, lineB))
	o.Held, o.Confidence = []string{"lines[1].price"}, map[string]float64{"lines[0].price": 0.9, "lines[1].price": 0.4}
	marks := report.MarkKinds{Held: true, Confidence: true}
	rows := layoutWithLists(o, Options{Marks: marks}).Rows(o)
	if rows[1].Held != nil || len(rows[2].Held) != 1 || rows[2].layout.Columns[rows[2].Held[0]].Name != "price" {
		t.Errorf("held cells: %v and %v", rows[1].Held, rows[2].Held)
	}

	l := layoutWithLists(o, Options{Marks: marks, WithoutHeld: true})
	b := bookOf(l, o)
	for i, want := range []string{`1.50||false|0.9`, `|["lines[1].price"]|true|`} {
		row := b["lines"][i]
		if got := strings.Join([]string{row["price"], row["held"], row["incomplete"], row["lowest_confidence"]}, "|"); got != want {
			t.Errorf("line %d is %s, want %s", i, got, want)
		}
	}
	now := report.LatestOutcome{Outcome: o}
	if got := b.decided(l, now); got != "keep" {
		t.Errorf("unedited: %s", got)
	}
	if b.remove("lines", 0); !strings.Contains(b.decided(l, now), "held values were left out of lines") {
		t.Errorf("edited: %s", b.decided(l, now))
	}
}

func TestSheetNamesAreLegalAndDistinct(t *testing.T) {
	long := strings.Repeat("x", 30)
	var lists []*List
	for _, name := range []string{"a/b:c", "'q'", "Documents", "history", "ä", "Ä", "documents 2", long + "1", long + "2", strings.Repeat("😀", 20)} {
		lists = append(lists, &List{Name: name})
	}
	want := []sheetName{
		"a_b_c", "_q_", "Documents_2", "history_2", "ä", "Ä_2", "documents 2_2", sheetName(long + "1"), sheetName(long[:25] + "_2"), sheetName(strings.Repeat("😀", 15)),
	}
	if got := sheetNames(lists); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	for i, name := range want {
		if at := slices.IndexFunc(want, func(n sheetName) bool { return n.covers(name.numbered(2)) }); at != i {
			t.Errorf("%q is taken for a sheet of list %d", name.numbered(2), at)
		}
	}
}

func TestItemsContinueInTheNextSheet(t *testing.T) {
	o := orderOutcome(order(lineA, lineB, lineB))
	l := layoutWithLists(o, Options{ForReview: true})
	var file bytes.Buffer
	w := must(NewXLSX(&file, l))
	defer w.Close()
	w.(*xlsxWriter).maxRows = 3
	for _, row := range l.Rows(o) {
		must(0, w.Write(row))
	}
	if notes := must(w.Finish()); len(notes) != 2 || notes[0] != "The rows of lines fill 2 sheets." {
		t.Errorf("notes: %q", notes)
	}
	f := must(excelize.OpenReader(&file))
	for cell, want := range map[string]numberFormat{"A9": textFormat, "B9": generalFormat, "C9": textFormat, "D9": generalFormat} {
		if got := must(f.GetStyle(must(f.GetCellStyle("lines", cell)))).NumFmt; got != int(want) {
			t.Errorf("what is typed into %s has the format %d, want %d", cell, got, want)
		}
	}
	for sheet, want := range map[string]string{
		"lines":         "[[id position item.id price] [a 0 007 1.5] [a 1 b 2]]",
		"lines 2":       "[[id position item.id price] [a 2 b 2]]",
		"lines.taxes 2": "[[id lines_position position value] [a 1 0 5] [a 2 0 5]]",
	} {
		rows := must(f.GetRows(sheet))
		for i := range rows {
			rows[i] = rows[i][:4]
		}
		if got := fmt.Sprint(rows); got != want {
			t.Errorf("%s is %s, want %s", sheet, got, want)
		}
	}
}
