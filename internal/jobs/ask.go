package jobs

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

// askToken can be no task's name.
const askToken = "ledger*1"

const askTimeout = 30 * time.Second

// ErrTooLarge says that a request or its answer does not fit in a message.
var ErrTooLarge = nats.ErrMaxPayload

// An envelope carries a request about a batch, or its answer.
type envelope[T any] struct {
	Address  Address
	Content  T
	Failure  string
	TooLarge bool
}

func (e envelope[T]) encode() []byte {
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(e) // only its type could be at fault, and then it would not be decoded
	return data.Bytes()
}

func decodeEnvelope[T any](data []byte) (e envelope[T], err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&e)
	return e, err
}

// Ask has any one running worker answer a request. It is for a command that has no ledger.
func Ask[Request, Answer any](ctx context.Context, q *Queue, about Address, request Request) (answer Answer, _ error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	reply, err := q.conn.RequestWithContext(ctx, q.requestSubject(askToken), envelope[Request]{Address: about, Content: request}.encode())
	if err != nil {
		return answer, err
	}
	e, err := decodeEnvelope[Answer](reply.Data)
	switch {
	case e.TooLarge:
		return answer, ErrTooLarge
	case e.Failure != "":
		return answer, errors.New(e.Failure)
	default:
		return e.Content, err
	}
}

// Answer takes a share of the requests of [Ask], one at a time, until ctx ends.
func Answer[Request, Answer any](ctx context.Context, q *Queue, answer func(context.Context, Address, Request) (Answer, error)) error {
	subscription, err := q.conn.QueueSubscribe(q.requestSubject(askToken), "workers", func(m *nats.Msg) {
		ctx, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		var reply envelope[Answer]
		asked, err := decodeEnvelope[Request](m.Data)
		if err == nil {
			err = asked.Address.Validate()
		}
		if err == nil {
			reply.Content, err = answer(ctx, asked.Address, asked.Content)
		}
		if err != nil {
			reply.Failure = err.Error()
		}
		if errors.Is(m.Respond(reply.encode()), ErrTooLarge) {
			_ = m.Respond(envelope[Answer]{TooLarge: true}.encode()) // or else the request times out
		}
	})
	if err != nil {
		return fmt.Errorf("listening for requests: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	return nil
}
