package schema

import (
	"slices"
	"strings"
)

// Bounds go into a field's description and are not enforced on the wire. A grammar that enforces
// one makes the model alter a true value until it fits, or ends a list early, and the record then looks valid.
var describedBounds = []string{
	"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf",
	"minLength", "maxLength", "minItems", "maxItems", "uniqueItems",
}

// describe returns a description, followed by the constraints and examples that the wire schema leaves out.
func (w *wireWriter) describe(shape *Shape) string {
	var notes []string
	for _, form := range shape.Forms {
		if w.partial {
			break
		}
		for _, part := range form.parts {
			for _, keyword := range part.Children {
				if slices.Contains(describedBounds, keyword.Key) {
					notes = append(notes, keyword.Key+": "+keyword.String())
				}
			}
			if pattern, ok := w.patterns[part]; ok {
				notes = append(notes, "pattern: "+pattern)
			}
		}
		if format := form.keyword("format"); format != nil && !slices.Contains(strictFormats, format.Text) {
			notes = append(notes, "format: "+format.Text)
		}
	}
	if shape.examples != nil {
		notes = append(notes, "examples: "+shape.examples.String())
	}
	if len(notes) == 0 {
		return shape.Description
	}
	return strings.TrimSpace(shape.Description + " (" + strings.Join(slices.Compact(notes), "; ") + ")")
}
