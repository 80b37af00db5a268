package extract

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"winnow/internal/llm"
	"winnow/internal/parse"
	"winnow/internal/task/split"
)

// Settling is the Part of the calls that choose among the values that parts dispute.
const Settling = -1

// settling is the version that those calls are made under. The model only
// chooses, so it cannot bring in a value that no part gave.
var settling = sync.OnceValue(func() *Version {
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

func (t Task) tieBreak(doc Document, merged split.Merged, attempts []Attempt) reading {
	return reading{
		Task: Task{settling(), t.Policy}, part: Settling, doc: t.Version.question(doc, merged), history: History{Attempts: attempts},
		adapt: func(s Step) Step { return unsettled(s, merged) },
	}
}

// question is the document that the settling call is about.
func (v *Version) question(doc Document, merged split.Merged) Document {
	fields := [][]string{}
	for _, dispute := range merged.Disputes {
		var labels []string
		for _, option := range dispute.Options {
			labels = append(labels, option.Label)
		}
		fields = append(fields, labels)
	}
	question := Document{ID: doc.ID}
	question.Meta, _ = json.Marshal(map[string]any{"fields": fields}) // strings always encode
	if merged.Disputes != nil {
		question.Text = split.Question(merged.Disputes, doc.division.parts, v.describe)
		if v.Instructions != "" {
			question.Text = "The task was: " + strings.TrimSpace(v.Instructions) + "\n\n" + question.Text
		}
	}
	return question
}

func (v *Version) describe(path string) string {
	if field, _ := v.full.schema.Field(path); field.Description != "" {
		return "(" + field.Description + ")"
	}
	return ""
}

func choices(record json.RawMessage) []string {
	var answer struct{ Choices []string }
	_ = json.Unmarshal(record, &answer) // it fits the schema
	return answer.Choices
}

// unsettled makes a step of the settling call the document's.
func unsettled(step Step, merged split.Merged) Step {
	var (
		paths    []string
		problems []parse.Problem
	)
	for _, dispute := range merged.Disputes {
		paths = append(paths, dispute.Path)
		problems = append(problems, parse.Problem{Kind: parse.Schema, Path: dispute.Path, Message: "expected one value, and the document's parts give several"})
	}
	switch step := nameReject(step, "the parts disagree on "+strings.Join(paths, ", ")).(type) {
	case Ask:
		// The question goes in the tail, which is stored, since it cannot be worked out from the document.
		if !step.Blind {
			step.Tail = slices.Insert(step.Tail, 0, llm.Message{Role: llm.User, Content: step.message})
		}
		if step.message = ""; step.Purpose == First {
			step.Purpose = Settle
		}
		return step
	case End:
		if step.Status == Rejected {
			step.Problems, step.Candidate = problems, merged.Record
		}
		return step
	default:
		return step
	}
}
