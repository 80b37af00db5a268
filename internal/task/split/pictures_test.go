package split

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"winnow/internal/content"
	"winnow/internal/llm"
)

func drawn(name string, at, length, bytes int) content.Picture {
	return content.Picture{Image: llm.Image{Data: make([]byte, bytes)}, Name: name, At: at, Length: length}
}

func TestScansAreDividedByTheirCountAndSize(t *testing.T) {
	for name, c := range map[string]struct {
		pages, bytes, size int
		hasText            bool
		want               string
	}{
		"form feeds alone":        {7, 1, 5000, true, "[3 3 1]"},
		"no text":                 {7, 1, 5000, false, "[3 3 1]"},
		"parts smaller than one":  {3, 1, 100, true, "[1 1 1]"},
		"room for all":            {3, 1, 5000, true, "[3]"},
		"more than a request has": {120, 1, 1e6, true, "[50 50 20]"},
		"large ones":              {5, 8 << 20, 1e6, false, "[2 2 1]"},
	} {
		var text string
		pictures := make([]content.Picture, c.pages)
		for i := range pictures {
			if c.hasText {
				text = strings.Repeat("\f", i)
			}
			pictures[i] = drawn("page", len(text), 0, c.bytes)
		}
		var counts []int
		for _, part := range Divide(text, pictures, c.size, c.size/10) {
			counts = append(counts, len(part.Pictures))
		}
		if got := fmt.Sprint(counts); got != c.want {
			t.Errorf("%s: the parts have %s images, want %s", name, got, c.want)
		}
	}
}

func TestAPictureThatIsNotDrawnChangesNoCut(t *testing.T) {
	text := numbered("Line # of the order.", 100)
	with := Divide(text, []content.Picture{{Name: "page 1", Length: len(text), Optional: true}}, 150, 30)
	if got, want := fmt.Sprint(with), fmt.Sprint(Divide(text, nil, 150, 30)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEachImageIsInOnePartWithAllOfItsText(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 3))
	for range 100 {
		var text string
		var pictures []content.Picture
		own := map[string]string{}
		for n := range 1 + random.IntN(12) {
			name := "<" + nameOf(n) + ">"
			page := numbered("Line # of "+name, random.IntN(3)*random.IntN(150))
			switch random.IntN(3) {
			case 0:
				own[name], pictures = page, append(pictures, drawn(name, len(text), len(page), 1))
			case 1:
				own[name] = "| Lamp | [Picture " + name + "] | 12.50 |"
				pictures = append(pictures, drawn(name, len(text+page)+strings.Index(own[name], "]"), 0, 1))
				page += own[name] + "\n" + page
			}
			text += page + "\f"
		}
		size := 300 + random.IntN(6000)
		var joined string
		var sent []string
		for _, part := range Divide(text, pictures, size, random.IntN(size/3)) {
			if !strings.HasSuffix(joined, part.Text[:part.Shared]) {
				t.Fatalf("the first %d bytes of %q are not what it shares", part.Shared, part.Text)
			}
			joined += part.Text[part.Shared:]
			if tokens := llm.EstimateTokens(part.Text) + len(part.Pictures)*llm.TypicalImageTokens; tokens > size+2 && len(part.Pictures) != 1 {
				t.Fatalf("a part of %d tokens with %d images, where %d fit", tokens, len(part.Pictures), size)
			}
			if part.Pictures == nil && len(pictures) > 0 && strings.TrimSpace(part.Text) == "" {
				t.Fatalf("a part has nothing to read: %q", part.Text)
			}
			for _, p := range part.Pictures {
				if sent = append(sent, p.Name); !strings.Contains(part.Text[part.Shared:], own[p.Name]) || p.At > len(part.Text) {
					t.Fatalf("the part with %s lacks its text", p.Name)
				}
			}
			for name, s := range own {
				if last := s[strings.LastIndex(strings.TrimSpace(s), "\n")+1:]; s != "" && strings.Contains(part.Text[:part.Shared], last) {
					t.Fatalf("the text of %s is in an overlap", name)
				}
			}
		}
		if joined != text || !slices.EqualFunc(sent, pictures, func(name string, p content.Picture) bool { return name == p.Name }) {
			t.Fatalf("the parts do not make up the document: they have the images %q", sent)
		}
	}
}
