package split

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"winnow/internal/content"
	"winnow/internal/task/schema"
)

// twoParts is the text before, in and after an overlap, and the lists that the two parts give.
type twoParts struct {
	before, shared, after string
	header                string
	hasImages             bool
	first, second         string
}

func (c twoParts) merge(chosen ...string) (Merged, []Part) {
	parts := []Part{{Text: c.before + c.shared}, {Text: c.shared + c.after, Shared: len(c.shared), Header: c.header}}
	if c.hasImages {
		parts[0].Pictures, parts[1].Pictures = make([]content.Picture, 1), make([]content.Picture, 1)
	}
	return Merge(nil, parts, []json.RawMessage{[]byte(c.first), []byte(c.second)}, chosen), parts
}

func TestItemsAreTiedToTheirPlaces(t *testing.T) {
	for name, c := range map[string]struct {
		twoParts
		want string
	}{
		"punctuation, order and abbreviations": {twoParts{
			before: "Bolt size 10\n", shared: "Bolt size 11\nBolt size 12\nLarge washer\n", after: "Bolt size 13\n",
			first:  `["Bolt, size 10","Bolt, size 11","Bolt size 12","Lg. washer"]`,
			second: `["Bolt size 11","size 12 bolt","Large washer","Bolt size 13"]`,
		}, `["Bolt, size 10","Bolt size 11","Bolt size 12","Large washer","Bolt size 13"]`},
		"each part skips a row": {twoParts{
			before: "Bolt size 10\n", shared: "Bolt size 11\nBolt size 12\nBolt size 13\n", after: "Bolt size 14\n",
			first: `["Bolt size 10","Bolt size 12","Bolt size 13"]`, second: `["Bolt size 11","Bolt size 12","Bolt size 14"]`,
		}, `["Bolt size 10","Bolt size 11","Bolt size 12","Bolt size 13","Bolt size 14"]`},
		"a repeat whose values are in other rows of the overlap": {twoParts{
			before: "tea 3\n", shared: "tea 5\ncake 3\n", after: "tea 3\n",
			first: `[["tea",3],["tea",5],["cake",3]]`, second: `[["tea",5],["cake",3],["tea",3]]`,
		}, `[["tea",3],["tea",5],["cake",3],["tea",3]]`},
		"lists that the model has sorted": {twoParts{
			before: "pear\nfig\n", shared: "plum\nfig\napple\n", after: "fig\ndate\n",
			first: `["apple","fig","fig","pear","plum"]`, second: `["apple","date","fig","fig","plum"]`,
		}, `["apple","fig","date","fig","pear","fig","plum"]`},
		"one name twice, in a list that the model has turned round": {twoParts{
			shared: "hex nut\n3\n", after: "note\nhex nut\n5\n",
			first: `[{"n":"hex nut","p":3}]`, second: `[{"n":"hex nut","p":5},{"n":"hex nut","p":3}]`,
		}, `[{"n":"hex nut","p":5},{"n":"hex nut","p":3}]`},
		"a translation in which the parts agree": {twoParts{
			before: "一\n二\n三\n", shared: "四\n五\n", after: "六\n七\n",
			first: `["one","two","three","four","five"]`, second: `["four","five","six","one"]`,
		}, `["one","two","three","four","five","six","one"]`},
		"several items in a row": {twoParts{
			before: "| | 2023 | 2024 |\n| York | 5 | 6 |\n", shared: "| Bath | 7 | 7 |\n", after: "| Ely | 7 | 9 |\n", header: "| | 2023 | 2024 |\n",
			first:  `["York 2023 5","York 2024 6","Bath 2023 7","Bath 2024 7"]`,
			second: `["Bath 2023 7","Bath 2024 7","Ely 2023 7","Ely 2024 9"]`,
		}, `["York 2023 5","York 2024 6","Bath 2023 7","Bath 2024 7","Ely 2023 7","Ely 2024 9"]`},
		"the end of a record of several lines": {twoParts{
			before: "Name: tea\n", shared: "Price: 3\nName: cake\n", after: "Price: 4\n",
			first: `[{"n":"tea","p":3},{"n":"cake","p":null}]`, second: `[{"n":null,"p":3},{"n":"cake","p":4}]`,
		}, `[{"n":"tea","p":3},{"n":"cake","p":4}]`},
		"a nested list that runs over the boundary": {twoParts{
			before: "Order A1\nrye 1\nOrder B2\noats 2\n", shared: "large figs 3\n", after: "nuts 4\nOrder C3\nrye 5\n",
			first:  `[{"id":"A1","l":["rye 1"]},{"id":"B2","l":["oats 2","large figs 3"]}]`,
			second: `[{"id":null,"l":["figs, large 3","nuts 4"]},{"id":"C3","l":["rye 5"]}]`,
		}, `[{"id":"A1","l":["rye 1"]},{"id":"B2","l":["oats 2","large figs 3","nuts 4"]},{"id":"C3","l":["rye 5"]}]`},
		"a header that is listed": {twoParts{
			before: "| Item | Price |\n", shared: "| tea | 3 |\n", after: "| cake | 4 |\n", header: "| Item | Price |\n",
			first: `["tea"]`, second: `["Item","tea","cake"]`,
		}, `["tea","cake"]`},
		"a first row that was taken for a header, and comes again": {twoParts{
			before: "| Ann | York |\n", shared: "| Bob | Ely |\n", after: "| Ann | York |\n", header: "| Ann | York |\n",
			first: `["Ann","Bob"]`, second: `["Ann","Bob","Ann"]`,
		}, `["Ann","Bob","Ann"]`},
		"equal items on two scans": {twoParts{
			before: "\f", after: "\f", hasImages: true, first: `["cake","tea"]`, second: `["tea","cake"]`,
		}, `["cake","tea","tea","cake"]`},
		"scans on both sides of a text": {twoParts{
			before: "\f", shared: "Terms of sale\n\f", after: "\f", hasImages: true, first: `["cake","tea"]`, second: `["tea","jam"]`,
		}, `["cake","tea","tea","jam"]`},
	} {
		if merged, _ := c.merge(); string(merged.Record) != c.want || merged.Disputes != nil || merged.Undecided != nil {
			t.Errorf("%s: got %s with %d disputes and %q undecided\nwant %s", name, merged.Record, len(merged.Disputes), merged.Undecided, c.want)
		}
	}
}

