package task

import (
	"encoding/json"
	"strings"
	"testing"

	"winnow/internal/content"
	"winnow/internal/llm"
	"winnow/internal/task/rules"
)

// verdict describes a checked reply: its record, or else the kinds of its problems.
func verdict(r ParsedReply) string {
	var words []string
	if r.Record != nil {
		words = append(words, string(r.Record))
	}
	if r.Decline != nil {
		words = append(words, "declined")
	}
	if r.FitsSimple {
		words = append(words, "fits simple")
	}
	for _, p := range r.Problems {
		words = append(words, strings.TrimSpace(string(p.Kind)+" "+p.Path))
	}
	for _, path := range r.Unchecked {
		words = append(words, "unchecked "+path)
	}
	return strings.Join(words, ", ")
}

func TestCheckReply(t *testing.T) {
	def := laptops()
	def.SimpleSchema = brandSchema
	v := mustCompile(t, def)
	declining := func(field string) Reply {
		return Reply{Text: `{"not_in_document":{"field":"` + field + `","reason":"none is given"}}`}
	}
	for name, tt := range map[string]struct {
		reply Reply
		want  string
	}{
		"a record":                        {Reply{Text: good}, good},
		"a record that needs a repair":    {Reply{Text: "```json\n" + good + "\n```"}, good},
		"a record in the wire format":     {Reply{Text: `{"record":` + good + `}`, Mode: llm.JSONSchema}, good},
		"a reply that was cut off":        {Reply{Text: good, CutOff: true}, "truncated"},
		"a missing field":                 {Reply{Text: brandOnly}, "schema weight_kg"},
		"a broken rule":                   {Reply{Text: weightless}, "rule weight_kg"},
		"an invented value":               {Reply{Text: invented}, "ungrounded brand"},
		"both at once":                    {Reply{Text: `{"brand":"Zenith","weight_kg":0}`}, "rule weight_kg, ungrounded brand"},
		"a decline":                       {declining("weight_kg"), "declined"},
		"a decline where null would do":   {declining("colour"), "declined, schema colour"},
		"a copy of the prompt's example":  {declining(placeholderField), "schema"},
		"a full answer to the simple one": {Reply{Text: good, Simple: true}, good},
		"a simple answer":                 {Reply{Text: brandOnly, Simple: true}, "fits simple, schema weight_kg"},
		"a bad simple answer":             {Reply{Text: `{"brand":[]}`, Simple: true}, "schema brand"},
	} {
		if got := verdict(v.CheckReply(Document{Text: listing}, tt.reply)); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestAValueMayBeInAnImage(t *testing.T) {
	doc := Document{Text: listing, Pictures: []content.Picture{{Image: llm.Image{Data: []byte{1}}}}}
	if got, want := verdict(mustCompile(t, laptops()).CheckReply(doc, Reply{Text: invented})), invented+", unchecked brand"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCheckRecordRepairsNothing(t *testing.T) {
	v := mustCompile(t, laptops())
	for record, want := range map[string]string{good: good, `{"brand":"Acme","weight_kg":"1.6"}`: "schema weight_kg", invented: "ungrounded brand"} {
		if got := verdict(v.CheckRecord(Document{Text: listing}, json.RawMessage(record))); got != want {
			t.Errorf("%s: got %q, want %q", record, got, want)
		}
	}
}

func TestCheckCorrection(t *testing.T) {
	v := mustCompile(t, laptops())
	for _, tt := range []struct{ record, accepted, refused string }{
		{good, good, ""},
		{invented, invented + ", ungrounded brand", ""},
		{weightless, "", "rule weight_kg"},
		{`{"brand":"Acme","weight_kg":"1.6"}`, "", "schema weight_kg"},
		{`{"not_in_document":{"field":"brand","reason":"none"}}`, "", "schema"},
	} {
		accepted, problems := v.CheckCorrection(Document{Text: listing}, tt.record)
		if got, refused := verdict(accepted), verdict(ParsedReply{Problems: problems}); got != tt.accepted || refused != tt.refused {
			t.Errorf("%s: accepted %q and refused %q, want %q and %q", tt.record, got, refused, tt.accepted, tt.refused)
		}
	}
}

func TestReviewReason(t *testing.T) {
	v := mustCompile(t, Definition{Schema: laptopSchema, Review: []Rule{{Check: "record.weight_kg > 1", Message: "Heavy."}, {Check: `record.brand != "Acme"`}}})
	for record, want := range map[string]string{
		weightless: "",
		good:       "Heavy.",
		invented:   "Heavy.\n" + `It needs review, since record.brand != "Acme"`,
		brandOnly:  "Heavy. (The rule could not be checked: weight_kg is absent.)",
	} {
		if got := v.ReviewReason(Document{}, json.RawMessage(record), rules.Signals{}); got != want {
			t.Errorf("%s: got %q, want %q", record, got, want)
		}
	}
}
