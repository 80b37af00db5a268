package app

import (
	"context"
	"iter"
	"runtime"
	"sync"

	"winnow/internal/content"
	"winnow/internal/source"
	"winnow/internal/source/convert"
)

// converted is a document with what a worker would make of it.
type converted struct {
	source.Document
	content content.Content
	// fault is the document's own, or else that of its conversion.
	fault *source.Fault
}

// convertAhead yields an input's documents in order, while the next few files are already being converted.
func convertAhead(ctx context.Context, input Input, options convert.Options) iter.Seq2[converted, error] {
	return func(yield func(converted, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var queue []func() (converted, error)
		yieldAllBut := func(left int) bool {
			for ; len(queue) > left; queue = queue[1:] {
				if doc, err := queue[0](); !yield(doc, err) || err != nil {
					return false
				}
			}
			return true
		}
		for doc, err := range input {
			result := func() (converted, error) {
				return converted{doc, content.Content{Text: string(doc.Body)}, doc.Fault}, err
			}
			if doc.MediaType != "" && !doc.Repeat {
				result = sync.OnceValues(func() (converted, error) { return convertFile(ctx, doc, options) })
				go func() { _, _ = result() }()
			}
			if queue = append(queue, result); !yieldAllBut(2 * runtime.GOMAXPROCS(0)) {
				return
			}
		}
		yieldAllBut(0)
	}
}

func convertFile(ctx context.Context, doc source.Document, options convert.Options) (converted, error) {
	shown, err := convert.Read(ctx, doc.MediaType, doc.Body, options)
	if convert.IsFilesFault(ctx, err) {
		return converted{Document: doc, fault: new(source.FaultOf(doc.ID, err))}, nil
	}
	return converted{Document: doc, content: shown}, err
}
