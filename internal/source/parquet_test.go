package source_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"

	"winnow/internal/source"
)

func parquetOf[T any](t *testing.T, rows []T, options ...parquet.WriterOption) string {
	t.Helper()
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

type note struct {
	ID   *int64  `parquet:"id"`
	Text *string `parquet:"text"`
	Shop string  `parquet:"shop,dict"`
}

func notes(n int) []note {
	rows := make([]note, n)
	for i := range rows {
		rows[i] = note{new(int64(i + 1)), new(fmt.Sprint("the text of note ", i+1)), "north"}
	}
	return rows
}

func TestParquetValues(t *testing.T) {
	bytesOf := parquet.FixedLenByteArrayValue
	for _, test := range []struct {
		column parquet.Node
		value  parquet.Value
		want   string
	}{
		{parquet.Uint(64), parquet.Int64Value(-1), "18446744073709551615"},
		{parquet.Uint(32), parquet.Int32Value(-1), "4294967295"},
		{parquet.Int(64), parquet.Int64Value(math.MinInt64), "-9223372036854775808"},
		{parquet.Decimal(2, 9, parquet.Int32Type), parquet.Int32Value(-150), "-1.50"},
		{parquet.Decimal(3, 4, parquet.FixedLenByteArrayType(2)), bytesOf([]byte{0xff, 0xfe}), "-0.002"},
		{parquet.Decimal(1, 21, parquet.FixedLenByteArrayType(9)), bytesOf([]byte{1, 0, 0, 0, 0, 0, 0, 0, 1}), "1844674407370955161.7"},
		{parquet.Leaf(parquet.FloatType), parquet.FloatValue(0.1), "0.1"},
		{parquet.Leaf(parquet.DoubleType), parquet.DoubleValue(2), "2.0"},
		{parquet.Leaf(parquet.DoubleType), parquet.DoubleValue(0.00001), "1e-05"},
		{parquet.Leaf(parquet.DoubleType), parquet.DoubleValue(math.NaN()), "null"},
		{parquet.Leaf(parquet.DoubleType), parquet.DoubleValue(math.Inf(-1)), `"-Infinity"`},
		{parquet.Leaf(parquet.BooleanType), parquet.BooleanValue(true), "true"},
		{parquet.Date(), parquet.Int32Value(-1), `"1969-12-31"`},
		{parquet.Date(), parquet.Int32Value(math.MaxInt32), `"infinity"`},
		{parquet.Time(parquet.Millisecond), parquet.Int32Value(3_723_500), `"01:02:03.5"`},
		{parquet.Time(parquet.Millisecond), parquet.Int32Value(86_400_000), `"24:00:00"`},
		{parquet.Timestamp(parquet.Nanosecond), parquet.Int64Value(-1), `"1969-12-31T23:59:59.999999999+00:00"`},
		{parquet.TimestampAdjusted(parquet.Microsecond, false), parquet.Int64Value(253402300799e6), `"9999-12-31T23:59:59"`},
		{parquet.Leaf(parquet.Int96Type), parquet.Int96Value(deprecated.Int96{1e9, 0, 2440589}), `"1970-01-02T00:00:01"`},
		{parquet.UUID(), bytesOf([]byte("0123456789abcdef")), `"30313233-3435-3637-3839-616263646566"`},
		{parquet.JSON(), parquet.ValueOf("{\"a\":\n 1.50} "), `{"a":1.50}`},
		{parquet.JSON(), parquet.ValueOf(`1,"id":2`), `"1,\"id\":2"`},
		{parquet.Leaf(parquet.ByteArrayType), parquet.ValueOf("é"), `"é"`},
		{parquet.Leaf(parquet.ByteArrayType), parquet.ValueOf("\x00a"), `"\\x0061"`},
	} {
		var file bytes.Buffer
		writer := parquet.NewWriter(&file, parquet.NewSchema("", parquet.Group{"v": test.column}))
		_, err := writer.WriteRows([]parquet.Row{{test.value.Level(0, 0, 0)}})
		if err := errors.Join(err, writer.Close()); err != nil {
			t.Fatal(err)
		}
		docs := readFile(t, "a.parquet", file.String(), source.Options{TextField: source.WholeRow})
		if got := string(docs[0].Body); got != `{"v":`+test.want+`}` {
			t.Errorf("%v: got %s, want %s", test.column.Type(), got, test.want)
		}
	}
}

func TestParquetNestedValuesAcrossPages(t *testing.T) {
	type line struct {
		Tags []string `parquet:"tags,list"`
		Qty  *int32   `parquet:"qty"`
	}
	type order struct {
		ID     int32            `parquet:"id"`
		Text   string           `parquet:"text"`
		Lines  []line           `parquet:"lines,list"`
		Last   *line            `parquet:"last"`
		Counts map[int32]string `parquet:"counts"`
		Bare   []int32          `parquet:"bare"`
	}
	var rows []order
	var summaries []string
	for i := int32(0); i < 600; i += 2 {
		full := line{[]string{"a", "b"}, new(int32(2))}
		rows = append(rows, order{i, "x", []line{full, {}, full}, &line{}, map[int32]string{7: "c"}, []int32{1, 2}}, order{ID: i + 1, Text: "y"})
		summaries = append(summaries,
			fmt.Sprint(i, `|x|{"lines":[{"tags":["a","b"],"qty":2},{"tags":[],"qty":null},{"tags":["a","b"],"qty":2}],`+
				`"last":{"tags":[],"qty":null},"counts":{"7":"c"},"bare":[1,2]}`),
			fmt.Sprint(i+1, `|y|{"lines":[],"last":null,"counts":{},"bare":[]}`))
	}
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Brotli, &parquet.Lz4Raw} {
		for version := 1; version <= 2; version++ {
			file := parquetOf(t, rows, parquet.Compression(codec), parquet.DataPageVersion(version), parquet.PageBufferSize(256), parquet.MaxRowsPerRowGroup(251))
			want(t, readFile(t, "a.parquet", file, source.Options{}), summaries...)
		}
	}
}

