package evidence_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence"
)

func decode(text string) any { return jsonvalue.Decode(json.RawMessage(text)) }

// quote returns the part of document at which value is found, or "".
func quote(t testing.TB, document string, value any) string {
	t.Helper()
	found, missing := evidence.Find(document, map[string]any{"v": value}, []string{"v"})
	if len(found)+len(missing) != 1 {
		t.Fatalf("%v in %q: found %v, missing %v", value, document, found, missing)
	}
	if len(found) == 0 {
		return ""
	}
	return string([]rune(document)[found[0].Start:found[0].End])
}

type example struct{ value, document, want string }

func TestNumbers(t *testing.T) {
	t.Parallel()
	for _, e := range []example{
		{"1600", "weighs 1,600 g", "1,600"}, {"1600", "1600g", "1600"}, {"1600", "a 1 600 g", "1 600"},
		{"1600", "1\u202f600", "1\u202f600"}, {"1600", "CHF 1'600.00", "1'600.00"}, {"1600", "重１，６００克", "１，６００"},
		{"1600", "Preis 1.600 €", "1.600"}, {"1600.5", "1.600,50 €", "1.600,50"}, {"1600.5", "1 600,50 €", "1 600,50"},
		{"1234567", "₹12,34,567", "12,34,567"}, {"1234567", "1 234 567", "1 234 567"}, {"1.6e3", "1600", "1600"},
		{"1.6", "1.60 kg", "1.60"}, {"1.60", "1.6kg", "1.6"}, {"1.6", "wiegt 1,6 kg", "1,6"}, {"1.6", "重量１．６千克", "１．６"},
		{"1.6", "1.600 kg", "1.600"}, {"1.6", "1,600 kg für 9,99 €", "1,600"}, {"0.125", "0,125 l", "0,125"},
		{"0.5", "add .5 l", ".5"}, {"5", "No.5", "5"}, {"16", "It has 16.", "16"}, {"16", "16, or 32", "16"},
		{"16", "160 or 16GB", "16"}, {"16", "内存16GB", "16"}, {"16", "٣ أو ١٦", "١٦"}, {"7", "at 07:30", "07"},
		{"0", "0.00", "0.00"}, {"-0.0", "is 0", "0"}, {"16000", "售价1.6万元", "1.6万"}, {"0.0016", "1.6E-3", "1.6E-3"},
		{"2024", "12.05.2024", "2024"}, {"4", "3,4,5", "4"}, {"2.5", "1.5,2.5", "2.5"}, {"512", "acme,16,512", "512"},
		{"512", "内存16，512硬盘", "512"}, {"150", "Widget 2 150.00", "150.00"}, {"2", "Widget 2 150.00", "2"},
		{"100", "10² m", "10²"}, {"9007199254740993123", "id 9007199254740993123", "9007199254740993123"},
		{"-5", "at -5 °C", "-5"}, {"-5", "at −5", "−5"}, {"-5", "气温-5度", "-5"}, {"-5", "-$5.00", "-$5.00"},
		{"-5", "-9--5", "-5"}, {"-5", "net (5.00)", "(5.00)"}, {"5", "3-5 days", "5"}, {"5", "3–5", "5"}, {"5", "3 - 5", "5"},
		{"5", "3%-5%", "5"}, {"5", "$3-$5", "5"}, {"5", "3元-5元", "5"}, {"5", "model X-5", "5"}, {"5", "- 5 apples", "5"},
		{"3", "Coffee —3 bags", "3"},

		{"16", "160", ""}, {"16", "216", ""}, {"16", "1.6", ""}, {"16", "0.16", ""}, {"16", "16.5", ""}, {"16", "16,5", ""},
		{"16", "16,000", ""}, {"16", "1 6", ""}, {"16", "is .16", ""}, {"16", ".16", ""}, {"1.6", "1.65", ""}, {"1.6", "11.6", ""},
		{"1.6", "weighs 1,600 g", ""}, {"1600", "1.600 kg for $9.99", ""}, {"600", "1,600", ""}, {"600", "1\u00a0600", ""},
		{"1", "1 000", ""}, {"1600", "1\n600", ""}, {"1600", "1, 600", ""}, {"125", "0,125", ""}, {"102", "10²", ""},
		{"5", "at -5 °C", ""}, {"5", "气温-5度", ""}, {"-5", "5", ""}, {"-5", "3-5", ""}, {"-5", "item (5)", ""},
		{"9007199254740993123", "9007199254740993124", ""}, {"1e99999999999", "1", ""}, {"1", "", ""},
	} {
		if got := quote(t, e.document, json.Number(e.value)); got != e.want {
			t.Errorf("%s in %q: got %q, want %q", e.value, e.document, got, e.want)
		}
	}
}

