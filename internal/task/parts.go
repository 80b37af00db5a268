package task

import (
	"encoding/json"
	"strings"
	"sync"

	"winnow/internal/parse"
	"winnow/internal/task/split"
)

// partDefinition is the definition for one part of a split document. A part may
// lack any value, so its schema is looser, and the rules wait for the merged record.
func (v *Version) partDefinition() Definition {
	const notice = "You are shown one part of a longer document. Give only what this part says: " +
		"null for a value that is not in it, and in each list the items that are in it."
	return Definition{
		Schema:       v.Schema().Partial(),
		Instructions: strings.TrimSpace(v.Instructions) + "\n\n" + notice,
		Prompt:       v.Prompt,
		Examples:     v.Examples,
		Grounded:     v.Grounded,
		GroundAll:    v.GroundAll,
		NoRepair:     v.NoRepair,
	}
}

// Merge joins the records of a split document's parts. choices is the record that
// a model gave under [SettleVersion], or nil if none has been asked.
func (v *Version) Merge(doc Document, records []json.RawMessage, choices json.RawMessage) split.Merged {
	var answer struct{ Choices []string }
	_ = json.Unmarshal(choices, &answer) // it fits the schema, and nil means no choices
	if v.selection != nil {
		return v.mergeAnswers(doc, records, answer.Choices)
	}
	return split.Merge(v.Schema().Shape(), doc.parts, records, answer.Choices)
}

// MissingValues returns a problem for each required value that no part gave.
func MissingValues(merged split.Merged) (problems []parse.Problem) {
	for _, path := range merged.Missing {
		problems = append(problems, DeclineProblem(parse.Decline{Field: path, Reason: "no part of the document gives it"}))
	}
	return problems
}

// OpenQuestions returns a problem for each place that neither the text nor a call to settle it has decided.
func OpenQuestions(merged split.Merged) (problems []parse.Problem) {
	for _, path := range merged.Undecided {
		problems = append(problems, parse.Problem{Kind: parse.Schema, Path: path,
			Message: "expected each item once, and cannot tell which items two parts have both read from their overlap"})
	}
	if problems != nil {
		return problems
	}
	return DisputeProblems(merged)
}

// DisputeProblems returns a problem for each place for which the parts give different values.
func DisputeProblems(merged split.Merged) (problems []parse.Problem) {
	for _, dispute := range merged.Disputes {
		problems = append(problems, parse.Problem{Kind: parse.Schema, Path: dispute.Path, Message: "expected one value, and the document's parts give several"})
	}
	return problems
}

// SettleVersion is the version for asking a model which value is right where the parts of
// a document disagree. The model only chooses, so it cannot bring in a value that no part gave.
var SettleVersion = sync.OnceValue(func() *Version {
	v, err := Compile(Definition{
		Instructions: "A long document was read in parts, and the parts give different values for some fields. " +
			"For each field, choose the option that is right for the document as a whole, judging by the passages.",
		Schema: `{"type":"object","properties":{"choices":{"type":"array","items":{"type":"string"},` +
			`"description":"The label of the chosen option, one for each field."}},"required":["choices"],"additionalProperties":false}`,
		Rules: []Rule{{
			Check:   "size(record.choices) == size(meta.fields) && meta.fields.all(labels, record.choices.exists(choice, choice in labels))",
			Message: "Give exactly one option's label for each field, as it stands after the word Option.",
		}},
	})
	if err != nil {
		panic(err)
	}
	return v
})

// SettleDocument is the document to use with [SettleVersion]. Its text shows
// the options, and its meta lists their labels for that version's rule.
func (v *Version) SettleDocument(doc Document, disputes []split.Dispute) Document {
	fields := [][]string{}
	for _, dispute := range disputes {
		var labels []string
		for _, option := range dispute.Options {
			labels = append(labels, option.Label)
		}
		fields = append(fields, labels)
	}
	question := Document{ID: doc.ID}
	question.Meta, _ = json.Marshal(map[string]any{"fields": fields}) // strings always encode
	if disputes != nil {
		question.Text = split.Question(disputes, doc.parts, v.describeField)
		if v.Instructions != "" {
			question.Text = "The task was: " + strings.TrimSpace(v.Instructions) + "\n\n" + question.Text
		}
	}
	return question
}

func (v *Version) describeField(path string) string {
	if field, _ := v.Schema().Field(path); field.Description != "" {
		return "(" + field.Description + ")"
	}
	return ""
}
