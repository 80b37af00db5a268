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

// submitter publishes documents to one batch.
type submitter struct {
	queue   *jobs.Queue
	address Address
	// pinned asks for the task version of the batch's latest run.
	pinned       bool
	noCache      bool
	maxTextBytes int
	// read, if set, is told the number of documents read so far.
	read func(int64)
}

func (s submitter) submit(stop, abort context.Context, input chunks) (Receipt, error) {
	var (
		receipt Receipt
		read    int64
	)
	publisher := s.queue.Publisher(s.address)
	publish := func(doc source.Document) error {
		m := message(doc, s.maxTextBytes)
		m.Pinned, m.NoCache = s.pinned, s.noCache
		if read++; s.read != nil {
			s.read(read)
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
