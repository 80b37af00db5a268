package schema

// The keywords that one value meets or fails by itself, whatever else the record holds.
var valueBounds = []string{
	"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "format",
}

// Partial returns the schema for what one part of a document gives. Any single
// value may be null, and no constraint relates values to each other or limits the length of a list.
func (s *Schema) Partial() string {
	w := s.newWireWriter()
	w.partial = true
	return w.withDefinitions(w.shape(s.shape, false))
}

// bound gives a scalar of a partial schema the bounds of its form.
func (w *wireWriter) bound(scalar *node, form *Form) {
	for _, name := range valueBounds {
		if value := form.keyword(name); value != nil {
			scalar.Set(name, &node{Kind: value.Kind, Text: value.Text})
		}
	}
	for _, part := range form.parts {
		if pattern, ok := w.patterns[part]; ok {
			scalar.Set("pattern", newString(pattern))
		}
	}
}
