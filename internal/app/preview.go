package app

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"winnow/internal/content"
	"winnow/internal/llm"
	"winnow/internal/nearest"
	"winnow/internal/source"
	"winnow/internal/source/convert"
	"winnow/internal/task"
	"winnow/internal/worker"
)

// Preview is what would become of a document, short of calling a model.
type Preview struct {
	source.Document
	// Text and Images are what a model would be shown, and Examples says which lines of the task's file
	// would come first. Tokens is an estimate of all three.
	Examples []string
	Text     string
	Images   []llm.Image
	Tokens   int64
	// TextBytes is the length of Text, which a stand-in lacks.
	TextBytes int
	// Parts is 1 unless the document would be split.
	Parts int
	// Unread lists what in the file it would not be shown.
	Unread []string
	// Rejection says why the document would be rejected at no cost, or is empty.
	Rejection string
}

// Previews converts an input as a task's workers would. Enqueueing needs no config, so this always works: without
// one, the model is taken to see images. The warning says why a config that exists could not supply the task.
func (p *Project) Previews(ctx context.Context, taskName string, input Input) (previews iter.Seq2[Preview, error], warning error) {
	var (
		version *task.Version
		pool    *nearest.Pool
	)
	options := convert.Options{MaxTextBytes: int(p.settings.MaxTextBytes), SeesImages: true}
	if p.hasConfig() {
		_, t, err := p.loadTask(taskName)
		if err == nil {
			pool, err = p.openPool(t)
		}
		if warning = err; err == nil {
			version, options = t.Version, worker.ConvertOptions(t.Task, options.MaxTextBytes)
		}
	}
	return withStandIns(func(yield func(Preview, error) bool) {
		for doc, err := range convertAhead(ctx, input, options) {
			if !yield(preview(doc, version, pool, options.MaxTextBytes), asInvalid(err)) {
				return
			}
		}
	}), warning
}

// preview takes a nil version for one with no prompt.
func preview(doc converted, version *task.Version, pool *nearest.Pool, maxTextBytes int) Preview {
	rejected := func(reason, message string) Preview {
		return Preview{Document: doc.Document, Rejection: reason + ": " + message}
	}
	if doc.PassedOver {
		return Preview{Document: doc.Document}
	}
	if doc.fault != nil {
		return rejected(doc.fault.Reason, doc.fault.Message)
	}
	if fault := message(doc.Document, maxTextBytes).Fault; fault != nil {
		return rejected(fault.Reason, doc.ID+": "+fault.Message)
	}
	text, images := doc.content.Text, content.Images(doc.content.Pictures)
	var (
		examples *task.Selection
		calls    = 1
	)
	if version != nil {
		shown := task.Document{ID: doc.ID, Text: text, Meta: doc.Meta, Pictures: doc.content.Pictures}
		rendered, err := version.Render(shown)
		if err := cmp.Or(version.CheckScans(&shown), err); err != nil {
			return rejected(source.Unreadable, fmt.Sprintf("%s: %v", doc.ID, err))
		}
		if text, calls = rendered, max(1, version.Divide(shown).PartCount()); version.Nearest > 0 {
			examples = pool.Choose(version, shown)
		}
	}
	return Preview{
		Document: doc.Document, Text: text, TextBytes: len(text), Images: images, Unread: doc.content.NotShown(), Examples: examples.Origins(),
		Tokens: int64(llm.EstimateTokens(text) + len(images)*llm.TypicalImageTokens + calls*examples.Tokens()), Parts: calls,
	}
}
