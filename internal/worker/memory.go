package worker

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"winnow/internal/task"
)

// memoryLimit bounds the bytes of the documents that all of a worker's feeds hold. Those that
// come inside messages and those that are fetched from the object store are bounded separately.
type memoryLimit struct {
	limit    int64
	messages atomic.Int64
	objects  *semaphore.Weighted
}

func newMemoryLimit(limit int64) *memoryLimit {
	return &memoryLimit{limit: limit, objects: semaphore.NewWeighted(limit)}
}

// roomFor is how many more messages of some size may be pulled. The last may pass the limit, so that any one fits.
func (m *memoryLimit) roomFor(size int64) int64 {
	return (m.limit - m.messages.Load() + size - 1) / size
}

// reserveObject waits until a document of some size may be fetched.
func (m *memoryLimit) reserveObject(ctx context.Context, size int64) (release func(), err error) {
	size = min(size, m.limit)
	if err := m.objects.Acquire(ctx, size); err != nil {
		return nil, err
	}
	return func() { m.objects.Release(size) }, nil
}

// hold counts a converted document with the messages, until release is called.
func (m *memoryLimit) hold(doc *task.Document) (release func()) {
	const bytesPerWord = 32
	size := int64(len(doc.Text) + len(doc.Words)*bytesPerWord)
	for _, p := range doc.Pictures {
		size += int64(len(p.Data))
	}
	m.messages.Add(size)
	return func() { m.messages.Add(-size) }
}