func TestParquetGivesTheDocumentsOfOtherFormats(t *testing.T) {
	rows := []note{{new(int64(1)), new("a"), "n"}, {nil, new("b"), "s"}, {nil, new("b"), "s"}, {new(int64(1)), new("a"), "n"}, {new(int64(1)), new("c"), "n"}, {new(int64(2)), nil, "n"}}
	inFolder(t, map[string]string{
		"a.parquet": parquetOf(t, rows),
		"a.csv":     "id,text,shop\n1,a,n\n,b,s\n,b,s\n1,a,n\n1,c,n\n2,,n\n",
		"a.jsonl": `{"id":1,"text":"a","shop":"n"}` + "\n" + strings.Repeat(`{"text":"b","shop":"s"}`+"\n", 2) +
			`{"id":1,"text":"a","shop":"n"}` + "\n" + `{"id":1,"text":"c","shop":"n"}` + "\n" + `{"id":2,"text":null,"shop":"n"}`,
	})
	for _, opts := range []source.Options{{}, {MetaFields: []string{}}, {MetaFields: []string{"Shop"}}} {
		read := func(name string) (summaries []string) {
			for _, doc := range drain(t, open(t, opts, name)) {
				if doc.Fault != nil {
					doc.Body = nil // the row as its format spells it
				}
				summaries = append(summaries, fmt.Sprintf("%s|%s|%s|%t", doc.ID, doc.Body, doc.Meta, doc.Repeat))
			}
			return summaries
		}
		got := read("a.parquet")
		if len(got) != len(rows) || !reflect.DeepEqual(got, read("a.csv")) || !reflect.DeepEqual(got, read("a.jsonl")) {
			t.Errorf("Parquet %q\nCSV     %q\nJSON    %q", got, read("a.csv"), read("a.jsonl"))
		}
		if keepsShop := opts.MetaFields == nil || len(opts.MetaFields) > 0; strings.Contains(got[0], "shop") != keepsShop {
			t.Errorf("with the meta fields %q: %s", opts.MetaFields, got[0])
		}
	}
}

func TestParquetAsItIsStored(t *testing.T) {
	file := parquetOf(t, notes(1))
	var packed, archive bytes.Buffer
	packer, archiver := gzip.NewWriter(&packed), zip.NewWriter(&archive)
	entry, _ := archiver.Create("a.parquet")
	_, err := io.WriteString(io.MultiWriter(packer, entry), file)
	if err := errors.Join(err, packer.Close(), archiver.Close()); err != nil {
		t.Fatal(err)
	}
	const summary = `1|the text of note 1|{"shop":"north"`
	for name, content := range map[string]string{"a.parquet.gz": packed.String(), "pages.parquet.gz": file, "000000_0": file, "a.zip": archive.String()} {
		want(t, readFile(t, name, content, source.Options{}), summary+"}")
	}
	want(t, drain(t, open(t, source.Options{Stdin: strings.NewReader(file)}, "-")), summary+"}")

	inFolder(t, map[string]string{
		"t/_SUCCESS": "", "t/_common_metadata": "PAR1", "t/.part-0.crc": "x", "t/_temporary/0/part-1.parquet": "PAR1",
		"t/city=S%C3%A3o%2FP/shop=other/day=__HIVE_DEFAULT_PARTITION__/part-0.snappy.parquet": file,
		"delta/part-0.parquet": file, "delta/_delta_log/00.json": `{"add":{}}`,
	})
	want(t, drain(t, open(t, source.Options{}, "t")), summary+`,"city":"São/P","day":null}`)
	_, err = source.Open([]string{"delta"}, source.Options{})
	wantMentions(t, fmt.Sprint(err), "Delta Lake", "deleted rows")
}

