package task

import (
	"encoding/json"
	"fmt"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/task/fields"
	"winnow/internal/task/schema"
	"winnow/internal/task/split"
)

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
		parsed = v.CheckRecord(doc, fields.InOrder(record, v.Schema().Shape(), asked.fields))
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
	var twice []string
	asked, keyed := v.selection, make([]json.RawMessage, len(answers))
	for i, answer := range answers {
		keyed[i] = fields.Keyed(answer, asked.fields)
		twice = append(twice, fields.Repeated(keyed[i], jsonvalue.Place{})...)
	}
	merged := split.Merge(asked.keyed, doc.parts, keyed, choices)
	record, problems := fields.Fill(doc.Growth.Kept, merged.Record, asked.fields)
	for _, p := range problems {
		merged.Missing = append(merged.Missing, p.Path)
	}
	merged.Record, merged.Undecided = fields.InOrder(record, v.Schema().Shape(), asked.fields), append(merged.Undecided, twice...)
	return merged
}

// IsKept reports whether a place in a record is outside the fields that a version from [Version.Growing] asks for.
func (v *Version) IsKept(place string) bool {
	return v.selection != nil && !slices.ContainsFunc(v.selection.fields, v.Schema().FieldAt(place).IsWithin)
}