func TestWhatTheTextDoesNotDecideGoesToTheTieBreak(t *testing.T) {
	for name, c := range map[string]struct {
		twoParts
		// want has the record for each option.
		want []string
	}{
		"a value that is read differently": {twoParts{
			shared: "tea 3 30\n", first: `[{"n":"tea","p":3}]`, second: `[{"n":"tea","p":0.3}]`,
		}, []string{`[{"n":"tea","p":3}]`, `[{"n":"tea","p":0.3}]`}},
		"a translation": {twoParts{
			before: "Tee\n", shared: "Kuchen\n", after: "Brot\n", first: `["Tee","Kuchen"]`, second: `["cake","Brot"]`,
		}, []string{`["Tee","Kuchen","Brot"]`, `["Tee","cake","Brot"]`, `["Tee","Kuchen","cake","Brot"]`}},
		"one of two repeats": {twoParts{
			before: "tea\n", shared: "tea\n", after: "jam\n", first: `["tea"]`, second: `["tea","jam"]`,
		}, []string{`["tea","jam"]`, `["tea","tea","jam"]`}},
		"two names in one sentence": {twoParts{
			shared: "Ann met Bob.", first: `["Ann"]`, second: `["Bob"]`,
		}, []string{`["Ann"]`, `["Bob"]`, `["Ann","Bob"]`}},
		"halves on two scans": {twoParts{
			before: "\f", hasImages: true, first: `[{"n":"tea","p":null}]`, second: `[{"n":null,"p":3}]`,
		}, []string{`[{"n":"tea","p":3}]`, `[{"n":"tea","p":3}]`, `[{"n":"tea","p":null},{"n":null,"p":3}]`}},
		"a misspelled first row": {twoParts{
			before: "| Ann | York |\n", shared: "| Bob | Ely |\n", header: "| Ann | York |\n", first: `["Ann York","Bob Ely"]`, second: `["Anne York","Bob Ely"]`,
		}, []string{`["Ann York","Bob Ely"]`, `["Ann York","Anne York","Bob Ely"]`}},
	} {
		merged, parts := c.merge()
		if len(merged.Disputes) != 1 {
			t.Errorf("%s: got %s with %d disputes", name, merged.Record, len(merged.Disputes))
			continue
		}
		question := Question(merged.Disputes, parts, func(string) string { return "" })
		var got []string
		for _, option := range merged.Disputes[0].Options {
			chosen, _ := c.merge(option.Label)
			if got = append(got, string(chosen.Record)); chosen.Disputes != nil || chosen.Undecided != nil {
				t.Errorf("%s: the choice of %s leaves %+v", name, option.Label, chosen)
			}
			if !strings.Contains(question, "Option "+option.Label) || !strings.Contains(question, strings.TrimSpace(c.shared)) {
				t.Errorf("%s: the question is:\n%s", name, question)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestALongListThatTheTextDoesNotSpellCostsOneQuestion(t *testing.T) {
	c := twoParts{
		before: "一\n二\n三\n", shared: "四\n五\n", after: "六\n七\n",
		first: `["one","two","three","four","five"]`, second: `["vier","five","six","seven"]`,
	}
	merged, parts := c.merge()
	if len(merged.Disputes) != 1 {
		t.Fatalf("got %s with %d disputes", merged.Record, len(merged.Disputes))
	}
	if question := Question(merged.Disputes, parts, func(string) string { return "" }); !strings.Contains(question, "\"four\"\n\"five\"") {
		t.Errorf("the question is:\n%s", question)
	}
	var got []string
	for _, option := range merged.Disputes[0].Options {
		chosen, _ := c.merge(option.Label)
		if chosen.Disputes != nil || chosen.Undecided != nil {
			chosen.Record = nil
		}
		got = append(got, strings.NewReplacer(`"one","two","three",`, "", `"`, "").Replace(string(chosen.Record)))
	}
	want := []string{"[four,five,vier,five,six,seven]", "[four,five,five,six,seven]", "[four,five,six,seven]", "[four,five,vier,six,seven]", ""}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAChoiceAtOneBoundaryLeavesTheLabelsOfTheNext(t *testing.T) {
	parts := []Part{{Text: "一二三四\n五\n"}, {Text: "五\nTee 3\n", Shared: len("五\n")}, {Text: "Tee 3\n", Shared: len("Tee 3\n")}}
	records := []json.RawMessage{[]byte(`["a","b","c","d","five"]`), []byte(`["cinq",{"n":"Tee","p":3}]`), []byte(`[{"n":"Tee","p":30}]`)}
	asked := Merge(nil, parts, records, nil).Disputes
	if len(asked) != 2 {
		t.Fatalf("got %d disputes", len(asked))
	}
	got := Merge(nil, parts, records, []string{asked[0].Options[1].Label, asked[1].Options[0].Label})
	if want := `["a","b","c","d","five",{"n":"Tee","p":3}]`; string(got.Record) != want || got.Disputes != nil {
		t.Errorf("got %s with %d disputes, want %s", got.Record, len(got.Disputes), want)
	}
}

func TestListsOfAnEnumsValuesAreJoinedAsSets(t *testing.T) {
	topics, err := schema.Compile([]byte(`{"type":"array","items":{"enum":["law","tax","pay","art","war","sea"]}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	parts := []Part{{Text: "Eins\nZwei\n"}, {Text: "Zwei\nDrei\n", Shared: len("Zwei\n")}}
	got := Merge(topics.Shape(), parts, []json.RawMessage{[]byte(`["law","tax","pay","art","war"]`), []byte(`["sea","tax"]`)}, nil)
	if want := `["law","tax","pay","art","war","sea"]`; string(got.Record) != want || got.Disputes != nil {
		t.Errorf("got %s with %d disputes, want %s", got.Record, len(got.Disputes), want)
	}
}

func TestChoicesThatContradictEachOtherDecideNothing(t *testing.T) {
	c := twoParts{shared: "Kuchen\n", first: `["Kuchen"]`, second: `["cake","bread"]`}
	merged, _ := c.merge()
	if chosen, _ := c.merge(merged.Disputes[0].Options[0].Label, merged.Disputes[1].Options[0].Label); chosen.Undecided == nil {
		t.Errorf("got %s", chosen.Record)
	}
}
