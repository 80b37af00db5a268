package task

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/accuracy/vote"
	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/parse"
	"winnow/internal/task/fields"
	"winnow/internal/task/schema"
	"winnow/internal/task/split"
)

// Growth takes a record to a new version of its task by asking for some fields alone. Its JSON form is stored.
type Growth struct {
	// Kept is the record without the fields that are asked for or removed, and Before is the record as it was.
	Kept   json.RawMessage `json:"kept"`
	Before json.RawMessage `json:"-"`
	// Asked may be empty. Restored fields have the values that they had before they were once removed.
	Asked    []schema.FieldPath `json:"asked,omitempty"`
	Removed  []schema.FieldPath `json:"removed,omitempty"`
	Restored []schema.FieldPath `json:"restored,omitempty"`
	// Reviewed has the conditions for review that the record has been through.
	Reviewed []string `json:"reviewed,omitempty"`
	Origin
}

// Origin says where the values of a record came from.
type Origin struct {
	Corrected bool           `json:"corrected,omitempty"`
	Model     string         `json:"model,omitempty"`
	Fallback  bool           `json:"fallback,omitempty"`
	Cached    bool           `json:"cached,omitempty"`
	Readings  []vote.Reading `json:"readings,omitempty"`
}

// FieldNames lists fields for a person to read.
func FieldNames(paths []schema.FieldPath) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path.String()
	}
	return strings.Join(names, ", ")
}

// selection is what a version needs to ask for some fields alone.
type selection struct {
	fields []schema.FieldPath
	prompt *Prompt
	// keyed is the shape in which the answers of a document's parts are merged.
	keyed *schema.Shape
}

// Growing returns the version under which a growth is read. It asks for the growth's fields alone, puts each
// reply into the kept record, and checks that whole. So its records are whole ones, like those of any version.
func (v *Version) Growing(g *Growth) (*Version, error) {
	if g == nil || v.selection != nil {
		return v, nil
	}
	key := fmt.Sprintf("%q", g.Asked)
	growing, ok := v.growing.Get(key)
	if ok {
		return growing, nil
	}
	growing = new(*v)
	growing.selection, growing.SimplePrompt, growing.Nearest = &selection{fields: g.Asked}, nil, 0
	if len(g.Asked) > 0 {
		if err := growing.compileSelection(); err != nil {
			return nil, fmt.Errorf("%s cannot be asked for alone: %w", FieldNames(g.Asked), err)
		}
	}
	v.growing.Add(key, growing)
	return growing, nil
}

func (v *Version) compileSelection() (err error) {
	s := v.selection
	if s.prompt, err = newPrompt(v.Schema().Select(s.fields, false)); err != nil {
		return err
	}
	var examples []RenderedExample
	isFlat := !v.Schema().IsArray() && !slices.ContainsFunc(s.fields, func(path schema.FieldPath) bool { return len(path) > 1 })
	if isFlat {
		examples = v.examplesOf(s.prompt.Schema.Shape().Names())
	}
	s.prompt.writeFieldPreambles(v.Definition, examples)
	if v.ForParts == nil {
		return nil
	}
	keyed, err := schema.Compile([]byte(v.Schema().Select(s.fields, true)), nil)
	if err != nil {
		return err
	}
	part := v.partDefinition()
	part.Schema, part.Examples, part.GroundAll = s.prompt.Schema.Partial(), nil, v.GroundAll && isFlat // no document has the items' numbers
	part.Grounded = slices.DeleteFunc(slices.Clone(v.Grounded), func(path string) bool { _, ok := s.prompt.Schema.Field(path); return !ok })
	s.keyed = keyed.Shape()
	v.ForParts, err = Load(part)
	return err
}

