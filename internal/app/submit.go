package app

import (
	"cmp"
	"context"

	"winnow/internal/jobs"
	"winnow/internal/source"
	"winnow/internal/store"
)

// Receipt says what a submission has put in the stream.
type Receipt struct {
	// Confirmed counts the messages that the server holds, and Faulty those of them that will be rejected at no cost.
	Confirmed, Faulty int64
	// Repeats counts the documents left out because an earlier one had the same id and text.
	Repeats int64
	// Recalled counts the documents in a bucket that were not downloaded, since the batch has them.
	Recalled     int64
	LastSequence uint64
}

// submitter publishes documents to one batch.
type submitter struct {
	queue   *jobs.Queue
	address Address
	// pinned asks for the task version of the batch's latest run.
	pinned       bool
	noCache      bool
	live         bool
	maxTextBytes int
	// read, if set, is told the number of documents read so far.
	read func(int64)
}

// submit waits for the server to confirm what was published, even if the input ends in an error.
func (s submitter) submit(stop, abort context.Context, input chunks) (Receipt, error) {
	publisher := s.queue.Publisher(s.address)
	receipt, err := s.publish(stop, abort, publisher, input)
	flushErr := publisher.Flush(abort)
	receipt.Confirmed, receipt.LastSequence = publisher.Confirmed(), publisher.LastSequence()
	return receipt, cmp.Or(err, flushErr)
}

func (s submitter) publish(stop, abort context.Context, publisher *jobs.Publisher, input chunks) (receipt Receipt, _ error) {
	var read int64
	for docs, err := range input {
		if err := cmp.Or(err, context.Cause(stop)); err != nil {
			return receipt, err
		}
		for _, doc := range docs {
			if read++; s.read != nil {
				s.read(read)
			}
			if doc.Repeat {
				receipt.Repeats++
				continue
			}
			if doc.Recalled {
				receipt.Recalled++
				continue
			}
			m := message(doc, s.maxTextBytes)
			m.Pinned, m.NoCache, m.Live, m.IsOwn = s.pinned, s.noCache, s.live, true
			if doc.FormerBody != nil {
				m.FormerDigest = new(formerDigest(doc))[:]
			}
			if m.Fault != nil {
				receipt.Faulty++
			}
			if err := publisher.Publish(abort, m); err != nil {
				return receipt, err
			}
		}
	}
	return receipt, nil
}

func message(doc source.Document, maxTextBytes int) jobs.Message {
	m := jobs.Message{
		ID: doc.ID, Body: doc.Body, MediaType: doc.MediaType, Modified: doc.Modified,
		Meta: doc.Meta, Path: doc.Path, Fault: (*jobs.Fault)(doc.Fault),
	}
	return m.Validated(maxTextBytes)
}

func formerDigest(doc source.Document) jobs.Digest {
	return jobs.Message{Body: doc.FormerBody}.Digest()
}

// describe returns the message of each document, and what the ledger knows it by.
func describe(docs []source.Document, maxTextBytes int) ([]jobs.Message, []store.Content) {
	messages, contents := make([]jobs.Message, len(docs)), make([]store.Content, len(docs))
	for i, doc := range docs {
		messages[i] = message(doc, maxTextBytes)
		contents[i] = contentOf(doc, messages[i])
	}
	return messages, contents
}

func contentOf(doc source.Document, m jobs.Message) store.Content {
	c := store.Content{Key: store.Key{ID: m.ID}, Path: m.Path, Meta: m.Meta, IsRecalled: doc.Recalled}
	if doc.Recalled {
		copy(c.Digest[:], doc.Trace.Digest)
		c.TextBytes, c.IsFile = doc.Trace.Bytes, doc.Trace.IsFile
	} else {
		c.Digest, c.TextBytes, c.IsFile = m.Digest(), len(m.Body), m.MediaType != ""
	}
	return c
}
