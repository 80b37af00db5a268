package jobs

import (
	"cmp"
	"context"
	"encoding/json"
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
	unique := r.ledgerID + "-" + change + "-" + strconv.FormatInt(result.Job, 10)
	msg := &nats.Msg{Subject: r.subject(result.Address), Reply: r.replies.Subject, Data: result.Body, Header: nats.Header{
		headerID: {escape(result.ID)}, headerChange: {change}, jetstream.MsgIDHeader: {unique},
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

// Publish sends a result, and does not keep its body. It is safe once [Results.Flush] has returned nil.
func (r *Results) Publish(ctx context.Context, result Result) error {
	if r.unconfirmed >= windowMessages || r.bytes >= windowBytes {
		if err := r.Flush(ctx); err != nil {
			return err
		}
	}
	err := r.denied.Err() // the server logs each message that it refuses
	if err == nil {
		err = r.conn.PublishMsg(r.message(result))
		r.unconfirmed, r.bytes = r.unconfirmed+1, r.bytes+len(result.Body)
	}
	return r.withAdvice(err)
}

// Flush waits until the server has confirmed every result. Since one failure fails them all, it need only
// count. A subject for each confirmation, as the library would give it, is costly for the client and the server.
func (r *Results) Flush(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(r.denied, func() { cancel(nil) })()
	silence := time.AfterFunc(resultTimeout, func() { cancel(errors.New("NATS does not confirm them")) })
	defer silence.Stop()
	for r.unconfirmed > 0 {
		reply, err := r.replies.NextMsgWithContext(ctx)
		if err != nil {
			return r.withAdvice(cmp.Or(context.Cause(ctx), err))
		}
		var ack struct {
			Stream string              `json:"stream"`
			Error  *jetstream.APIError `json:"error"`
		}
		if json.Unmarshal(reply.Data, &ack) != nil || ack.Error == nil && ack.Stream != r.stream {
			continue // a plain subscriber has answered
		} else if ack.Error != nil {
			return r.withAdvice(ack.Error)
		}
		r.unconfirmed--
		silence.Reset(resultTimeout)
	}
	r.bytes = 0
	return nil
}
