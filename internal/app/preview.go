package app

import (
	"fmt"

	"winnow/internal/llm"
	"winnow/internal/source"
	"winnow/internal/task"
)

// Preview is what would become of a document, short of calling a model.
type Preview struct {
	// Text is what a model would be shown, and Tokens an estimate of it and the document's images.
	Text   string
	Tokens int64
	// Rejection says why the document would be rejected unread, or is empty.
	Rejection string
}

// Previewer returns a function that previews documents for a task. Enqueueing needs no config, so
// the function always works. The warning says why a config that exists could not supply the task's prompt.
func (p *Project) Previewer(taskName string) (preview func(source.Document) Preview, warning error) {
	var version *task.Version
	if p.hasConfig() {
		_, t, err := p.loadTask(taskName)
		if warning = err; err == nil {
			version = t.Version
		}
	}
	return func(doc source.Document) Preview {
		if doc.Fault != nil {
			return Preview{Rejection: doc.Fault.Reason + ": " + doc.Fault.Message}
		}
		if fault := message(doc, int(p.settings.MaxTextBytes)).Fault; fault != nil {
			return Preview{Rejection: fmt.Sprintf("%s: %s: %s", fault.Reason, doc.ID, fault.Message)}
		}
		text := string(doc.Body)
		if version != nil {
			var err error
			if text, err = version.Render(task.Document{ID: doc.ID, Text: text, Meta: doc.Meta}); err != nil {
				return Preview{Rejection: fmt.Sprintf("%s: %s: %v", source.Unreadable, doc.ID, err)}
			}
		}
		return Preview{Text: text, Tokens: int64(llm.EstimateTokens(text) + len(doc.Images)*llm.TypicalImageTokens)}
	}, warning
}
