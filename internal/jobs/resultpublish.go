package jobs

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The headers of a result, besides headerID.
const (
	// headerChange carries Result.Change.
	headerChange = "Winnow-Change"
	// headerSequence carries Result.Sequence.
	headerSequence = "Winnow-Sequence"
	// headerTooLarge carries Result.TooLarge.
	headerTooLarge = "Winnow-Too-Large"
)

// Result is a document's export line.
type Result struct {
	Address
	ID string
	// Job and Change identify the message. Of two results of one document, that with the greater Change stands.
	Job, Change int64
	// Sequence is that of the message which last submitted the document. By it a client tells its own result from an earlier one.
	Sequence int64
	Body     []byte
	// TooLarge is the length of the line, if Body only stands in for it.
	TooLarge int
}

func (r *Results) message(result Result) *nats.Msg {
	change := strconv.FormatInt(result.Change, 10)
	msg := &nats.Msg{Subject: r.subject(result.Address), Data: result.Body, Header: nats.Header{
		headerID: {escape(result.ID)}, headerChange: {change}, jetstream.MsgIDHeader: {change + "-" + strconv.FormatInt(result.Job, 10)},
		headerSequence: {strconv.FormatInt(result.Sequence, 10)},
	}}
	if result.TooLarge > 0 {
		msg.Header.Set(headerTooLarge, strconv.Itoa(result.TooLarge))
	}
	return msg
}

// Fits reports whether the server and the stream take a message as large as a result's.
func (r *Results) Fits(result Result) bool {
	return len(result.Body)+maxHeaderBytes <= r.maxBytes || r.message(result).Size() <= r.maxBytes // the first saves encoding the headers
}

// Publish sends a result. It is safe once [Results.Flush] has returned nil.
func (r *Results) Publish(ctx context.Context, result Result) error {
	if len(r.window) >= windowMessages || r.bytes >= windowBytes {
		if err := r.Flush(ctx); err != nil {
			return err
		}
	}
	err := r.denied.Err() // the server logs each message that it refuses
	if err == nil {
		var future jetstream.PubAckFuture
		future, err = r.js.PublishMsgAsync(r.message(result))
		r.window, r.bytes = append(r.window, future), r.bytes+len(result.Body)
	}
	return r.withAdvice(err)
}

// Flush waits until the server has confirmed every result.
func (r *Results) Flush(ctx context.Context) error {
	silence := time.NewTimer(resultTimeout)
	defer silence.Stop()
	for _, future := range r.window {
		select {
		case <-future.Ok():
			silence.Reset(resultTimeout)
		case err := <-future.Err():
			return r.withAdvice(err)
		case <-r.denied.Done():
			return r.withAdvice(r.denied.Err())
		case <-silence.C:
			return errors.New("NATS does not confirm them")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	r.window, r.bytes = nil, 0
	return nil
}
