package app

import (
	"cmp"
	"context"

	"winnow/internal/jobs"
	"winnow/internal/source"
)

// Receipt says what a submission has put in the stream.
type Receipt struct {
	// Confirmed counts the messages that the server holds, and Faulty those of them that will be rejected unread.
	Confirmed, Faulty int64
	// Repeats counts the documents left out because an earlier one had the same id and text.
	Repeats      int64
	LastSequence uint64
}

// Submitter publishes documents to one batch.
type Submitter struct {
	Queue   *jobs.Queue
	Address jobs.Address
	// Pinned asks for the task version of the batch's latest run.
	Pinned       bool
	NoCache      bool
	MaxTextBytes int
	// Seen, if set, is told of each document before it is published.
	Seen func(m jobs.Message, repeat bool) error
}

// Submit publishes the whole input, or as much as it has read when stop ends.
// What it has sent is confirmed before it returns, unless abort ends too.
func (s Submitter) Submit(stop, abort context.Context, input Input) (Receipt, error) {
	return s.submit(stop, abort, inChunks(stop, input))
}

func (s Submitter) submit(stop, abort context.Context, input chunks) (Receipt, error) {
	var receipt Receipt
	publisher := s.Queue.Publisher(s.Address)
	publish := func(doc source.Document) error {
		m := message(doc, s.MaxTextBytes)
		m.Pinned, m.NoCache = s.Pinned, s.NoCache
		if s.Seen != nil {
			if err := s.Seen(m, doc.Repeat); err != nil {
				return err
			}
		}
		if doc.Repeat {
			receipt.Repeats++
			return nil
		}
		if m.Fault != nil {
			receipt.Faulty++
		}
		return publisher.Publish(abort, m)
	}
	publishAll := func() error {
		for docs, err := range input {
			if err := cmp.Or(err, context.Cause(stop)); err != nil {
				return err
			}
			for _, doc := range docs {
				if err := publish(doc); err != nil {
					return err
				}
			}
		}
		return nil
	}

	err := publishAll()
	if flushErr := publisher.Flush(abort); err == nil {
		err = flushErr
	}
	receipt.Confirmed, receipt.LastSequence = publisher.Confirmed(), publisher.LastSequence()
	return receipt, err
}

func message(doc source.Document, maxTextBytes int) jobs.Message {
	m := jobs.Message{ID: doc.ID, Body: doc.Body, Images: doc.Images, Meta: doc.Meta, Path: doc.Path}
	if f := doc.Fault; f != nil {
		m.Fault = &jobs.Fault{Reason: f.Reason, Message: f.Message}
	}
	return m.Validated(maxTextBytes)
}
