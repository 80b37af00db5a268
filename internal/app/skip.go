package app

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"winnow/internal/jobs"
	"winnow/internal/source"
	"winnow/internal/store"
)

// skipper keeps a run from publishing what its batch has already, as a queued message or as a
// job that needs none. Each message counts as a document to do, so a second copy would count twice.
// When in doubt it publishes the document, since a second copy never causes a second call.
type skipper struct {
	*Run
	batch   BatchSummary
	started time.Time

	// queued holds the last message under each id, and under each file's path.
	queued map[hash]queuedCopy
	// woken holds the jobs that have a wake message in the stream.
	woken map[int64]bool
	// lastSequence is the highest place in the stream of a message that stands for one of the run's documents.
	lastSequence uint64
	// revises says that some document may differ from the job of its id.
	revises bool
}

// hash stands in for an id, a path or a content, to save memory.
type hash [16]byte

type queuedCopy struct {
	// content is zero for a message that is not known in full.
	content  hash
	sequence uint64
}

// newSkipper must be called before the run's worker starts.
func (r *Run) newSkipper(batch BatchSummary) *skipper {
	return &skipper{Run: r, batch: batch, started: time.Now(), queued: map[hash]queuedCopy{}, woken: map[int64]bool{}}
}

// filter returns the part of an input that has to be published.
func (s *skipper) filter(ctx context.Context, input chunks) chunks {
	// The stream is read first: a job is in the ledger before its message is gone.
	err := s.queue.Scan(ctx, s.address, s.worker.MaxTextBytes, s.addQueued)
	if err != nil || len(s.queued) == 0 && s.batch.Open+s.batch.Ended == 0 {
		s.revises = err != nil
		return input
	}
	return func(yield func([]source.Document, error) bool) {
		for docs, err := range input {
			if !yield(s.missing(ctx, docs), err) {
				return
			}
		}
	}
}

func (s *skipper) addQueued(m jobs.Queued) {
	if m.Wakes != 0 {
		s.woken[m.Wakes] = true
		return
	}
	found := queuedCopy{sequence: m.Sequence}
	if m.IsWhole {
		found.content = contentHash(m.Message, m.Digest())
	}
	for _, name := range namesOf(m.Message) {
		if m.Sequence > s.queued[name].sequence {
			s.queued[name] = found
		}
	}
}

// missing returns the documents that the batch does not have already.
func (s *skipper) missing(ctx context.Context, docs []source.Document) []source.Document {
	messages, contents := make([]jobs.Message, len(docs)), make([]store.Content, len(docs))
	for i, doc := range docs {
		m := message(doc, s.worker.MaxTextBytes)
		messages[i], contents[i] = m, store.Content{
			Key: store.Key{ID: m.ID, Digest: m.Digest()}, Path: m.Path, Meta: m.Meta, TextBytes: len(m.Body), IsFile: m.MediaType != "",
		}
	}
	latest, err := s.ledger.CompareWithLatest(ctx, s.batch.ID, contents, time.Since(s.started))

	var missing []source.Document
	for i, m := range messages {
		s.revises = s.revises || err != nil || latest[i].Job != 0 && !latest[i].Same
		if docs[i].Repeat {
			missing = append(missing, docs[i]) // the submitter counts it
		} else if err != nil || !s.has(m, contents[i].Digest, latest[i]) {
			missing = append(missing, docs[i])
			for _, name := range namesOf(m) { // what the batch had under this name is no longer its latest
				s.queued[name] = queuedCopy{sequence: 1}
			}
		}
	}
	return missing
}

// has reports whether the batch will end with this content as the latest revision, even if it is not published.
func (s *skipper) has(m jobs.Message, digest jobs.Digest, latest store.Latest) bool {
	names := namesOf(m)
	byID, byPath := s.queued[names[0]], s.queued[names[len(names)-1]]
	switch {
	case byID != byPath:
		return false
	case byID.sequence == 0: // a wake message cannot ask for the caches to be bypassed
		return latest.Same && (!latest.Pending || !s.NoCache && (latest.Woken || s.woken[latest.Job]))
	case byID.content != contentHash(m, digest), !latest.Same && uint64(latest.Sequence) >= byID.sequence:
		return false
	default:
		s.lastSequence = max(s.lastSequence, byID.sequence)
		return true
	}
}

// namesOf lists what a message's job is found by: its id, and its file's path if it has one.
func namesOf(m jobs.Message) []hash {
	if m.Path == "" {
		return []hash{hashOf("id", m.ID)}
	}
	return []hash{hashOf("id", m.ID), hashOf("path", m.Path)}
}

func contentHash(m jobs.Message, digest jobs.Digest) hash {
	return hashOf(m.ID, m.Path, string(digest[:]), string(m.Meta))
}

func hashOf(parts ...string) hash {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hash(h.Sum(nil))
}
