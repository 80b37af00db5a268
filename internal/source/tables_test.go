package source_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"winnow/internal/source"
	"winnow/internal/source/convert/sample"
)

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "id,text,price\n00420,\"A \"\"big\"\" café\n联想\",1.50\n1234567890123456789,15\" wide,\n"
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	rows := [][]any{{"Stock"}, {}, {"ID", "Text ", "price"},
		{sample.Formatted{Value: 420, Format: "00000"}, "A \"big\" café\n联想", sample.Formatted{Value: 1.5, Format: "0.00"}},
		{}, {1234567890123456789, `15" wide`}}
	tests := []struct {
		name, content string
		opts          source.Options
	}{
		{name: "clean.csv", content: clean},
		{name: "excel.CSV", content: "\ufeff" + replace("\n", "\r\n")},
		{name: "mac.csv", content: replace("\n", "\r")},
		{name: "unended.csv", content: strings.TrimSuffix(clean, ",\n")},
		{name: "semicolons.csv", content: "sep=;\n" + replace(",", ";")},
		{name: "tabs.tsv", content: replace(",", "\t")},
		{name: "unicode.txt", content: encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), replace(",", "\t"))},
		{name: "typed.csv", content: replace(",", ", ")},
		{name: "names.csv", content: replace("id,text,price", "ID, Text,price ,,")},
		{name: "title.csv", content: "Stock, \"May\",\nText\nMade:,today,by me\n\n" + replace("1.50\n", "1.50,\n,,\n \n")},
		{name: "joined.csv", content: replace("1.50\n", "1.50\n\ufeffid,text,price\n")},
		{name: "packed.csv.gz", content: sample.Gzip(clean)},
		{name: "chinese.csv", content: encode(t, simplifiedchinese.GB18030, clean), opts: source.Options{Encoding: "gb18030"}},
		{name: "export.dat", content: replace(",", "^"), opts: source.Options{Format: "csv", Delimiter: "^"}},
		{name: "book.xlsx", content: sample.Workbook(sample.Sheet{Name: "May", Rows: rows})},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			want(t, readFile(t, tt.name, tt.content, tt.opts), "00420|A \"big\" café\n联想|{\"price\":\"1.50\"}", `1234567890123456789|15" wide|{"price":""}`)
		})
	}
}

func TestColumns(t *testing.T) {
	whole := source.Options{TextField: source.WholeRow}
	tests := []struct {
		name, content string
		opts          source.Options
		want          string
	}{
		{"the whole row", "Stock\nz;id;a\n1,5;007;", whole, `007|{"z":"1,5","id":"007","a":""}|`},
		{"a named header", "a,b\nid,c\n1,2", source.Options{TextField: source.WholeRow, HeaderRow: 2}, `1|{"id":"1","c":"2"}|`},
		{"several", "id,title,shop,body\n1,X1,north,light", source.Options{TextField: "body,title"}, "1|body: light\ntitle: X1|{\"shop\":\"north\"}"},
		{"one column", "text\nlight, and thin", source.Options{IDField: "text"}, "light, and thin|light, and thin|"},
		{"no name, and one twice", ",id,text,n,n\n0,1,x,2,3", source.Options{}, `1|x|{"column_1":"0","n":"2","n_5":"3"}`},
		{"quotes that are part of a cell", "id\ttext\n1\t\"Aero\" laptop", source.Options{}, `1|"Aero" laptop|`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) { want(t, readFile(t, "in.csv", tt.content, tt.opts), tt.want) })
	}
}

func TestABrokenRowOfATableSparesItsNeighbours(t *testing.T) {
	for row, cause := range map[string]string{
		`b,"never closed`:               "not closed",
		"b,light, and thin":             "3 cells, and the header 2",
		"b,caf\xe9":                     "--encoding",
		"b,":                            "holds no text",
		"b," + strings.Repeat("x", 200): "100 bytes",
		`b,"` + strings.Repeat("x,y\n", 50) + `"`: "100 bytes",
	} {
		t.Run(cause, func(t *testing.T) {
			docs := readFile(t, "in.csv", "id,text\na,one\n"+row+"\nc,three\nd,\"fo\nur\"", source.Options{MaxFileBytes: 100})
			want(t, slices.Delete(slices.Clone(docs), 1, 2), "a|one|", "c|three|", "d|fo\nur|")
			wantMentions(t, docs[1].Fault.Message, "in.csv, line 3", cause)
		})
	}
}