func TestParquetFromPandas(t *testing.T) {
	type row struct {
		Text  string `parquet:"text"`
		Index int64  `parquet:"__index_level_0__"`
	}
	frame := func(index string) string {
		return parquetOf(t, []row{{"a", 7}, {"b", 3}}, parquet.KeyValueMetadata("pandas", `{"index_columns":[`+index+`]}`))
	}
	const stored = `"__index_level_0__"`
	want(t, readFile(t, "a.parquet", frame(stored+`,{"kind":"range","name":"id","start":10,"stop":14,"step":2}`), source.Options{}), "10|a|", "12|b|")
	want(t, readFile(t, "a.parquet", frame(stored), source.Options{IDField: "__index_level_0__"}), "7|a|", "3|b|")
}

func TestParquetOfFiles(t *testing.T) {
	type row struct {
		ID   string `parquet:"id"`
		Name string `parquet:"name"`
		File []byte `parquet:"file"`
	}
	pdf := "%PDF-" + strings.Repeat("\xff", 900)
	file := parquetOf(t, []row{{"a", "n", []byte(pdf)}, {"b", "n", []byte(`\x41`)}, {"c", "n", []byte(pdf + pdf)}, {"d", "\xff", []byte("x")}})
	docs := readFile(t, "a.parquet", file, source.Options{TextField: "file", MaxTextBytes: 100, MaxFileBytes: 1500})
	want(t, docs, "a|"+pdf+`|{"name":"n"}`, `b|\x41|{"name":"n"}`, "c|too_long", "d|unreadable")
	wantMentions(t, docs[0].MediaType, "application/pdf")
	wantFault(t, docs[3], source.Unreadable, `a.parquet, row 4: the field "name" is not valid UTF-8`)
	wantFault(t, readFile(t, "a.parquet", file, source.Options{TextField: source.WholeRow})[0], source.Unreadable, "holds a file")

	const email = "From: a@example.com\r\nTo: b@example.com\r\nDate: Fri, 1 Mar 2024 12:00:00 +0000\r\nSubject: Order\r\nMIME-Version: 1.0\r\n\r\nTen nails."
	docs = readFile(t, "a.parquet", parquetOf(t, []row{{File: []byte(email)}}), source.Options{TextField: "file"})
	wantMentions(t, docs[0].MediaType, "message/rfc822")
}

func TestParquetReadsOnlyWhatItNeeds(t *testing.T) {
	file := strings.Replace(parquetOf(t, notes(1)), "north", "NORTH", 1) // which fails the page's checksum
	wantFault(t, readFile(t, "a.parquet", file, source.Options{})[0], source.Unreadable, "only 0 of 1 rows", "damaged")
	want(t, readFile(t, "a.parquet", file, source.Options{MetaFields: []string{}}), "1|the text of note 1|")
}

func TestDamagedParquet(t *testing.T) {
	good := parquetOf(t, notes(3), parquet.Compression(&parquet.Lz4Raw))
	for content, mention := range map[string]string{
		good[:len(good)/2]: "cut short", "": "empty", "id,text\n": "not Parquet", "PARE and so on PARE": "encrypted",
		good[:4] + good[len(good)-8:]:                                  "damaged",
		"PAR1\x15\x02\x19\xfc\xff\xff\xff\xff\x07\x09\x00\x00\x00PAR1": "damaged", // a schema of two billion columns
	} {
		inFolder(t, map[string]string{"a.parquet": content})
		_, err := source.Open([]string{"a.parquet"}, source.Options{})
		wantMentions(t, fmt.Sprint(err), "a.parquet: ", mention)
	}
	// Whichever byte is wrong, the reader neither panics nor loses a row in silence.
	for at := range good {
		content := []byte(good)
		content[at] ^= 0x15
		write(t, "a.parquet", string(content))
		if r, err := source.Open([]string{"a.parquet"}, source.Options{}); err == nil {
			if docs := drain(t, r); len(docs) != 3 && (r.Incomplete() == nil || docs[len(docs)-1].Fault == nil) {
				t.Errorf("byte %d: %d documents, and no word of the others", at, len(docs))
			}
		}
	}
}
