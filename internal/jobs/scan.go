package jobs

import (
	"bytes"
	"context"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

// scanners is how many messages are read at once, since each takes a round trip.
const scanners = 8

// Queued is a message that is still in the stream.
type Queued struct {
	// Message has only its ID, Path and Pinned unless IsWhole.
	Message
	IsWhole  bool
	Sequence uint64
	// Wakes is the job that the message is about, if it is a wake message.
	Wakes int64
}

// Scan shows a batch's messages to visit, one at a time and in no order, and takes none of them.
func (q *Queue) Scan(ctx context.Context, address Address, maxTextBytes int, visit func(Queued)) error {
	stream, err := q.jobStream(ctx)
	if err != nil {
		return err
	}
	state := stream.CachedInfo().State
	if state.Msgs == 0 {
		return nil
	}
	var visiting sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	span := (state.LastSeq-state.FirstSeq)/scanners + 1
	for _, subject := range address.subjects(q.prefix) {
		for first := state.FirstSeq; first <= state.LastSeq; first += span {
			group.Go(func() error {
				for next := first; ; {
					msg, err := nextMessage(ctx, stream, subject, next)
					if msg == nil || msg.Sequence >= first+span {
						return err
					}
					queued := q.readQueued(ctx, msg, maxTextBytes)
					visiting.Lock()
					visit(queued)
					visiting.Unlock()
					next = msg.Sequence + 1
				}
			})
		}
	}
	return group.Wait()
}

// readQueued does without an object that cannot be fetched, or that another client has stored.
func (q *Queue) readQueued(ctx context.Context, msg *jetstream.RawStreamMsg, maxTextBytes int) Queued {
	h := headers{Header: msg.Header}
	queued := Queued{Message: Message{ID: h.get(headerID), Path: h.get(headerFile), Pinned: h.get(headerPinned) != ""}, Sequence: msg.Sequence}
	if job, err := strconv.ParseInt(h.get(headerWake), 10, 64); err == nil && len(msg.Data) == 0 {
		queued.Wakes = job
		return queued
	}
	body, meta := msg.Data, []byte(nil)
	if object := h.get(headerObject); object != "" {
		if !isPacked(msg.Header) {
			return queued
		}
		content, err := q.getObject(ctx, object)
		if err != nil {
			return queued
		}
		meta, body, _ = bytes.Cut(content, []byte("\n"))
	}
	queued.Message, queued.IsWhole = decode(msg.Header, body, meta, "", maxTextBytes), true
	return queued
}
