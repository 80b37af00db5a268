package task

import (
	"strings"
	"testing"

	"winnow/internal/content"
	"winnow/internal/llm"
)

func TestDivide(t *testing.T) {
	splitAt := func(tokens int) *Version {
		return mustCompile(t, Definition{Schema: laptopSchema, Split: Split{PartTokens: tokens}})
	}
	long := Document{Text: strings.Repeat(listing+strings.Repeat(" and so on", 25)+"\n\n", 3)}
	scan := content.Picture{Image: llm.Image{Data: []byte{1}}, Name: "page"}
	divided := splitAt(100).Divide(long)
	for name, tt := range map[string]struct {
		doc  Document
		want bool
	}{
		"a long document":                {divided, true},
		"a short one":                    {splitAt(100).Divide(Document{Text: listing}), false},
		"one with a nameless image":      {splitAt(100).Divide(Document{Text: long.Text, Pictures: []content.Picture{{Image: llm.Image{Data: []byte{1}}}}}), false},
		"one of scans alone":             {splitAt(2000).Divide(Document{Pictures: []content.Picture{scan, scan}}), true},
		"again, with larger parts":       {splitAt(1000).Divide(divided), false},
		"again, by a task with no split": {splitAt(0).Divide(divided), false},
	} {
		if tt.doc.IsSplit() != tt.want || tt.doc.HasPart(1) != tt.want {
			t.Errorf("%s: IsSplit = %t, HasPart(1) = %t", name, tt.doc.IsSplit(), tt.doc.HasPart(1))
		}
	}

	var joined string
	for n := 1; divided.HasPart(n); n++ {
		joined += divided.Part(n).Text
	}
	if joined != long.Text {
		t.Errorf("the parts make up %q", joined)
	}
}

func TestAPartsValuesMayComeFromItsTablesHeader(t *testing.T) {
	v := mustCompile(t, Definition{
		Schema:   `{"type":"object","properties":{"currency":{"type":"string"}}}`,
		Grounded: []string{"currency"},
		Split:    Split{PartTokens: 100},
	})
	part := v.Divide(Document{Text: "| Item | Price in NOK |\n" + strings.Repeat("| Bolt | 12 |\n", 40)}).Part(2)
	if reply := v.ForParts.CheckReply(part, Reply{Text: `{"currency":"NOK"}`}); reply.Record == nil {
		t.Error(reply.Summary())
	}
}
