package task

import (
	"slices"
	"strings"
	"testing"

	"winnow/internal/llm"
)

// orderSchema requires nothing, so that a patch by itself is a valid record too.
const orderSchema = `{"type":"object","properties":{"id":{"type":"string"},"note":{"type":"string"},"total":{"type":"number"},` +
	`"lines":{"type":"array","items":{"$ref":"#/$defs/line"}}},"additionalProperties":false,"$defs":{"line":{"type":"integer"}}}`

func TestCheckPatch(t *testing.T) {
	const badTotal = `{"id":"A","total":"much","note":"n"}`
	v := mustCompile(t, Definition{Schema: orderSchema, Rules: []Rule{{Check: `!has(record.total) || record.id == "A" && record.total < 100`}}})
	for name, tt := range map[string]struct {
		earlier string
		reply   Reply
		want    string
	}{
		"a value":                   {badTotal, Reply{Text: `{"total":5}`}, `{"id":"A","total":5,"note":"n"}`},
		"in the wire format":        {badTotal, Reply{Text: `{"record":{"total":5}}`, Mode: llm.Tool}, `{"id":"A","total":5,"note":"n"}`},
		"another field is ignored":  {badTotal, Reply{Text: `{"total":5,"note":"other"}`}, `{"id":"A","total":5,"note":"n"}`},
		"a whole valid record":      {badTotal, Reply{Text: `{"id":"A","note":"other","total":5}`}, `{"id":"A","note":"other","total":5}`},
		"a whole invalid record":    {badTotal, Reply{Text: `{"id":[],"note":"other","total":5}`}, `{"id":"A","total":5,"note":"n"}`},
		"no value":                  {badTotal, Reply{Text: `{"record":{"total":null}}`, Mode: llm.JSONSchema}, `{"id":"A","note":"n"}`},
		"a wrong name":              {badTotal, Reply{Text: `{"sum":5}`}, "schema"},
		"a wrong name beside":       {`{"id":"A","total":"much","note":[]}`, Reply{Text: `{"sum":5,"note":"n"}`}, "schema total"},
		"the rules see all":         {badTotal, Reply{Text: `{"total":500}`}, "rule"},
		"two answers":               {badTotal, Reply{Text: `{"total":5} {"total":6}`}, "syntax"},
		"cut off":                   {badTotal, Reply{Text: `{"total":5}`, CutOff: true}, "truncated"},
		"a list is replaced, whole": {`{"id":"A","lines":[1,"x",3]}`, Reply{Text: `{"lines":[1,3]}`}, `{"id":"A","lines":[1,3]}`},
	} {
		earlier := v.CheckReply(Document{}, Reply{Text: tt.earlier})
		if got, ok := v.CheckPatch(Document{}, earlier, v.FailingFields(earlier), tt.reply); !ok || verdict(got) != tt.want {
			t.Errorf("%s: got %q, want %q", name, verdict(got), tt.want)
		}
	}
	if _, ok := v.CheckPatch(Document{}, ParsedReply{}, []string{"total"}, Reply{Text: `{"total":5}`}); ok {
		t.Error("a patch with nothing to go into was read")
	}
}

func TestAPatchedRecordHasTheRepairsOfBothReplies(t *testing.T) {
	v := mustCompile(t, Definition{Schema: orderSchema})
	earlier := v.CheckReply(Document{}, Reply{Text: `{"id":"A","total":"much",}`})
	got, _ := v.CheckPatch(Document{}, earlier, []string{"total"}, Reply{Text: "```\n{\"total\":5}\n```"})
	if !slices.Equal(got.Repairs, []string{"fence", "extra_comma"}) {
		t.Errorf("got %v", got.Repairs)
	}
}

func TestNoPatchWhereFieldsDependOnEachOther(t *testing.T) {
	for name, change := range map[string][2]string{
		"a condition":          {`"additionalProperties"`, `"dependentRequired":{"id":["total"]},"additionalProperties"`},
		"a reference to one":   {`{"type":"number"}`, `{"$ref":"#/properties/lines"}`},
		"a recursive schema":   {`{"type":"integer"}`, `{"$ref":"#"}`},
		"alternative records":  {`"additionalProperties"`, `"oneOf":[{"required":["id"]},{"required":["note"]}],"additionalProperties"`},
		"fields without names": {`"total":{"type":"number"},`, ``},
	} {
		v := mustCompile(t, Definition{Schema: strings.Replace(orderSchema, change[0], change[1], 1)})
		reply := v.CheckReply(Document{}, Reply{Text: `{"id":"A","total":"much"}`})
		if got := v.FailingFields(reply); got != nil || reply.Candidate == nil {
			t.Errorf("%s: got %v for %s", name, got, verdict(reply))
		}
	}
}
