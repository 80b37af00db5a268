package export

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
	"winnow/internal/task/schema"
)

func TestParseApproval(t *testing.T) {
	for want, cells := range map[string][]string{
		"true":    {"x", " X ", "yes", "Yes!", "TRUE", "WAHR", "1", "ja", "Sí", "✓", "✔\ufe0f", "\u00a0ok\u200b"},
		"false":   {"", "  ", "no", "FALSE", "0", "Nein", "'-", "☐"},
		"problem": {"maybe", "?", "✗", "2", "yes, but", "not ok", "."},
	} {
		for _, cell := range cells {
			approved, err := parseApproval(cell)
			if got := fmt.Sprint(approved); err == nil && got != want || err != nil && want != "problem" {
				t.Errorf("%q: got %s, %v; want %s", cell, got, err, want)
			}
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func layoutFor(properties, record string, options Options) *Layout {
	survey := NewSurvey(must(schema.Compile([]byte(`{"type":"object","properties":`+properties+`}`), nil)).Shape())
	must(0, survey.Add(json.RawMessage(record), nil))
	return survey.Layout(options)
}

func exported(l *Layout, o report.Outcome) Cells {
	cells := Cells{}
	for i, cell := range l.Rows(o)[0].Cells {
		cells[l.Columns[i].Name] = jsonvalue.Text(cell)
	}
	return cells
}

func decided(l *Layout, now report.LatestOutcome, cells Cells) string {
	d, err := Reconcile(now, must(l.ReturnedRow(cells, now.Held, false)), "ann")
	if err != nil {
		return err.Error()
	}
	return [...]string{Keep: "keep", Correct: fmt.Sprintf("correct %s whole=%t", d.Record, d.Whole || d.Approves), Approve: "approve", Adopt: "adopt"}[d.Action]
}

func TestReconcile(t *testing.T) {
	one, two := json.RawMessage(`{"code":"007","kg":1.50}`), json.RawMessage(`{"code":"007","kg":2}`)
	layout := layoutFor(`{"code":{"type":"string"},"kg":{"type":"number"}}`, `{}`, Options{Candidates: true})
	type o = report.Outcome
	var (
		accepted  = o{Status: extract.Succeeded, Record: one, Stamp: "s1"}
		rejected  = o{Status: extract.Rejected, Candidate: one, Stamp: "s2"}
		waiting   = o{Status: extract.Waiting, Candidate: one, Stamp: "s2"}
		empty     = o{Status: extract.Rejected, Stamp: "s3"}
		byBob     = o{Status: extract.Succeeded, Record: two, CorrectedBy: "bob", Stamp: "s4"}
		byAnn     = o{Status: extract.Succeeded, Record: two, CorrectedBy: "ann", Stamp: "s4"}
		approved  = o{Status: extract.Succeeded, Record: one, ApprovedBy: "bob", Stamp: "s5"}
		otherText = o{Status: extract.Succeeded, Record: one, Stamp: "s6"}
	)
	for _, c := range []struct {
		then, now o
		typed     Cells
		want      string
	}{
		{accepted, accepted, nil, "keep"},
		{accepted, accepted, Cells{"approve": "no"}, "keep"},
		{accepted, accepted, Cells{"approve": "x", "kg": "1.5"}, "approve"},
		{accepted, accepted, Cells{"kg": "2"}, `correct {"code":"007","kg":2} whole=false`},
		{accepted, accepted, Cells{"approve": "x", "kg": "2"}, `correct {"code":"007","kg":2} whole=true`},
		{accepted, accepted, Cells{"approve": "x", "code": "7"}, `code shows "7" and the record has "007"`},
		{accepted, accepted, Cells{"approve": "x", "stamp": ""}, "without its stamp"},
		{accepted, accepted, Cells{"approve": "x", "stamp": "i1", "held": `["kg"]`, "kg": ""}, "held values were left out"},
		{accepted, accepted, Cells{"approved_by": "Ann"}, "put x under approve"},
		{waiting, waiting, Cells{"approve": "x"}, "approve"},
		{rejected, rejected, Cells{"approve": "x"}, "adopt"},
		{empty, empty, Cells{"approve": "x"}, "nothing to approve"},

		{accepted, byBob, Cells{"approve": "x"}, "bob has corrected it"},
		{accepted, byAnn, Cells{"approve": "x"}, "ann has corrected it"},
		{accepted, byAnn, Cells{"approve": "x", "kg": "2"}, "approve"},
		{accepted, approved, Cells{"approve": "x"}, "keep"},
		{accepted, approved, Cells{"kg": "2"}, "bob has approved it"},
		{accepted, otherText, Cells{"approve": "x"}, "has changed since the export"},
		{waiting, rejected, Cells{"approve": "x"}, "has changed since the export"},
		{waiting, rejected, Cells{"kg": "2"}, "has changed since the export"},
		{waiting, rejected, nil, "keep"},
		{rejected, byBob, Cells{"kg": "1.5"}, "keep"},
		{rejected, byBob, Cells{"kg": "3"}, "bob has corrected it"},
	} {
		cells := exported(layout, c.then)
		maps.Copy(cells, c.typed)
		if got := decided(layout, report.LatestOutcome{Outcome: c.now}, cells); !strings.Contains(got, c.want) {
			t.Errorf("%s, then %s, with %v: got %s, want %s", c.then.Stamp, c.now.Stamp, c.typed, got, c.want)
		}
	}
}

func TestAFieldMayHaveTheNameOfAColumnForApproval(t *testing.T) {
	const record = `{"approve":"yes","document_text":"a"}`
	now := report.LatestOutcome{Outcome: report.Outcome{Status: extract.Succeeded, Record: json.RawMessage(record), Stamp: "s1", Document: "b"}}
	for properties, names := range map[string][2]string{
		`{"approve":{"type":"string"},"document_text":{"type":"string"}}`: {"approve", "approve_by_winnow"},
		`{}`: {"record.approve", "approve"},
	} {
		layout := layoutFor(properties, record, Options{Documents: true})
		const edited = `correct {"approve":"no","document_text":"a"} whole=false`
		for column, want := range map[string]string{"model": "keep", names[0]: edited, names[1]: "approve"} {
			cells := exported(layout, now.Outcome)
			cells[column] = map[bool]string{true: "no", false: "x"}[column == names[0]]
			if got := decided(layout, now, cells); got != want {
				t.Errorf("%s, typing under %s: got %s, want %s", properties, column, got, want)
			}
		}
		if got := decided(layout, now, Cells{"stamp": "s1", "approve": "yes", "document_text": "a"}); got != "keep" {
			t.Errorf("%s, in a sheet with no columns for approval: got %s", properties, got)
		}
	}
}

func TestAWorkbookForReview(t *testing.T) {
	layout := layoutFor(`{"kg":{"type":"number","description":"Net weight"},"size":{"enum":["S, or less","=L",null]}}`, `{}`,
		Options{ForReview: true, Documents: true, Candidates: true})
	var file bytes.Buffer
	w := must(NewXLSX(&file, layout))
	defer w.Close()
	for document, isCut := range []bool{false, true} {
		row := layout.Rows(report.Outcome{ID: "a", Document: []string{"=1+1\fPage 2", strings.Repeat("😀", 16_001)}[document]})[0]
		if must(0, w.Write(row)); row.IsCut != isCut {
			t.Errorf("document %d: IsCut is %t", document, row.IsCut)
		}
	}
	must(w.Finish())

	const sheet = "documents"
	parts := must(zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len())))
	book := must(excelize.OpenReader(&file))
	rows, lists := must(book.GetRows(sheet)), must(book.GetDataValidations(sheet))
	notes := map[string]string{}
	for _, note := range must(book.GetComments(sheet)) {
		notes[note.Cell] = note.Text
	}
	var widths struct {
		Columns []struct {
			Number int `xml:"min,attr"`
			Width  int `xml:"width,attr"`
		} `xml:"cols>col"`
	}
	must(0, xml.NewDecoder(must(parts.Open("xl/worksheets/sheet1.xml"))).Decode(&widths))
	for got, want := range map[string]string{
		fmt.Sprint(widths.Columns[:8]):                           "[{1 18} {2 12} {3 12} {4 80} {5 18} {6 18} {7 40} {8 18}]",
		strings.Join(rows[0][:8], " "):                           "id approve status document_text kg size error approved_by",
		rows[1][3] + must(book.GetCellFormula(sheet, "D2")):      "=1+1\nPage 2",
		strings.TrimLeft(rows[2][3], "😀"):                        cutMark,
		notes["E1"]:                                              "Net weight",
		lists[1].Sqref + " " + lists[1].Formula1:                 "F2:F1048576 choices!$A$3:$A$4",
		fmt.Sprint(must(book.GetRows(choicesSheet))):             "[[yes] [no] [S, or less] [=L]]",
		fmt.Sprint(must(book.GetSheetVisible(choicesSheet))):     "false",
		fmt.Sprint(must(book.GetRowHeight(sheet, 2)), " points"): "30 points",
	} {
		if got != want {
			t.Errorf("got %.200q, want %q", got, want)
		}
	}
}
