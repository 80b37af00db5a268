package app

import (
	"context"
	"errors"
	"iter"
	"time"

	"winnow/internal/source"
)

// Input is a stream of documents, which ends at its first error.
type Input = iter.Seq2[source.Document, error]

// chunks is an Input, some documents at a time. A chunk may be empty.
type chunks = iter.Seq2[[]source.Document, error]

const (
	maxChunkBytes = 8 << 20
	chunkEvery    = 50 * time.Millisecond
)

// inChunks reads an input in a goroutine of its own, so that the end of ctx stops the caller even
// while a read from a pipe is blocked. It yields at least every chunkEvery, however slow the input.
func inChunks(ctx context.Context, input Input) chunks {
	return func(yield func([]source.Document, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var readErr error
		docs := make(chan source.Document, 8) // few, since each may be megabytes
		go func() {
			defer close(docs)
			for doc, err := range input {
				if readErr = err; err != nil {
					return
				}
				select {
				case docs <- doc:
				case <-ctx.Done():
					return
				}
			}
		}()

		for more := true; more; {
			var chunk []source.Document
			chunk, more = nextChunk(ctx, docs)
			if ctx.Err() != nil {
				yield(nil, context.Cause(ctx))
				return
			} else if !yield(chunk, nil) {
				return
			}
		}
		if readErr != nil {
			yield(nil, asInvalid(readErr))
		}
	}
}

// asInvalid marks an error from reading an input as the user's, if it is.
func asInvalid(err error) error {
	if errors.As(err, new(source.UsageError)) {
		return Invalid(err)
	}
	return err
}

// oneByOne is the reverse of [inChunks].
func oneByOne(input chunks) Input {
	return func(yield func(source.Document, error) bool) {
		for docs, err := range input {
			if err != nil {
				docs = make([]source.Document, 1)
			}
			for _, doc := range docs {
				if !yield(doc, err) {
					return
				}
			}
		}
	}
}

// nextChunk takes the documents for one chunk, and reports whether more may follow.
func nextChunk(ctx context.Context, docs <-chan source.Document) (chunk []source.Document, more bool) {
	due := time.After(chunkEvery)
	for bytes := 0; len(chunk) < chunkSize && bytes < maxChunkBytes; {
		select {
		case doc, ok := <-docs:
			if !ok {
				return chunk, false
			}
			chunk, bytes = append(chunk, doc), bytes+len(doc.Body)+len(doc.Meta)
		case <-due:
			return chunk, true
		case <-ctx.Done():
			return nil, false
		}
	}
	return chunk, true
}

// readAhead reads chunks into a temporary file until they end or a time has passed. It returns
// all of them again, those not yet read included, and a function that releases them.
func readAhead(input chunks, maxWait time.Duration) (all chunks, release func(), err error) {
	var head spool[[]source.Document]
	next, stop := iter.Pull2(input)
	release = func() {
		stop()
		head.close()
	}
	for started := time.Now(); time.Since(started) < maxWait; {
		docs, err, ok := next()
		if !ok {
			break
		} else if err == nil && len(docs) > 0 {
			err = head.add(docs)
		}
		if err != nil {
			release()
			return nil, nil, err
		}
	}
	return func(yield func([]source.Document, error) bool) {
		for docs, err := range head.all() {
			if !yield(docs, err) {
				return
			}
		}
		for {
			if docs, err, ok := next(); !ok || !yield(docs, err) {
				return
			}
		}
	}, release, nil
}
