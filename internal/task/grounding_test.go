package task

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"winnow/internal/content"
	"winnow/internal/llm"
)

func groundAll(d *Definition) { d.Grounded, d.GroundAll = nil, true }

func TestEvidenceCases(t *testing.T) {
	lines, err := os.ReadFile("testdata/evidence.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(lines) {
		var c struct {
			ID, Document, Reply, Expect string
			Schema, Value               json.RawMessage
			Grounded                    []string
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		var want bytes.Buffer
		if err := json.Compact(&want, c.Value); err != nil {
			t.Fatal(err)
		}
		for _, def := range []Definition{{Grounded: c.Grounded}, {GroundAll: true}} {
			def.Schema = string(c.Schema)
			got := mustCompile(t, def).CheckReply(Document{Text: c.Document}, Reply{Text: c.Reply})
			isAccepted, isRefused := string(got.Record) == want.String(), got.failsOn(Ungrounded)
			if !map[string]bool{"accept": isAccepted, "reask": isRefused, "either": isAccepted || isRefused}[c.Expect] {
				t.Errorf("%s: got %q, want %s", c.ID, verdict(got), c.Expect)
			}
		}
	}
}

func TestGroundAllCoversWhatADocumentCanHave(t *testing.T) {
	const fields = `"name":{"type":"string"},"note":{"type":"string"},"used":{"type":"boolean"},"size":{"enum":["S","M"]},"stars":{"enum":[1,2]},
		"kind":{"const":"laptop"},"day":{"type":"string","format":"date"},"lasts":{"type":"string","format":"duration"},
		"colours":{"type":"array","items":{"anyOf":[{"enum":["other"]},{"type":"string"}]}},"maker":{"$ref":"#/$defs/maker"},
		"ports":{"type":"object","additionalProperties":{"type":"integer"}}`
	const maker = `"$defs":{"maker":{"type":"object","properties":{"city":{"type":["string","null"]},"tier":{"enum":["a","b"]}}}}`
	const record = `{"name":"Acme","note":" ","used":true,"size":"M","stars":2,"kind":"laptop","day":"2024-03-05","lasts":"P1Y",
		"colours":["other","red"],"maker":{"city":"Oslo","tier":"a"},"ports":{"usb":3}}`
	const covered = "colours[1] day maker.city name ports.usb"
	for _, c := range []struct{ schema, record, want string }{
		{`{"type":"object","properties":{` + fields + `},` + maker + `}`, record, covered},
		{`{"type":"array","items":{"type":"object","properties":{` + fields + `}},` + maker + `}`, "[" + record + "]", "[0]." + strings.ReplaceAll(covered, " ", " [0].")},
	} {
		whole := mustCompile(t, Definition{Schema: c.schema, GroundAll: true, Split: Split{PartTokens: 100}})
		for _, v := range []*Version{whole, whole.ForParts} {
			var refused, found []string
			for _, p := range v.CheckReply(Document{Text: "nothing"}, Reply{Text: c.record}).Problems {
				refused = append(refused, p.Path)
			}
			for _, span := range v.CheckReply(Document{Text: "A red Acme from Oslo, with three ports. 5 March 2024"}, Reply{Text: c.record}).Evidence {
				found = append(found, span.Path)
			}
			if strings.Join(refused, " ") != c.want || strings.Join(found, " ") != c.want {
				t.Errorf("refused %q and found %q, want %q", refused, found, c.want)
			}
		}
	}
}

func TestMisplacedValues(t *testing.T) {
	v := mustCompile(t, Definition{Schema: `{"type":"object","properties":{"lines":{"type":"array"}}}`, GroundAll: true})
	const text = "9 Mill Lane\n\n| Item | Qty |\n| Bolt | 2 |\n| Nut | 5 |\n| Washer | 7 |"
	const swapped = `{"lines":[{"item":"Bolt","qty":5},{"item":"Nut","qty":2},{"item":"Washer","qty":7}]}`
	const stray = `{"lines":[{"item":"Bolt","qty":2},{"item":"Nut","qty":9},{"item":"Washer","qty":7}]}`
	pictures := []content.Picture{{Image: llm.Image{Data: []byte{1}}}}
	for _, c := range []struct {
		record           string
		pictures         []content.Picture
		verdict, message string
	}{
		{swapped, nil, "ungrounded lines[0].qty, ungrounded lines[1].qty", `gives with "Bolt", found "5", which it gives for lines[1].qty: the two seem to be swapped`},
		{swapped, pictures, "ungrounded lines[0].qty, ungrounded lines[1].qty", "swapped"},
		{stray, nil, "ungrounded lines[1].qty", `gives with "Nut", found "9", which it has only elsewhere`},
		{stray, pictures, stray + ", unchecked lines[1].qty", ""},
	} {
		got := v.CheckReply(Document{Text: text, Pictures: c.pictures}, Reply{Text: c.record})
		if verdict(got) != c.verdict || !strings.Contains(got.Summary(), c.message) {
			t.Errorf("got %q (%s), want %q (%s)", verdict(got), got.Summary(), c.verdict, c.message)
		}
	}
}

func TestWhatAnImageExcuses(t *testing.T) {
	v := mustCompile(t, Definition{Schema: `{"type":"object"}`, GroundAll: true})
	const text = "|Item|Qty|Sum|\n|Part P0010|12|3.17|\n|Part P0020|5|-58.20|\n|Part P0030|7|9.51|\f\fTotal 45.52"
	const lines = `{"lines":[{"item":"Part P0010","qty":12,"sum":3.17},{"item":"Part P0020","qty":5,"sum":-58.2},{"item":"Part P0030","qty":7,"sum":9.51}`
	image := llm.Image{Data: []byte{1}}
	page, scan := content.Picture{Image: image, Name: "page 1"}, content.Picture{Image: image, Name: "page 2", Unread: "page 2 is a scan"}
	const wholeItem = "lines[3].item lines[3].qty lines[3].sum"
	for name, c := range map[string]struct {
		picture                    content.Picture
		record, refused, unchecked string
	}{
		"an item of a scan":             {scan, lines + `,{"item":"Bolt","qty":12,"sum":30}]}`, "", wholeItem},
		"with another row's numbers":    {scan, lines + `,{"item":"Bolt","qty":12,"sum":3.17}]}`, "", wholeItem},
		"with the total's number":       {scan, lines + `,{"item":"Bolt","qty":12,"sum":45.52}]}`, "", wholeItem},
		"with another row's other sign": {scan, lines + `,{"item":"Bolt","qty":5,"sum":58.2}]}`, "", wholeItem},
		"with another row's name":       {scan, lines + `,{"item":"Part P0030","qty":12,"sum":30}]}`, "", wholeItem},
		"a name in a picture":           {scan, strings.Replace(lines, "Part P0020", "Bolt", 1) + `]}`, "", "lines[1].item"},
		"a sign dropped in the text":    {scan, strings.Replace(lines, "-58.2", "58.2", 1) + `]}`, "lines[1].sum", ""},
		"a sign added in the text":      {scan, strings.Replace(lines, "3.17", "-3.17", 1) + `]}`, "lines[0].sum", ""},
		"a total in a scan":             {scan, lines + `],"total":30}`, "", "total"},
		"a page that is all text":       {page, lines + `],"total":9999}`, "total", ""},
		"digits of an item's code":      {page, lines + `],"total":30}`, "total", ""},
		"an earlier release's picture":  {content.Picture{Image: image}, lines + `],"total":9999}`, "", "total"},
	} {
		got := v.CheckReply(Document{Text: text, Pictures: []content.Picture{c.picture}}, Reply{Text: c.record})
		var refused []string
		for _, p := range got.Problems {
			refused = append(refused, p.Path)
		}
		if strings.Join(refused, " ") != c.refused || strings.Join(got.Unchecked, " ") != c.unchecked {
			t.Errorf("%s: refused %q and left %q unchecked, want %q and %q", name, refused, got.Unchecked, c.refused, c.unchecked)
		}
		for _, span := range got.Evidence {
			if strings.HasPrefix(span.Path, "lines[3]") {
				t.Errorf("%s: %s has evidence", name, span.Path)
			}
		}
	}
}

func TestAMisreadNumberIsQuoted(t *testing.T) {
	v := mustCompile(t, Definition{Schema: `{"type":"object"}`, GroundAll: true})
	for _, c := range []struct{ text, record, want string }{
		{"Café −58.20", `{"n":58.2}`, `found "58.2", where the document has "−58.20"`},
		{"Fee 58.20", `{"n":-58.2}`, `has "58.20"`},
		{"| Loss | (4,310) |", `{"n":4310}`, `has "(4,310)"`},
		{"Sales of $4.2 Million", `{"n":4.2}`, `has "4.2 Million"`},
		{"12.500 EUR, 35,90 EUR", `{"n":12.5}`, `has "12.500"`},
		{"12.500 EUR, 35,90 EUR", `{"n":3590}`, `has "35,90"`},
		{"Fee 30.00", `{"n":3}`, "which is not there"},
		{"Tea  -5.0\nPie  5.00\nNut  -5.000\nJam  2.00", `{"l":[{"a":"Tea","n":-5},{"a":"Pie","n":5},{"a":"Jam","n":2},{"a":"Nut","n":5}]}`, `has "-5.000"`},
	} {
		if got := v.CheckReply(Document{Text: c.text}, Reply{Text: c.record}).Summary(); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s in %q: got %q, want %q", c.record, c.text, got, c.want)
		}
	}
}