func TestStrings(t *testing.T) {
	t.Parallel()
	for _, e := range []example{
		{"acme", "The ACME X1", "ACME"}, {" Acme ", "Acme", "Acme"}, {"Acme X1", "an Acme\r\n  X1.", "Acme\r\n  X1"},
		{"ThinkPad", "Think Pad", "Think Pad"}, {"16 GB", "has 16GB", "16GB"}, {"16GB", "2x16 GB", "16 GB"}, {"GB", "16GB", "GB"},
		{"Acme X1", "新款Ａｃｍｅ　Ｘ１笔记本", "Ａｃｍｅ　Ｘ１"}, {"联想", "全新联想小新", "联想"}, {"联想 小新", "联想小新", "联想小新"},
		{"ガス", "都市ｶﾞｽ", "ｶﾞｽ"}, {"삼성", "삼성의 노트북", "삼성"}, {"STRASSE", "Straße 5", "Straße"}, {"office", "the oﬃce", "oﬃce"},
		{"café", "a cafe\u0301!", "cafe\u0301"}, {"cafe\u0301", "CAFÉ", "CAFÉ"}, {"istanbul", "İSTANBUL", "İSTANBUL"},
		{"Peet's", "Peet’s Coffee", "Peet’s"}, {"Wi-Fi", "Wi‑Fi", "Wi‑Fi"}, {"Acme", "Acme™", "Acme"}, {"Acme", "\uFEFFAc\u00adme", "Ac\u00adme"},
		{"Acme", "😀 \xff Acme", "Acme"}, {"cat", "concatenate a cat", "cat"}, {"C++", "in C++17", "C++"}, {"1.6 kg", "1.6㎏", "1.6㎏"},
		{"1600 g", "is 1,600 g", "1,600 g"}, {"1,600 g", "1600g", "1600g"}, {"1600 g", "1 600 g", "1 600 g"}, {"1 600 g", "1,600 g", "1,600 g"},
		{"1.6 kg", "1,60 kg", "1,60 kg"}, {"1600", "1,600", "1,600"}, {"$5", "$5.00", "$5.00"}, {"5 days", "3-5 days", "5 days"},
		{"600 Main St", "Suite 1 600 Main St", "600 Main St"}, {"5551234567", "call 555 123 4567", "555 123 4567"},
		{"4567", "555 012 4567", "4567"}, {"555 012", "1 555 012", "555 012"}, {"012 4567", "555 012 4567", "012 4567"},
		{"2024-05-12", "on 2024-05-12.", "2024-05-12"}, {"May 5, 2020", "May 5,2020", "May 5,2020"}, {"512", "acme,16,512", "512"},
		{"-5", "at -5", "-5"}, {"a,b", "a，b", "a，b"},

		{"", "anything", ""}, {" \n", "a \n b", ""}, {"\u200b", "a\u200bb", ""}, {"Acme", "", ""},
		{"cat", "concatenate", ""}, {"cat", "cats", ""}, {"кот", "котёл", ""}, {"caf", "café", ""}, {"cafe", "café", ""},
		{"사", "삼성", ""}, {"カ", "ガス", ""}, {"f", "ﬁ", ""},
		{"16", "160", ""}, {"16", "1.6", ""}, {"16", "0.16", ""}, {"16", "16.5", ""}, {"16", "1 6", ""}, {"1.6", "Step 1. 6 eggs", ""},
		{"6 kg", "1.6 kg", ""}, {"600 g", "1,600 g", ""}, {"X1", "X10", ""}, {"AB12", "AB12C", ""}, {"B12", "4B12", ""},
		{"5 °C", "at -5 °C", ""}, {"-5", "3-5", ""}, {"007", "7", ""}, {"7", "007", ""}, {"1", "1 000 g", ""},
	} {
		if got := quote(t, e.document, e.value); got != e.want {
			t.Errorf("%q in %q: got %q, want %q", e.value, e.document, got, e.want)
		}
	}
}

