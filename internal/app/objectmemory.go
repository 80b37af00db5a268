package app

import (
	"context"
	"encoding/json"
	"sync/atomic"

	"winnow/internal/lists"
	"winnow/internal/source"
	"winnow/internal/store"
)

// objectMemory is a batch's [source.Memory]. It stores what each object in a bucket holds, and compares that with the
// ledger and the stream whenever the object is listed again. A nil one remembers nothing.
type objectMemory struct {
	ask          askLedger
	queued       *queuedDocuments
	noCache      bool
	maxTextBytes int
	// lastSequence is the highest place in the stream of a message that stands for a document.
	lastSequence atomic.Uint64
}

// askLedger may be called by two goroutines at once.
type askLedger func(store.ObjectRequest) (store.ObjectAnswer, error)

func (s *services) askOwnLedger(ctx context.Context, batch store.BatchID) askLedger {
	return func(request store.ObjectRequest) (store.ObjectAnswer, error) {
		return s.ledger.AnswerAboutObjects(ctx, batch, request)
	}
}

// recallObjects lets a reader do without downloading what a batch has. It returns nil if no input is in a bucket.
func (s *services) recallObjects(ctx context.Context, reader *source.Reader, address Address, ask askLedger, noCache bool) (*objectMemory, error) {
	if !reader.HasBucket() {
		return nil, nil
	}
	m := &objectMemory{ask: ask, queued: newQueuedDocuments(), noCache: noCache, maxTextBytes: int(s.settings.MaxTextBytes)}
	reader.Recall(m)
	// The stream is read first: a job is in the ledger before its message is gone.
	return m, s.queue.Scan(ctx, address, m.maxTextBytes, m.queued.add)
}

func (m *objectMemory) Load(parts []source.Part) ([]source.Part, error) {
	answer, err := m.ask(store.ObjectRequest{Load: lists.Map(parts, func(p source.Part) store.ObjectPart {
		return store.ObjectPart{Object: p.Version.Object, Stamp: p.Version.Stamp, First: p.First}
	})})
	for i, traces := range answer.Traces {
		if len(traces) > 0 && err == nil {
			err = json.Unmarshal(traces, &parts[i].Traces)
		}
	}
	return parts[:len(answer.Traces)], err
}

func (m *objectMemory) Has(docs []source.Document) ([]bool, error) {
	if len(docs) == 0 {
		return nil, nil
	}
	messages, contents := describe(docs, m.maxTextBytes)
	answer, err := m.ask(store.ObjectRequest{Compare: contents})
	has := make([]bool, len(docs))
	for i, latest := range answer.Latest {
		latest.Woken = latest.Scheduled // a job that waits needs no download
		found, sequence := m.queued.has(messages[i], contents[i].Digest, latest, m.noCache)
		if sequence > m.lastSequence.Load() {
			m.lastSequence.Store(sequence)
		}
		// A document that would replace a job is asked about, and quoted by its body.
		has[i] = docs[i].Repeat || found && (latest.Same || latest.Job == 0)
	}
	return has, err
}

// remember stores the traces of an input's documents before they are submitted, so that no stop can lose them.
func (m *objectMemory) remember(input chunks) chunks {
	if m == nil {
		return input
	}
	return func(yield func([]source.Document, error) bool) {
		for docs, err := range input {
			if parts := m.partsOf(docs); len(parts) > 0 {
				_, err = m.ask(store.ObjectRequest{Save: parts})
			}
			if !yield(docs, err) {
				return
			}
		}
	}
}

// partsOf has a part for each unbroken run of one object's documents, or several if it is long.
func (m *objectMemory) partsOf(docs []source.Document) (parts []store.ObjectPart) {
	var part *store.ObjectPart
	for _, doc := range docs {
		if doc.Trace == nil || doc.Recalled {
			continue
		}
		t, c := *doc.Trace, contentOf(doc, message(doc, m.maxTextBytes))
		t.Digest, t.Bytes, t.IsFile = c.Digest[:], c.TextBytes, c.IsFile
		if part == nil || part.Object != t.Version.Object || part.Next != t.Index || len(part.Traces) >= store.MaxTraceBytes {
			parts = append(parts, store.ObjectPart{Object: t.Version.Object, Stamp: t.Version.Stamp, First: t.Index, Traces: []byte("[")})
			part = &parts[len(parts)-1]
		}
		encoded, _ := json.Marshal(t) // it holds nothing that could fail
		part.Next, part.Traces = t.Index+1, append(append(part.Traces, encoded...), ',')
	}
	for _, part := range parts {
		part.Traces[len(part.Traces)-1] = ']'
	}
	return parts
}