func TestSheets(t *testing.T) {
	rows := func(id string) [][]any {
		return [][]any{{"id", "text", "day"}, {id, "x", sample.Formatted{Value: time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), Format: "d mmm yyyy"}}}
	}
	inFolder(t, map[string]string{"in.xlsx": sample.Workbook(
		sample.Sheet{Name: "About", Rows: [][]any{{"Read me"}}}, sample.Sheet{Name: "May", Rows: append(rows("a"), []any{"b"})},
		sample.Sheet{Name: "Old", Rows: rows("c"), Hidden: true}, sample.Sheet{Name: "June", Rows: rows("d")}, sample.Sheet{Name: "Empty"})})
	var notes []string
	docs := drain(t, open(t, source.Options{Note: func(note string) { notes = append(notes, note) }}, "in.xlsx"))
	want(t, docs, `a|x|{"day":"1 Mar 2024"}`, "b|unreadable", `d|x|{"day":"1 Mar 2024"}`)
	wantFault(t, docs[1], source.Unreadable, `in.xlsx, sheet "May", row 3`)
	wantMentions(t, strings.Join(notes, "\n"), `"About"`, `"Old": it is hidden`)
	want(t, drain(t, open(t, source.Options{Sheet: "old"}, "in.xlsx")), `c|x|{"day":"1 Mar 2024"}`)
	if _, err := source.Open([]string{"in.xlsx"}, source.Options{Sheet: "July"}); err == nil || !strings.Contains(err.Error(), `"May"`) {
		t.Errorf("a missing sheet gives %v", err)
	}
}

func TestDamageIsARejectAfterTheRowsBeforeIt(t *testing.T) {
	packed := sample.Gzip("id,text\na,one\nb,cu")
	for _, tt := range []struct{ name, content, cause string }{
		{"in.csv.gz", packed[:len(packed)-4], "cut short"},
		{"in.json", `[{"id":"a","text":"one"},{"id":"b",`, "item 2: the file ends before"},
		{"in.json", `[{"id":"a","text":"one"}`, "ends before"},
		{"in.json", `[{"id":"a","text":"one"},]`, "no comma after the last"},
		{"in.json", `[{"id":"a","text":"one"},7]`, "not a JSON object"},
	} {
		t.Run(tt.cause, func(t *testing.T) {
			docs := readFile(t, tt.name, tt.content, source.Options{})
			want(t, docs, "a|one|", docs[len(docs)-1].ID+"|unreadable")
			wantFault(t, docs[1], source.Unreadable, tt.name, tt.cause)
		})
	}
}

func TestWhatUnpacksPastTheLimit(t *testing.T) {
	vast := strings.Repeat(" ", 12<<20)
	for name, content := range map[string]string{
		"in.txt.gz":   sample.Gzip(vast),
		"in.jsonl.gz": sample.Gzip(`{"id":"a","text":"one"}` + "\n" + vast),
		"in.xlsx":     sample.Zip(map[string]string{"xl/worksheets/sheet1.xml": vast}),
	} {
		t.Run(name, func(t *testing.T) {
			docs := readFile(t, name, content, source.Options{MaxFileBytes: 1 << 20})
			wantFault(t, docs[len(docs)-1], source.TooLong, name, "limit")
		})
	}
}

func TestAFileIsKnownByItsBytes(t *testing.T) {
	inFolder(t, map[string]string{"a/x.png": sample.PNG(2, 2), "b/x.png": sample.PNG(2, 2), "c/x.png": sample.PNG(3, 3)})
	docs := drain(t, open(t, source.Options{Stdin: strings.NewReader(sample.PNG(4, 4))}, "a/x.png", "b/x.png", "c/x.png", "-"))
	if !docs[1].Repeat || docs[2].Fault == nil || docs[2].MediaType != "" || docs[3].Kind != "image" || string(docs[3].Body) != sample.PNG(4, 4) {
		t.Errorf("got %+v", docs[2:])
	}
}

func TestAMadeUpColumnNameIsNeverOneThatTheHeaderHas(t *testing.T) {
	docs := readFile(t, "in.csv", "id,text,price,price,,price_4,column_5\na,x,1,2,3,4,5\n", source.Options{})
	want(t, docs, `a|x|{"price":"1","price_4_4":"2","column_5_5":"3","price_4":"4","column_5":"5"}`)
}
