package source_test

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"winnow/internal/source"
	"winnow/internal/source/convert/sample"
)

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestRowsAsPeopleSaveThem(t *testing.T) {
	const clean = `{"id":"00420","text":"Café\nZoë","n":1.50}` + "\n" + `{"id":1234567890123456789,"text":"two"}` + "\n"
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	tests := []struct{ name, content, encoding string }{
		{"clean.jsonl", clean, ""},
		{"CAPITALS.NDJSON", clean, ""},
		{"rows.json", clean, ""},
		{"array.json", "\ufeff [\r\n" + strings.Replace(clean, "\n", ",\n", 1) + "]", ""},
		{"one-line.json", "[" + replace("}\n{", "},{", "\n", "") + "]", ""},
		{"indented.json", replace("{", "{\n  ", `,"`, ",\n  \"", "}", "\n}"), ""},
		{"array.json.gz", sample.Gzip("[" + strings.Replace(clean, "\n", ",", 1) + "]"), ""},
		{"rows.jsonl.GZ", sample.Gzip(clean), ""},
		{"notepad.jsonl.txt", clean, ""},
		{"xaa", clean, ""},
		{"crlf.jsonl", replace("\n", "\r\n"), ""},
		{"cr.jsonl", replace("\n", "\r"), ""},
		{"unended.jsonl", strings.TrimSpace(clean), ""},
		{"gaps.jsonl", "\n" + replace("\n", " \n\t\n\n  "), ""},
		{"joined.jsonl", "\ufeff" + replace("\n", "\n\ufeff") + "\x1a", ""},
		{"names.jsonl", replace(`"id"`, `"\ufeffID"`, `"text"`, `" Text "`), ""},
		{"escapes.jsonl", replace("é", `\u00e9`, `":`, `" : `), ""},
		{"utf16le.jsonl", encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean), ""},
		{"utf16be.jsonl", encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean), "gb18030"},
		{"unmarked.jsonl", encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), clean), "UTF-16LE"},
		{"windows.jsonl", encode(t, charmap.Windows1252, clean), "windows-1252"},
		{"chinese.jsonl", encode(t, simplifiedchinese.GB18030, clean), "GB18030"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			docs := readFile(t, tt.name, tt.content, source.Options{Encoding: tt.encoding})
			want(t, docs, "00420|Café\nZoë|{\"n\":1.50}", "1234567890123456789|two|")
		})
	}
}

func TestFields(t *testing.T) {
	tests := []struct {
		name, row string
		opts      source.Options
		want      string
	}{
		{"meta as typed", `{"z": 1e999999, "id":"a", "a": {"b": [1.0, "\u00e9 <"]}, "text":"x"}`, source.Options{},
			`a|x|{"z":1e999999,"a":{"b":[1.0,"\u00e9 <"]}}`},
		{"chosen fields", `{"sku":"a","Body":"x","id":7,"text":"y"}`, source.Options{TextField: "body", IDField: "SKU"}, `a|x|{"id":7,"text":"y"}`},
		{"exact name first", `{"id":"a","Text":"y","text":"x"}`, source.Options{}, `a|x|{"Text":"y"}`},
		{"text as its own id", `{"name":"x"}`, source.Options{TextField: "name", IDField: "name"}, "x|x|"},
		{"number as text", `{"id":"a","text":1.50}`, source.Options{}, "a|1.50|"},
		{"NUL and spaces kept", `{"id":"a","text":" x\u0000y "}`, source.Options{}, "a| x\x00y |"},
		{"half a surrogate pair", `{"id":"a","text":"x\ud83d"}`, source.Options{}, "a|x\ufffd|"},
		{"several fields", `{"id":"a","n":1,"tags":["\u00e9"],"none":null,"Long Title":"x"}`, source.Options{TextField: "long_title, none,tags"},
			"a|Long Title: x\ntags: [\"é\"]|{\"n\":1}"},
		{"a name with a comma", `{"id":"a","size, cm":"x"}`, source.Options{TextField: "size, cm"}, "a|x|"},
		{"the whole row", `{"z": 1.50, "id":"a", "b":"\u00e9 <"}`, source.Options{TextField: source.WholeRow}, `a|{"z":1.50,"id":"a","b":"é <"}|`},
		{"text at the limit", `{"id":"a","text":"12345"}`, source.Options{MaxTextBytes: 5}, "a|12345|"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) { want(t, readFile(t, "in.jsonl", tt.row, tt.opts), tt.want) })
	}
}

