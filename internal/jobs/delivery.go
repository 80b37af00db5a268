package jobs

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Delivery is a message that a worker has pulled. Its signals to the server are not
// confirmed: if one is lost, the message is only delivered again.
type Delivery struct {
	queue *Queue
	msg   jetstream.Msg
	// upload is set once the object of another client's message has been looked up.
	upload *upload
}

// Submission is a message with its position in the stream.
type Submission struct {
	Message
	Digest      Digest
	SubmittedAt time.Time
	Sequence    uint64
	// ObjectIsGone says that a large document could not be had. The Digest is that of its content, if that is known.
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
func (d *Delivery) IsLarge() bool { return d.Header(headerObject) != "" }

// isPacked tells the object of a [Publisher], which holds the meta too, from an [upload].
func isPacked(header nats.Header) bool { return header.Get(headerDigest) != "" }

func (d *Delivery) object() string { return (&headers{Header: d.msg.Headers()}).get(headerObject) }

// Read decodes the message. A message that makes no sense is not an error but a
// submission with a Fault; an error means that NATS or the ledger failed.
func (d *Delivery) Read(ctx context.Context, maxTextBytes int, stored StoredBytes) (Submission, error) {
	place, err := d.msg.Metadata()
	if err != nil {
		return Submission{}, fmt.Errorf("reading a message's place in the stream: %w", err)
	}
	var c fetched
	switch {
	case !d.IsLarge():
		c.body = d.msg.Data()
	case isPacked(d.msg.Headers()):
		c, err = d.fetchPacked(ctx)
	default:
		c, err = d.fetchUpload(ctx, maxTextBytes, stored)
	}
	if err != nil {
		return Submission{}, err
	}

	// The time tells apart the sequences of a stream that was deleted and made again.
	fallbackID := fmt.Sprintf("msg-%d-%d", place.Timestamp.UnixMilli(), place.Sequence.Stream)
	s := Submission{
		Message:     decode(d.msg.Headers(), c.body, c.meta, fallbackID, maxTextBytes),
		SubmittedAt: place.Timestamp,
		Sequence:    place.Sequence.Stream,
	}
	if c.fault == nil {
		s.Digest = s.Message.Digest()
	} else {
		s.Fault, s.MediaType, s.ObjectIsGone = c.fault, "", len(c.body) == 0
		s.Digest = cmp.Or(c.digest, Message{Body: append([]byte(c.fault.Message), c.body...), Fault: c.fault}.Digest())
	}
	if d.upload != nil {
		address, _ := parseSubject(d.queue.prefix, d.msg.Subject()) // no other subject is delivered
		d.upload.holder = &Holder{address, s.ID, s.Digest}
	}
	return s, nil
}

// Ack removes the message, whose job is safe in the ledger. The object goes
// first: a message without its object is harmless, the reverse is a leak.
func (d *Delivery) Ack(ctx context.Context) (err error) {
	if d.upload != nil {
		err = d.queue.removeUpload(ctx, d.upload)
	} else if isPacked(d.msg.Headers()) && d.IsLarge() {
		err = d.queue.deleteObject(ctx, d.object())
	}
	if err != nil {
		return fmt.Errorf("deleting a large document: %w", err)
	}
	return d.msg.Ack()
}

// Nak gives the message back, to be delivered again after a delay.
func (d *Delivery) Nak(delay time.Duration) { _ = d.msg.NakWithDelay(delay) }

// InProgress restarts the message's ack timer.
func (d *Delivery) InProgress() { _ = d.msg.InProgress() }
