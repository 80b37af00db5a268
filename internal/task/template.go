package task

import (
	"fmt"
	"io"
	"strings"
	"text/template"

	"winnow/internal/jsonvalue"
)

// promptData is what a task's prompt template can use.
type promptData struct {
	Document string
	ID       string
	Meta     map[string]any
}

func compileTemplate(text string) (*template.Template, error) {
	if text == "" {
		return nil, nil
	}
	const fields = "it can use {{.Document}}, {{.ID}} and {{.Meta.name}}"
	t, err := template.New("prompt").Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, fields)
	}
	// A dry run finds misspelt fields. Other errors may be due to the empty meta.
	if err := t.Execute(io.Discard, promptData{}); err != nil && strings.Contains(err.Error(), fmt.Sprintf("in type %T", promptData{})) {
		return nil, fmt.Errorf("%w; %s", err, fields)
	}
	return t.Option("missingkey=error"), nil
}

// Render returns the message that shows a document to the model.
func (v *Version) Render(doc Document) (string, error) {
	if v.template == nil {
		return doc.Text, nil
	}
	meta, err := jsonvalue.DecodeAs[map[string]any](doc.Meta)
	if err != nil {
		return "", fmt.Errorf("reading the meta: %w", err)
	}
	var b strings.Builder
	if err := v.template.Execute(&b, promptData{Document: doc.Text, ID: doc.ID, Meta: meta}); err != nil {
		return "", fmt.Errorf("the task's prompt cannot be filled in: %w", err)
	}
	return b.String(), nil
}
