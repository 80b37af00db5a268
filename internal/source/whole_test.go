package source_test

import (
	"slices"
	"strings"
	"testing"

	"winnow/internal/source"
	"winnow/internal/source/convert"
	"winnow/internal/source/convert/sample"
)

const statement = "day,amount\n2025-01-03,12.50\n"

var invoice = sample.EditedSheet([][]any{{"Invoice 17"}, {}, {"Item", "Qty", "Price"}, {"Saw", 1, 9}, {nil, "Total", 9}})

func wantIDs(t *testing.T, docs []source.Document, ids ...string) {
	t.Helper()
	var got []string
	for _, doc := range docs {
		if got = append(got, doc.ID); doc.Fault != nil {
			got[len(got)-1] += "|" + doc.Fault.Reason
		}
	}
	if !slices.Equal(got, ids) {
		t.Fatalf("got  %q\nwant %q", got, ids)
	}
}

func TestAmongDocumentsATableWithNoTextFieldIsOneDocument(t *testing.T) {
	inFolder(t, map[string]string{
		"in/a.xlsx": invoice, "in/b.csv": statement, "in/c.csv": "a,b;c\n1,2;3\n", "in/d.json": "{\n \"total\": 9\n}",
		"in/g.pdf": "%PDF-", "in/e.csv": "id,text\nrow,x\n", "in/f.jsonl": `{"id":"a","status":"succeeded","record":{}}`,
	})
	docs, notes := readNoting(t, source.Options{}, "in")
	wantIDs(t, docs, "in/a.xlsx", "in/b.csv", "in/c.csv", "in/d.json", "row", "in/g.pdf")
	if docs[0].MediaType != convert.Workbook || string(docs[0].Body) != invoice || string(docs[1].Body) != statement || strings.Count(notes, "\n") != 1 {
		t.Errorf("got %s and %q, with the notes %q", docs[0].MediaType, docs[1].Body, notes)
	}
	wantMentions(t, notes, "4 files", "in/a.xlsx", "--text-field")
}

func TestAnExportIsNeverTakenForOneDocument(t *testing.T) {
	inFolder(t, map[string]string{
		"long/a.csv":  statement + strings.Repeat("1,2\n", 1000),
		"wide/a.csv":  statement + "1," + strings.Repeat("word ", 50_000),
		"book/a.xlsx": sample.EditedSheet(slices.Repeat([][]any{{"x"}}, 1001)),
		"json/a.json": "[" + strings.Repeat(`{"body":"x"},`, 20_000) + "{}]",
		"small/a.csv": statement, "alone/a.csv": statement,
		"long/b.pdf": "%PDF-", "wide/b.pdf": "%PDF-", "book/b.pdf": "%PDF-", "json/b.pdf": "%PDF-", "small/b.pdf": "%PDF-",
		"titled.xlsx": sample.EditedSheet([][]any{{"Stock"}, {"sku", "body", "price"}, {1, "x", 2}}),
	})
	for input, text := range map[string]string{"long": "", "wide": "", "book": "", "json": "", "small": "amuont", "alone": "", "small/a.csv": "", "titled.xlsx": ""} {
		if _, err := source.Open([]string{input}, source.Options{TextField: text}); err == nil {
			t.Errorf("%s gives no error", input)
		} else {
			wantMentions(t, err.Error(), "--text-field", "--whole-files")
		}
	}
}

func TestANamedFormIsOneDocument(t *testing.T) {
	inFolder(t, map[string]string{"a.xlsx": invoice, "b.csv": "Hill Bank\nAccount;17\nFrom;May\n\nday;what;amount\n1;Fee;2,50\n"})
	wantIDs(t, drain(t, open(t, source.Options{}, "a.xlsx", "b.csv")), "a.xlsx", "b.csv")
}

func TestWholeFiles(t *testing.T) {
	inFolder(t, map[string]string{"a.csv": "id,text\n1,x\n2,y\n", "b.json": `[{"text":"x"}]`, "c.xlsx": sample.EditedSheet([][]any{{"text"}, {"x"}})})
	wantIDs(t, drain(t, open(t, source.Options{WholeFiles: true}, "a.csv", "b.json", "c.xlsx")), "a.csv", "b.json", "c.xlsx")
	if _, err := source.Open([]string{"a.csv"}, source.Options{WholeFiles: true, IDField: "id"}); err == nil {
		t.Error("a flag for rows was taken")
	}
}

func TestAnOfficeFileIsKnownByItsContent(t *testing.T) {
	inFolder(t, map[string]string{"letter": sample.Word(sample.Paragraph("Dear all")), "other": sample.Zip(map[string]string{"a.txt": "x"})})
	docs := drain(t, open(t, source.Options{Stdin: strings.NewReader(sample.EditedSheet([][]any{{"id", "text"}, {"a", "x"}}))}, "letter", "other", "-"))
	wantIDs(t, docs, "letter", "other|unreadable", "a")
	if docs[0].MediaType != convert.Word {
		t.Errorf("got %q", docs[0].MediaType)
	}
}
