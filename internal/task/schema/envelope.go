package schema

// The members of the envelope in which a model answers.
const (
	RecordKey  = "record"
	DeclineKey = "not_in_document"
)

// deriveWire writes the schema that a model answers to: for strict mode, if that can express it.
func (s *Schema) deriveWire() (wire string, strict bool) {
	w := s.newWireWriter()
	w.strict = true
	if wire := w.envelope(s.shape); w.fitsStrictMode() {
		return wire, true
	}
	return s.newWireWriter().envelope(s.shape), false
}

// envelope makes the record and the decline two alternatives of one member. If each
// had a member of its own, small models would fill in both.
func (w *wireWriter) envelope(record *Shape) string {
	decline := closedObject(newObject().Set(DeclineKey, closedObject(newObject().
		Set("field", described(typed("string"), "The required field that has no value.")).
		Set("reason", typed("string")))))
	described(decline, "In place of the record, only if the document lacks a value that the record requires.")

	answer := w.shape(record, false)
	if !answer.Has("anyOf") {
		answer = anyOf(answer)
	}
	choices := answer.Get("anyOf")
	choices.Children = append(choices.Children, decline)

	w.properties += 4
	return w.withDefinitions(closedObject(newObject().Set(RecordKey, answer)))
}