func TestBrokenRowSparesItsNeighbours(t *testing.T) {
	tests := []struct{ row, id, cause string }{
		{`{"id":"b","text":"cut`, "", "ends before"},
		{`{"id":"é","text":x}`, "", "column 18"},
		{`{"id":"b","text":"x","n":NaN}`, "", "no NaN"},
		{`{"id":"b","text":"x","n":-Infinity}`, "", "no NaN or Infinity"},
		{`{"id":"b","text":"x",}`, "", "no comma after the last"},
		{`{'id':'b'}`, "", "double quotes"},
		{`{"text":"x"}{"text":"y"}`, "", "one object on each line"},
		{"# exported today", "", `starts with "# exported today"`},
		{`["x"]`, "", "not a JSON object"},
		{"\x00\x00\x00", "", "not a JSON object"},
		{`{"text":"x","deep":` + strings.Repeat("[", 100_000), "", "depth"},
		{`{"id":"b","body":"x"}`, "b", `no field "text"; it has "id", "body"`},
		{`{"id":"b","text":null}`, "b", "holds no text"},
		{`{"id":"b","text":" \u0000\n"}`, "b", "holds no text"},
		{`{"id":"b","text":["x"]}`, "b", "is an array"},
		{`{"id":"b","text":"x","text":"y"}`, "b", "keep only one"},
		{`{"id":"b","Text":"x","TEXT":"y"}`, "b", `"Text", "TEXT"`},
		{`{"id":"b","text":"caf` + "\xe9" + `"}`, "b", "--encoding"},
		{`{"id":"` + "\xe9" + `","text":"x"}`, "", "--encoding"},
		{`{"id":{"$oid":"1"},"text":"x"}`, "", "is an object"},
		{`{"id":"a\u0000","text":"x"}`, "", "NUL"},
		{`{"id":"` + strings.Repeat("x", 1025) + `","text":"x"}`, "", "1024 bytes"},
	}
	for _, tt := range tests {
		t.Run(tt.cause, func(t *testing.T) {
			content := `{"id":"a","text":"one"}` + "\r\n\r\n" + tt.row + "\r\n" + `{"id":"c","text":"three"}`
			docs := readFile(t, "in.jsonl", content, source.Options{})
			id := tt.id
			if id == "" { // then it is the same wherever the row is
				id = readFile(t, "other.jsonl", `{"text":"x"}`+"\n"+tt.row, source.Options{})[1].ID
			}
			want(t, docs, "a|one|", id+"|unreadable", "c|three|")
			wantFault(t, docs[1], source.Unreadable, "in.jsonl, line 3", tt.cause)
			if string(docs[1].Body) != tt.row {
				t.Errorf("kept %q", docs[1].Body)
			}
		})
	}
}

func TestRowLimits(t *testing.T) {
	content := `{"id":"a","text":"12345678901"}` + "\n" +
		`{"id":"b","text":"` + strings.Repeat("x", 20_000) + `"}` + "\r\n" + `broken` + "\n" + `{"id":"d","text":"fits"}`
	docs := readFile(t, "in.jsonl", content, source.Options{MaxTextBytes: 10, MaxFileBytes: 100})
	want(t, docs, "a|too_long", docs[1].ID+"|too_long", docs[2].ID+"|unreadable", "d|fits|")
	wantFault(t, docs[0], source.TooLong, "line 1", "10 bytes")
	wantFault(t, docs[1], source.TooLong, "line 2", "100 bytes")
	wantFault(t, docs[2], source.Unreadable, "line 3")
	if string(docs[1].Body) != `{"id":"b",` {
		t.Errorf("kept %q", docs[1].Body)
	}
}

func TestWhatGoWritesIsReadBack(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // the same cases on every run, unless others are asked for
	}
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.String(), 1, 10).Draw(t, "texts")
		var content strings.Builder
		for _, text := range texts {
			if err := json.NewEncoder(&content).Encode(map[string]string{"text": "x" + text, "note": text}); err != nil {
				t.Fatal(err)
			}
		}
		docs := drain(t, open(t, source.Options{Stdin: strings.NewReader(content.String())}, "-"))
		if len(docs) != len(texts) {
			t.Fatalf("%d documents from %d rows", len(docs), len(texts))
		}
		for i, doc := range docs {
			var meta map[string]string
			if err := json.Unmarshal(doc.Meta, &meta); err != nil || string(doc.Body) != "x"+texts[i] || meta["note"] != texts[i] {
				t.Fatalf("%q came back as %q and %s (%v)", texts[i], doc.Body, doc.Meta, err)
			}
		}
	})
}

func FuzzStandardInput(f *testing.F) {
	f.Add(`{"id":"a","text":"x","m":{"a": 1}}` + "\r\n" + `{"id":"a","text":"y"}` + "\n{\"text\":\"\xff\"}\n{")
	f.Add("\xff\xfe{\x00\"\x00")
	f.Add("plain text")
	f.Fuzz(func(t *testing.T, content string) {
		r, err := source.Open([]string{"-"}, source.Options{Stdin: strings.NewReader(content), MaxFileBytes: 200, MaxTextBytes: 50})
		if err != nil {
			return
		}
		for _, doc := range drain(t, r) {
			if len(doc.Body) > 50 || doc.Meta != nil && !json.Valid(doc.Meta) {
				t.Errorf("body %q, meta %q", doc.Body, doc.Meta)
			}
		}
	})
}
