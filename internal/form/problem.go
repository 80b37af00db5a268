package form

import (
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/task/schema"
	"winnow/internal/texts"
)

// Faults are the problems of typed text that could not be read. The record must not be saved while there is one,
// even if it fits its schema.
func (f *Form) Faults() (faults []parse.Problem) {
	for field := range f.Fields() {
		if field.fault != "" {
			faults = append(faults, parse.Problem{Kind: parse.Syntax, Path: field.Path, Message: field.fault})
		}
	}
	return faults
}

// Explain puts what a check of the Text has found beside the fields, and words the schema's problems anew for a person.
// Each caution is about a value that is not in the document. What concerns the whole record goes to the root.
func (f *Form) Explain(problems, cautions []parse.Problem) {
	if f.Root == nil {
		return
	}
	fields := fieldsByPath{"": f.Root}
	for field := range f.Fields() {
		if field.Path != "" {
			fields[field.Path] = field
		}
		if field.fault != "" {
			field.Problems = []string{field.fault}
		}
	}
	isOfSchema := func(p parse.Problem) bool { return p.Kind == parse.Schema }
	var advice []schema.Violation
	if f.schema != nil && slices.ContainsFunc(problems, isOfSchema) {
		advice = f.schema.Advise(jsonvalue.Decode(f.Root.value))
	}
	for _, v := range advice {
		fields.nearest(v.Path).advise(v.Message, f.edits)
	}
	for _, p := range problems {
		if field := fields.nearest(p.Path); field.fault == "" && (advice == nil || !isOfSchema(p)) {
			field.Problems = append(field.Problems, texts.Capitalise(p.Message))
		}
	}
	for _, c := range cautions {
		fields.nearest(c.Path).Cautions = []string{"The document does not show this here. Save it only if you know better."}
	}
}

// advise adds a problem with the schema, and offers a fix where the control looks right or cannot be typed in.
func (f *Field) advise(message string, e edits) {
	if f.fault != "" {
		return
	}
	isEmpty := strings.TrimSpace(f.Text) == ""
	switch {
	case e.has(redoName, f.Key) || f.parent == nil:
	case f.Kind == JSON:
		if f.shape.Allows(scalars | schema.Object | schema.Array) {
			f.Fix = "Empty it and start again"
		}
	case !f.HasControl():
		if isNone(f.value) && (f.Kind == List || f.mayHaveNoValue() || f.blank() != nil) {
			f.Fix = "Leave empty"
		}
	case isEmpty:
		if !f.MustBeFilled() || f.takesEmptyText() && isNone(f.value) {
			f.Fix = "Leave empty"
		}
	default:
		if value, fault := f.read(); fault != "" {
			message = fault
		} else if !jsonvalue.Equal(value, f.value) {
			f.Fix = "Use as shown"
		}
	}
	if !slices.Contains(f.Problems, message) {
		f.Problems = append(f.Problems, message)
	}
}

// fieldsByPath finds fields by their paths.
type fieldsByPath map[string]*Field

// nearest returns the field at a path, or else the one that holds it.
func (m fieldsByPath) nearest(path string) *Field {
	for m[path] == nil {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return m[path]
}
