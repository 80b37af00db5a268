package jobs

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Delivery is a message that a worker has pulled. Its signals to the server are not
// confirmed: if one is lost, the message is only delivered again.
type Delivery struct {
	queue *Queue
	msg   jetstream.Msg
}

// Submission is a message with its position in the stream.
type Submission struct {
	Message
	Digest      Digest
	SubmittedAt time.Time
	Sequence    uint64
	// ObjectIsGone says that only the ID and the Digest of a large document are left.
	ObjectIsGone bool
}

// Wakes returns the shelved job that the message is about, if it is such a message.
func (d *Delivery) Wakes() (job int64, ok bool) {
	value := d.msg.Headers().Get(headerWake)
	if value == "" || d.Size() > 0 {
		return 0, false
	}
	job, err := strconv.ParseInt(value, 10, 64)
	return job, err == nil
}

// Header returns a header's value as it was sent, whatever the case of its name.
func (d *Delivery) Header(name string) string {
	for key, values := range d.msg.Headers() {
		if strings.EqualFold(key, name) && len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

// Size is the length of the body in the message itself.
func (d *Delivery) Size() int { return len(d.msg.Data()) }

// IsLarge reports whether the document is in the object store.
func (d *Delivery) IsLarge() bool { return d.object() != "" }

// LargeSize is the length of the document in the object store, or 0 if the message does not say.
func (d *Delivery) LargeSize() int64 {
	size, _ := strconv.ParseInt(d.msg.Headers().Get(headerSize), 10, 64)
	return max(0, size)
}

func (d *Delivery) object() string { return d.msg.Headers().Get(headerObject) }

// Read decodes the message. A message that makes no sense is not an error but a
// submission with a Fault; an error means that NATS failed.
func (d *Delivery) Read(ctx context.Context, maxTextBytes int) (Submission, error) {
	place, err := d.msg.Metadata()
	if err != nil {
		return Submission{}, fmt.Errorf("reading a message's place in the stream: %w", err)
	}
	body, meta, objectIsGone := d.msg.Data(), []byte(nil), false
	if d.IsLarge() {
		content, err := d.queue.getObject(ctx, d.object())
		meta, body, _ = bytes.Cut(content, []byte("\n"))
		if objectIsGone = errors.Is(err, jetstream.ErrObjectNotFound); err != nil && !objectIsGone {
			return Submission{}, fmt.Errorf("fetching a large document: %w", err)
		}
	}

	// The time tells apart the sequences of a stream that was deleted and made again.
	fallbackID := fmt.Sprintf("msg-%d-%d", place.Timestamp.UnixMilli(), place.Sequence.Stream)
	s := Submission{
		Message:     decode(d.msg.Headers(), body, meta, fallbackID, maxTextBytes),
		SubmittedAt: place.Timestamp,
		Sequence:    place.Sequence.Stream,
	}
	s.Digest = s.Message.Digest()
	if objectIsGone {
		// Most likely the job is over and only its acknowledgement was lost, in
		// which case the digest finds it and the fault is never used.
		s.ObjectIsGone = true
		s.Fault = unreadable("the object %q that held the document is gone", d.object())
		if digest, err := hex.DecodeString(d.msg.Headers().Get(headerDigest)); err == nil {
			copy(s.Digest[:], digest)
		}
	}
	return s, nil
}

// Ack removes the message, whose job is safe in the ledger. The object goes
// first: a message without its object is harmless, the reverse is a leak.
func (d *Delivery) Ack(ctx context.Context) error {
	if d.IsLarge() {
		if err := d.queue.deleteObject(ctx, d.object()); err != nil {
			return fmt.Errorf("deleting a large document: %w", err)
		}
	}
	return d.msg.Ack()
}

// Nak gives the message back, to be delivered again after a delay.
func (d *Delivery) Nak(delay time.Duration) { _ = d.msg.NakWithDelay(delay) }

// InProgress restarts the message's ack timer.
func (d *Delivery) InProgress() { _ = d.msg.InProgress() }
