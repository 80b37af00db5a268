package split

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"winnow/internal/llm"
	"winnow/internal/task/schema"
)

func TestPartsCoverTheTextAndFit(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	pieces := []string{"word ", "1,600 ", "重量", "。", ". ", "\n", "\n\n", "\f", "é", "🙂", strings.Repeat("x", 900), strings.Repeat(" ", 3000)}
	for range 60 {
		var b strings.Builder
		kinds := random.Perm(len(pieces))[:1+random.IntN(5)]
		for b.Len() < 8000 {
			b.WriteString(pieces[kinds[random.IntN(len(kinds))]])
		}
		size := 100 + random.IntN(300)
		var joined string
		for _, part := range Divide(b.String(), nil, size, random.IntN(size/3)) {
			if tokens := llm.EstimateTokens(part.Text); tokens > size+2 || !utf8.ValidString(part.Text) {
				t.Fatalf("a part of %d tokens, where %d fit: %q", tokens, size, part.Text)
			}
			if !strings.HasSuffix(joined, part.Text[:part.Shared]) || part.Shared == len(part.Text) {
				t.Fatalf("the first %d bytes of %q are not what it shares", part.Shared, part.Text)
			}
			joined += part.Text[part.Shared:]
		}
		if joined != b.String() {
			t.Fatal("the parts do not make up the text")
		}
	}
}

// Stored attempts rely on these very cuts.
func TestPartsEndAtNaturalBoundaries(t *testing.T) {
	for _, c := range []struct{ unit, want string }{
		{"Line %d of the order, with some words.\n", "0/497 117/507 117/507 117/390"},
		{"Sentence %d is here. ", "0/494 126/462"},
		{"第%d句在这里。", "0/450 100/440"},
	} {
		var text string
		for n := range 40 {
			text += fmt.Sprintf(c.unit, n)
		}
		var cuts []string
		for _, part := range Divide(text, nil, 150, 40) {
			start, end, _ := strings.Cut(c.unit, "%d")
			if !strings.HasPrefix(part.Text, start) || !strings.HasSuffix(part.Text, end) {
				t.Errorf("a part is cut inside a sentence: %q", part.Text)
			}
			cuts = append(cuts, fmt.Sprint(part.Shared, "/", len(part.Text)))
		}
		if got := strings.Join(cuts, " "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

const invoice = `{"type":"object","required":["number","lines"],"properties":{
	"number":{"type":"string"},
	"total":{"type":["number","null"]},
	"address":{"type":"object","required":["city"],"properties":{"city":{"type":"string"}}},
	"tags":{"type":"array","uniqueItems":true,"items":{"type":"string"}},
	"lines":{"type":"array","items":{"type":"object","required":["item","price"],"properties":{"item":{"type":"string"},"price":{"type":"number"}}}}}}`

func invoiceShape(t *testing.T) *schema.Shape {
	t.Helper()
	s, err := schema.Compile([]byte(invoice), nil)
	if err != nil {
		t.Fatal(err)
	}
	return s.Shape()
}

// mergeTwo merges the records of two parts, given as the text before, in and after their overlap.
func mergeTwo(t *testing.T, texts [3]string, first, second string, chosen ...string) (Merged, []Part) {
	t.Helper()
	parts := []Part{{Text: texts[0] + texts[1]}, {Text: texts[1] + texts[2], Shared: len(texts[1])}}
	return Merge(invoiceShape(t), parts, []json.RawMessage{[]byte(first), []byte(second)}, chosen), parts
}

func TestListsLoseOnlyTheOverlapsDuplicates(t *testing.T) {
	const tea, cake = `{"item":"tea","price":3}`, `{"item":"cake","price":4.50}`
	for name, c := range map[string]struct {
		texts               [3]string
		first, second, want []string
	}{
		"an item in the overlap":       {[3]string{"cake 4.50\n", "tea 3\n", "end"}, []string{cake, tea}, []string{tea}, []string{cake, tea}},
		"the same item on either side": {[3]string{"tea 3\n", "page two\n", "tea 3"}, []string{tea}, []string{tea}, []string{tea, tea}},
		"a run of equal items": {
			[3]string{"tea 3\n", "tea 3\ntea 3\n", "tea 3\n"},
			[]string{tea, tea, tea}, []string{tea, tea, tea}, []string{tea, tea, tea, tea},
		},
		"an item that is cut through": {[3]string{"x\n", "cake\n", "4.50"}, []string{`{"item":"cake","price":null}`}, []string{cake}, []string{cake}},
		"another spelling":            {[3]string{"x\n", "Cake 4.50\n", "x"}, []string{cake}, []string{`{"item":"Cake","price":4.5}`}, []string{cake}},
		"another price":               {[3]string{"x\n", "tea 3\n", "tea 5"}, []string{tea}, []string{tea, `{"item":"tea","price":5}`}, []string{tea, `{"item":"tea","price":5}`}},
	} {
		record := func(lines []string) string { return `{"number":"7","lines":[` + strings.Join(lines, ",") + `]}` }
		if merged, _ := mergeTwo(t, c.texts, record(c.first), record(c.second)); string(merged.Record) != record(c.want) || merged.Disputes != nil {
			t.Errorf("%s: got %s, want %s", name, merged.Record, record(c.want))
		}
	}
}

func TestValuesComeFromWhicheverPartHasThem(t *testing.T) {
	merged, _ := mergeTwo(t, [3]string{},
		`{"lines":[],"tags":["a","b"],"total":null,"address":{"city":null},"number":"A<1>"}`,
		`{"lines":[],"tags":["b","c"],"total":12345678901234567890.10,"address":null,"number":null}`)
	if want := `{"number":"A<1>","total":12345678901234567890.10,"address":null,"tags":["a","b","c"],"lines":[]}`; string(merged.Record) != want || merged.Missing != nil {
		t.Errorf("got %s with the missing values %q, want %s", merged.Record, merged.Missing, want)
	}

	merged, _ = mergeTwo(t, [3]string{}, `{"number":null,"lines":[{"item":"tea","price":null}]}`, `{"number":null,"lines":[]}`)
	if want := []string{"number", "lines[0].price"}; !slices.Equal(merged.Missing, want) {
		t.Errorf("got the missing values %q, want %q", merged.Missing, want)
	}
}

func TestADisputeStandsUntilAnOptionIsChosen(t *testing.T) {
	texts := [3]string{strings.Repeat("Filler. ", 200) + "Subtotal 10. " + strings.Repeat("Filler. ", 200), "", "Grand total 12."}
	const first, second = `{"number":"7","total":10,"lines":[]}`, `{"number":"7","total":12,"lines":[]}`
	merged, parts := mergeTwo(t, texts, first, second)
	if len(merged.Disputes) != 1 || !strings.Contains(string(merged.Record), `"total":null`) {
		t.Fatalf("got %+v", merged)
	}
	question := Question(merged.Disputes, parts, func(string) string { return "" })
	if !strings.Contains(question, "Subtotal 10.") || !strings.Contains(question, "Grand total 12.") || len(question) > len(texts[0]) {
		t.Errorf("the question is:\n%s", question)
	}
	if chosen, _ := mergeTwo(t, texts, first, second, merged.Disputes[0].Options[1].Label); string(chosen.Record) != second || chosen.Disputes != nil {
		t.Errorf("got %+v", chosen)
	}
}
