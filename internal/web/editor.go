package web

import (
	"fmt"
	"slices"
	"strings"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/form"
	"winnow/internal/lists"
	"winnow/internal/parse"
)

// editor is a record that can be edited, as fields or as JSON, with what a check of it has found.
//
// A handler gets one from [server.recordEditor], [server.questionEditor] or [server.valueEditor], and renders it
// inside a form that has data-check="{{.Here.URL "check"}}". Given the posted fields, the same call reads it back.
type editor struct {
	*form.Form
	// Text is the whole record as exact JSON, whichever view it was typed in. The zero editor has none.
	Text string
	// Changed says that the record differs from what is stored.
	Changed bool
	// Problems keep the Text from being saved, and Cautions do not.
	Problems, Cautions []parse.Problem
	// Of tells the check what is edited, if that is not the job's record.
	Of string
	// ShowsTrust says that the fields show their confidence and whether they are held.
	ShowsTrust bool

	// Value is the one field of a [server.valueEditor]. Label and Description are that field's.
	Value              *form.Field
	Label, Description string
}

// What an editor can be of.
const (
	ofQuestion = "question"
	ofValue    = "value"
)

func newEditor(f *form.Form, problems, cautions []parse.Problem) editor {
	f.Explain(problems, cautions)
	faults := f.Faults()
	if faults != nil {
		problems = faults
	}
	return editor{Form: f, Text: f.Text, Changed: f.Changed() || faults != nil, Problems: problems, Cautions: cautions}
}

// WithValues marks the held values, and shows each value's confidence. It is not for a visitor who is judging.
func (e editor) WithValues(values []app.FieldValue) editor {
	byPath := map[string]app.FieldValue{}
	for _, v := range values {
		byPath[v.Path] = v
	}
	for field := range e.Fields() {
		if v, ok := byPath[field.StoredPath()]; ok && !field.Changed() {
			field.Held, v.Held = v.Held, false
			field.Note = strings.Join(app.ValueNotes(v), " · ")
		}
	}
	e.ShowsTrust = true
	return e
}

// fieldCount counts the fields of one sort, and leads to each in turn.
type fieldCount struct {
	Class, Text string
	// Keys are those of the first fields, between spaces.
	Keys string
}

// Counts sum up the fields that want a look, the most pressing first.
func (e editor) Counts() (counts []fieldCount) {
	const mostKeys = 200
	for _, sort := range []struct {
		class string
		text  func(n int) string
		has   func(*form.Field) bool
	}{
		{"problem", func(n int) string { return display.Count(n, "problem") }, func(f *form.Field) bool { return f.Problems != nil }},
		{"held", numbered("held"), func(f *form.Field) bool { return f.Held }},
		{"caution", numbered("not in the document"), func(f *form.Field) bool { return f.Cautions != nil }},
		{"changed", numbered("changed"), (*form.Field).Changed},
	} {
		fields := slices.DeleteFunc(slices.Collect(e.Fields()), func(f *form.Field) bool { return !sort.has(f) })
		if len(fields) > 0 {
			keys := lists.Map(fields[:min(len(fields), mostKeys)], func(f *form.Field) string { return f.Key })
			counts = append(counts, fieldCount{sort.class, sort.text(len(fields)), strings.Join(keys, " ")})
		}
	}
	return counts
}

func numbered(what string) func(int) string {
	return func(n int) string { return fmt.Sprint(display.Number(n), " ", what) }
}

// OtherProblems are those of a [server.valueEditor]'s record that are not beside its one field.
func (e editor) OtherProblems() (messages []string) {
	for field := range e.Fields() {
		for _, message := range field.Problems {
			if field != e.Value {
				messages = append(messages, strings.TrimPrefix(field.FullLabel()+": "+message, ": "))
			}
		}
	}
	return messages
}
