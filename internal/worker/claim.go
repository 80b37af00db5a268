package worker

import (
	"context"

	"winnow/internal/content"
	"winnow/internal/jobs"
	"winnow/internal/store"
	"winnow/internal/task"
)

// claimer turns one batch's messages into claimed jobs.
type claimer struct {
	ledger       *store.Store
	worker       store.WorkerID
	batch        store.BatchID
	version      string
	metaUse      store.MetaUse
	maxTextBytes int
}

func newClaimer(ledger *store.Store, worker store.WorkerID, batch store.BatchID, t task.Task, maxTextBytes int) *claimer {
	return &claimer{ledger, worker, batch, t.Version.ID, MetaUseOf(t), maxTextBytes}
}

// claim returns a message's job, and the fault for which it is to be rejected at once, if it has one.
func (c *claimer) claim(reading, writing context.Context, d *jobs.Delivery) (*store.Job, *jobs.Fault, error) {
	if number, ok := d.Wakes(); ok {
		job, err := c.ledger.Wake(writing, c.worker, c.batch, number)
		return job, nil, err
	}
	s, err := c.read(reading, d)
	if err != nil {
		return nil, nil, err
	}
	sub := store.Submission{
		Batch:        c.batch,
		Document:     task.Document{ID: s.ID, Meta: s.Meta, Pictures: content.Scans(s.Images)},
		Digest:       s.Digest,
		SubmittedAt:  s.SubmittedAt,
		Sequence:     s.Sequence,
		Path:         s.Path,
		Version:      c.version,
		Pinned:       s.Pinned,
		MetaUse:      c.metaUse,
		DigestOnly:   s.ObjectIsGone,
		FormerDigest: s.FormerDigest,
		Announce:     !s.IsOwn,
	}
	if s.MediaType == "" {
		sub.Document.Text = string(s.Body)
	} else {
		sub.File = &store.File{MediaType: s.MediaType, Data: s.Body, Modified: s.Modified}
		// The file's text may also be in the stream, and become a job only between this look and the claim.
		files := []store.Submission{sub}
		sub.IfKnown = func() error { return AdoptFiles(reading, c.ledger, files, c.maxTextBytes) }
		if err := sub.IfKnown(); err != nil {
			return nil, nil, err
		}
	}
	job, err := c.ledger.Claim(writing, c.worker, sub)
	if err != nil {
		return nil, nil, err
	}
	// A job that was shelved still has its document when the object is gone.
	if job.IsFile || s.ObjectIsGone && (job.Document.Text != "" || job.Document.Pictures != nil) {
		s.Fault = nil
	}
	job.Document.NoCache, job.Document.Live = s.NoCache, s.Live
	return job, s.Fault, nil
}

func (c *claimer) read(ctx context.Context, d *jobs.Delivery) (jobs.Submission, error) {
	s, err := d.Read(ctx, c.maxTextBytes, func(ctx context.Context, h jobs.Holder) ([]byte, error) {
		return c.ledger.SubmittedBytes(ctx, h.Task, h.Batch, h.ID, h.Digest)
	})
	if err == nil && s.ObjectIsGone {
		// The object may have been there when the message was first delivered.
		s.Digest, err = c.ledger.DigestOfMessage(ctx, c.batch, s.ID, s.SubmittedAt, s.Sequence, s.Digest)
	}
	return s, err
}