// checkAnswer is CheckReply for a version from [Version.Growing].
func (v *Version) checkAnswer(doc Document, reply Reply) ParsedReply {
	asked := v.selection
	if asked.prompt == nil {
		return ParsedReply{Problems: []parse.Problem{{Kind: parse.Schema, Message: "nothing was asked"}}}
	}
	answer := parse.Read(reply.Text, asked.prompt.Schema, v.readOptions(reply))
	if answer.Record == nil {
		answer.Candidate = nil // it is no whole record
		return v.judge(doc, answer)
	}
	record, problems := fields.Fill(doc.Growth.Kept, fields.Keyed(answer.Record, asked.fields), asked.fields)
	parsed := ParsedReply{Problems: append(problems, strangers(answer.Record, v.Schema().Shape(), "")...)}
	if parsed.Problems == nil {
		parsed = v.CheckRecord(doc, record)
	}
	parsed.Repairs = answer.Repairs
	return parsed
}

// strangers objects to the members of an answer that the schema does not name, since one may be an optional field under a wrong name.
func strangers(answer json.RawMessage, shape *schema.Shape, path string) (problems []parse.Problem) {
	for i, item := range jsonvalue.Items(answer) {
		problems = append(problems, strangers(item, shape.Item(i), fmt.Sprintf("%s[%d]", path, i))...)
	}
	for _, m := range jsonvalue.Members(answer) {
		if at := schema.JoinPath(path, m.Name); shape.Declares(m.Name) {
			problems = append(problems, strangers(m.Value, shape.Member(m.Name), at)...)
		} else if m.Name != schema.ItemKey && !shape.Member(m.Name).Allows(schema.Null|schema.String) {
			problems = append(problems, parse.Problem{Kind: parse.Schema, Path: at, Message: "expected only the fields of the schema"})
		}
	}
	return problems
}

// mergeAnswers is Merge for a version from [Version.Growing].
func (v *Version) mergeAnswers(doc Document, answers []json.RawMessage, choices []string) split.Merged {
	asked, keyed := v.selection, make([]json.RawMessage, len(answers))
	for i, answer := range answers {
		keyed[i] = fields.Keyed(answer, asked.fields)
	}
	merged := split.Merge(asked.keyed, doc.parts, keyed, choices)
	record, problems := fields.Fill(doc.Growth.Kept, merged.Record, asked.fields)
	for _, p := range problems {
		merged.Missing = append(merged.Missing, p.Path)
	}
	merged.Record = record
	return merged
}

// IsKept reports whether a place in a record is outside the fields that a version from [Version.Growing] asks for.
func (v *Version) IsKept(place string) bool {
	return v.selection != nil && !slices.ContainsFunc(v.selection.fields, v.Schema().FieldAt(place).IsWithin)
}

// KeptItems shows a model the items that it is asked about. It is empty unless the document's growth asks for a field in a list.
func (d Document) KeptItems() string {
	if d.Growth == nil {
		return ""
	}
	items := fields.Numbered(d.Growth.Kept, d.Growth.Asked, d.mayHave)
	if items == nil {
		return ""
	}
	which := "each of them"
	if d.wholeText != "" {
		which = "each of them that is in this part"
	}
	return fmt.Sprintf("These items were read from it before:\n%s\nAnswer once for %s, with its %s, and for no other.", items, which, schema.ItemKey)
}

// mayHave is false if the document is a part, and an item's longest text is written only in other parts.
func (d Document) mayHave(item json.RawMessage) bool {
	var longest string
	for _, value := range jsonvalue.Values(item) {
		if text := jsonvalue.Text(value.JSON); jsonvalue.KindOf(value.JSON) == jsonvalue.String && len(text) > len(longest) {
			longest = text
		}
	}
	return strings.Contains(d.Text, longest) || !strings.Contains(d.wholeText, longest)
}

// AnswerTokens estimates the length of a reply that gives the growth's fields.
func (g *Growth) AnswerTokens() int {
	const envelope, perValue = 4, 5
	tokens := envelope
	for _, field := range g.Asked {
		values := fields.Values(g.Before, field)
		for _, value := range values {
			tokens += llm.EstimateTokens(field[len(field)-1]+string(value)) + perValue*min(2, len(values))
		}
	}
	return tokens
}