func TestPaths(t *testing.T) {
	t.Parallel()
	const document = "a b c 1"
	const record = `{"name": "a", "names": "x", "none": null, "tags": ["b", "z", null], "dotted.key": "c", "size": {"w": 1, "h": 2.50},
		"lines": [{"sku": "a", "n": 9}, {"sku": null}, {"sku": "c"}, {}], "grid": [["a"], ["b"]]}`
	for _, c := range []struct{ record, paths, want string }{
		{record, "name", "name 0-1"},
		{record, "none absent name.deeper none.deeper", ""},
		{record, "tags", "tags[0] 2-3, no tags[1]=z"},
		{record, "lines.sku", "lines[0].sku 0-1, lines[2].sku 4-5"},
		{record, "lines[].sku lines.sku", "lines[0].sku 0-1, lines[2].sku 4-5"},
		{record, "lines[2].sku", "lines[2].sku 4-5"},
		{record, "size", "size.w 6-7, no size.h=2.50"},
		{record, "dotted.key grid", "dotted.key 4-5, grid[0][0] 0-1, grid[1][0] 2-3"},
		{`[{"sku": "b"}, {"sku": "q"}]`, "sku", "[0].sku 2-3, no [1].sku=q"},
		{`[{"sku": "b"}]`, "[].sku", "[0].sku 2-3"},
		{`["c", 1]`, "[]", "[0] 4-5, [1] 6-7"},
	} {
		found, missing := evidence.Find(document, decode(c.record), strings.Fields(c.paths))
		var got []string
		for _, s := range found {
			got = append(got, fmt.Sprintf("%s %d-%d", s.Path, s.Start, s.End))
		}
		for _, m := range missing {
			got = append(got, fmt.Sprintf("no %s=%s", m.Path, m.Value))
		}
		if got := strings.Join(got, ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.paths, got, c.want)
		}
	}
}

// Any run of whole words is found, and looking for many values at once gives
// what looking for each alone does.
func TestWordsOfTheDocumentAreFound(t *testing.T) {
	t.Parallel()
	vocabulary := strings.Fields("a aa ab A1 1 16 160 600 1.6 1,600 0.16 3-5 -5 (5.00) 联想 想 é ß ﬁ Ｘ１ $5 kg , . 12.05.2024 😀")
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		words := make([]string, 30)
		for i := range words {
			words[i] = vocabulary[random.IntN(len(vocabulary))]
		}
		document := strings.Join(words, " ")
		values := map[string]any{}
		var alone []evidence.Span
		for i := range 10 {
			start := random.IntN(len(words) - 4)
			value := strings.Join(words[start:start+1+random.IntN(4)], " ")
			values[fmt.Sprint(i)] = value
			found, _ := evidence.Find(document, value, []string{""})
			if len(found) != 1 {
				t.Fatalf("%q is not found in %q", value, document)
			}
			alone = append(alone, evidence.Span{Path: fmt.Sprint(i), Start: found[0].Start, End: found[0].End})
		}
		if together, _ := evidence.Find(document, values, []string{""}); !reflect.DeepEqual(together, alone) {
			t.Fatalf("%q in %q: together %v, alone %v", values, document, together, alone)
		}
	}
}

