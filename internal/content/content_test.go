package content

import (
	"slices"
	"testing"

	"winnow/internal/llm"
)

func TestWordsSurviveStoring(t *testing.T) {
	words := Words{{0, 4, Box{0.1, 0.2, 0.3, 0.4}}, {900, 70_000, Box{0, 0.9999, 1, 1}}}
	if got := DecodeWords(words.Encode()); !slices.Equal(got, words) {
		t.Errorf("got %v", got)
	}
	if got := words.Within(4, 901); !slices.Equal(got, words[1:]) {
		t.Errorf("got %v", got)
	}
}

func TestCompare(t *testing.T) {
	text := func(text string) Content { return Content{Text: text} }
	picture := func(name string, data byte) Content {
		return Content{Pictures: []Picture{{Name: name, Image: llm.Image{Data: []byte{data}}}}}
	}
	for name, c := range map[string]struct {
		stored, now Content
		want        Likeness
	}{
		"cells":           {text("Nut 4\nBolt 5"), text("|Nut|4|\n|Bolt|5|"), Same},
		"order":           {text("Net Tax 10 2"), text("Net 10\nTax 2"), Reordered},
		"a superscript":   {text("4 x 106"), text("4 x 10^6"), Similar},
		"hidden text":     {text("rate 60 85"), text("rate 85"), Similar},
		"list numbers":    {text("- pay 30"), text("7.1 pay 30"), Similar},
		"a scan redrawn":  {picture("", 1), picture("page 1", 2), Similar},
		"the same image":  {picture("", 1), picture(ImageName, 1), Same},
		"another image":   {picture("", 1), picture(ImageName, 2), Different},
		"another invoice": {text("Alice owes 1500"), text("Bob owes 500"), Different},
		"another page":    {text("a"), text("a\fb"), Different},
	} {
		if got := Compare(c.stored, c.now); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
