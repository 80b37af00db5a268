package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"winnow/internal/wait"
)

const (
	// The window of unconfirmed messages stays well below the point at which the
	// server starts dropping input.
	windowMessages = 2048
	windowBytes    = 16 << 20

	maxHeaderBytes = 32 << 10
	// retryFor is how long a message is sent again before the publisher gives up.
	retryFor      = time.Minute
	resendTimeout = 5 * time.Second
	retryPause    = 250 * time.Millisecond
)

// Publisher streams messages to one batch. Every message is confirmed by the
// server or sent again, so one may be stored twice. It is for one goroutine.
type Publisher struct {
	queue   *Queue
	subject string

	window []unconfirmed
	bytes  int

	confirmed    int64
	lastSequence uint64
	refusal      error
}

type unconfirmed struct {
	msg  *nats.Msg
	size int
	// future is nil when the message could not even be sent.
	future jetstream.PubAckFuture
}

// Publisher starts publishing to a batch.
func (q *Queue) Publisher(to Address) *Publisher {
	return &Publisher{queue: q, subject: to.subjects(q.prefix)[0]}
}

// Publish sends a document. It is safe once [Publisher.Flush] has returned nil.
func (p *Publisher) Publish(ctx context.Context, m Message) error {
	if err := p.makeRoom(ctx); err != nil { // first, so that a failure leaves no object behind
		return err
	}
	msg := m.inline(p.subject)
	if size := msg.Size(); size > int(p.queue.conn.MaxPayload()) || size-len(msg.Data) > maxHeaderBytes {
		name := rand.Text()
		var content []byte
		msg, content = m.byReference(p.subject, name)
		if err := p.withRetries(ctx, func() error { return p.queue.putObject(ctx, name, content) }); err != nil {
			return fmt.Errorf("storing the large document %q: %w", m.ID, err)
		}
	}
	p.send(msg)
	return nil
}

// Wake publishes a message which says that a shelved job is due.
func (p *Publisher) Wake(ctx context.Context, job int64) error {
	if err := p.makeRoom(ctx); err != nil {
		return err
	}
	p.send(&nats.Msg{Subject: p.subject, Header: nats.Header{headerWake: {strconv.FormatInt(job, 10)}}})
	return nil
}

// Flush waits until every message is confirmed. It goes on past those that the
// server refuses, so that [Publisher.Confirmed] is exact, and reports the first.
func (p *Publisher) Flush(ctx context.Context) error {
	for len(p.window) > 0 {
		if err := p.confirmOldest(ctx); err != nil && !isRefusal(err) {
			return err
		}
	}
	return p.refusal
}

// Confirmed counts the messages that the server is known to hold.
func (p *Publisher) Confirmed() int64 { return p.confirmed }

// LastSequence is the highest sequence number of a confirmed message.
func (p *Publisher) LastSequence() uint64 { return p.lastSequence }

// makeRoom waits until the window can take another message.
func (p *Publisher) makeRoom(ctx context.Context) error {
	for len(p.window) >= windowMessages || p.bytes >= windowBytes {
		if err := p.confirmOldest(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *Publisher) send(msg *nats.Msg) {
	size := msg.Size()
	future, _ := p.queue.js.PublishMsgAsync(msg) // confirmOldest sends it again, and reports what is wrong
	p.window = append(p.window, unconfirmed{msg, size, future})
	p.bytes += size
}

// confirmOldest takes the oldest message out of the window once it is stored or refused.
func (p *Publisher) confirmOldest(ctx context.Context) error {
	oldest := p.window[0]
	ack, err := p.confirm(ctx, oldest)
	if err != nil && !isRefusal(err) {
		return fmt.Errorf("NATS did not confirm a message: %w", err)
	}
	p.window[0] = unconfirmed{}
	p.window = p.window[1:]
	p.bytes -= oldest.size
	if err != nil {
		p.refusal = cmp.Or(p.refusal, fmt.Errorf("NATS refused a message: %w", err))
		return p.refusal
	}
	p.confirmed++
	p.lastSequence = max(p.lastSequence, ack.Sequence)
	return nil
}

func (p *Publisher) confirm(ctx context.Context, sent unconfirmed) (ack *jetstream.PubAck, err error) {
	if sent.future != nil {
		select {
		case ack = <-sent.future.Ok():
			return ack, nil
		case err = <-sent.future.Err():
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	if isRefusal(err) {
		// Only here is it certain that no message names the object.
		if object := sent.msg.Header.Get(headerObject); object != "" {
			err = errors.Join(err, p.queue.deleteObject(ctx, object))
		}
		return nil, err
	}
	err = p.withRetries(ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, resendTimeout)
		defer cancel()
		ack, err = p.queue.js.PublishMsg(ctx, &nats.Msg{Subject: p.subject, Header: sent.msg.Header, Data: sent.msg.Data})
		return err
	})
	return ack, err
}

// withRetries tries until it succeeds, the server refuses, or retryFor has passed.
// A full disk is waited out, however long that takes.
func (p *Publisher) withRetries(ctx context.Context, try func() error) error {
	for deadline := (time.Time{}); ; {
		if p.queue.DiskFull() != nil {
			deadline = time.Time{}
		} else {
			err := try()
			if deadline.IsZero() { // one try at a very large document can take longer than that
				deadline = time.Now().Add(retryFor)
			}
			if err == nil || isRefusal(err) || time.Now().After(deadline) {
				return err
			}
		}
		if err := wait.For(ctx, retryPause); err != nil {
			return err
		}
	}
}

// isRefusal reports whether the server has rejected a message for good, as when the stream is full. An outage is no refusal.
func isRefusal(err error) bool {
	const (
		clusterNotReady jetstream.ErrorCode = 10008
		streamOffline   jetstream.ErrorCode = 10118
		tooManyRequests jetstream.ErrorCode = 10167
	)
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	if !ok || slices.Contains([]jetstream.ErrorCode{clusterNotReady, streamOffline, tooManyRequests}, refusal.ErrorCode) {
		return false
	}
	// A server that is shutting down, or whose disk is full, answers with the codes of lasting refusals.
	return refusal.Description != "store is closed" && refusal.Description != "error creating store for stream"
}