func FuzzSpansLieInTheDocument(f *testing.F) {
	f.Add("Ａcme 1 600,50 € -5 .5 3,4,5 1'000 1e3", "1600.5 €")
	f.Add("\xff\u0301 12,34,567 ，1.", "1 234 567")
	f.Add("| a | (1½ | ) |\n~~b~~ 3億5万  un-\nsafe  5 Mar 24 10:30 pm $19^99 two hundred", "2024-03-05T22:30:00Z")
	f.Fuzz(func(t *testing.T, document, value string) {
		record := []any{value, "2024-03-05", "10:30"}
		for _, word := range append(strings.Fields(document), "a") {
			record = append(record, map[string]any{"name": word, "qty": json.Number(fmt.Sprint(len(word) - 2))})
		}
		found, missing := evidence.Find(document, record, []string{"[]"})
		if len(found)+len(missing) != 2*len(record)-3 {
			t.Fatalf("found %v, missing %v", found, missing)
		}
		for _, s := range found {
			if s.Start < 0 || s.Start >= s.End || s.End > len([]rune(document)) {
				t.Fatalf("%v is outside the document", s)
			}
		}
	})
}

// The time for each byte should stay about the same in every row. No value is
// found, which is the slowest case.
func BenchmarkFind(b *testing.B) {
	for _, shape := range []struct {
		name, unit string
		value      func(i int) string
	}{
		{"prose", "Item SKU-1234 weighs 1,600 g, 售价 9.99 元. ", func(i int) string { return fmt.Sprintf("SKU-9%05d", i) }},
		{"table", "| SKU-1234 | Steel bracket, large | 2 | 1,600.50 | 5 March 2024 |\n", func(i int) string { return fmt.Sprintf("Steel hinge %d", i) }},
		{"one letter", "a", func(i int) string { return strings.Repeat("a", 1+i%500) }},
		{"digits", "100 ", func(i int) string { return fmt.Sprintf("100 100 1%05d7", i) }},
	} {
		for _, size := range []struct{ mib, values int }{{1, 10}, {16, 10}, {16, 10_000}} {
			b.Run(fmt.Sprintf("%s/%d MiB/%d values", shape.name, size.mib, size.values), func(b *testing.B) {
				document := strings.Repeat(shape.unit, size.mib<<20/len(shape.unit))
				var record []any
				for i := range size.values / 2 {
					record = append(record, shape.value(i), json.Number(fmt.Sprint(i, ".25")))
				}
				b.SetBytes(int64(len(document)))
				for b.Loop() {
					evidence.Find(document, record, []string{"[]"})
				}
			})
		}
	}
}

func BenchmarkShortDocument(b *testing.B) {
	const document = "Acme X1 laptop, 14 inch screen, 16GB of memory, weighs 1.6 kg. Now $1,299.00 with free delivery."
	record := decode(`{"brand":"Acme","ram_gb":16,"screen_inches":14,"weight_kg":1.6,"price":1299}`)
	for b.Loop() {
		evidence.Find(document, record, []string{"brand", "ram_gb", "screen_inches", "weight_kg", "price"})
	}
}

func BenchmarkLongList(b *testing.B) {
	for name, names := range map[string]int{"distinct items": 10_000, "seven kinds of item": 7} {
		b.Run(name, func(b *testing.B) {
			var document strings.Builder
			var record []any
			for i := range 10_000 {
				name, price := fmt.Sprint("Part ", i%names, "A"), fmt.Sprint(i%97, ".50")
				fmt.Fprintf(&document, "| %s | 1 | %s |\n", name, price)
				record = append(record, map[string]any{"name": name, "qty": json.Number("1"), "price": json.Number(price)})
			}
			for b.Loop() {
				if _, missing := evidence.Find(document.String(), record, []string{"[]"}); missing != nil {
					b.Fatal(missing[0])
				}
			}
		})
	}
}
