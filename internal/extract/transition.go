package extract

import "winnow/internal/llm"

// Suspect is [Task.NeedsConfirmation] for the last attempt of a history.
func (t Task) Suspect(doc Document, h History, response llm.Response, now Conditions) bool {
	return t.NeedsConfirmation(doc, h, h.Attempts[len(h.Attempts)-1], response, now)
}
