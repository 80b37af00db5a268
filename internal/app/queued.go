package app

import (
	"crypto/sha256"
	"fmt"

	"winnow/internal/jobs"
	"winnow/internal/store"
)

// queuedDocuments is what the stream held for a batch when it was scanned.
type queuedDocuments struct {
	// copies holds the last message under each id, and under each file's path.
	copies map[hash]queuedCopy
	// woken holds the jobs that have a wake message in the stream.
	woken map[int64]bool
}

// hash stands in for an id, a path or a content, to save memory.
type hash [16]byte

type queuedCopy struct {
	// content is zero for a message that is not known in full.
	content  hash
	sequence uint64
}

func newQueuedDocuments() *queuedDocuments {
	return &queuedDocuments{copies: map[hash]queuedCopy{}, woken: map[int64]bool{}}
}

func (q *queuedDocuments) add(m jobs.Queued) {
	if m.Wakes != 0 {
		q.woken[m.Wakes] = true
		return
	}
	found := queuedCopy{sequence: m.Sequence}
	if m.IsWhole {
		found.content = contentHash(m.Message, m.Digest())
	}
	for _, name := range namesOf(m.Message) {
		if m.Sequence > q.copies[name].sequence {
			q.copies[name] = found
		}
	}
}

// supersede notes that what the batch had under a message's names is no longer its latest.
func (q *queuedDocuments) supersede(m jobs.Message) {
	for _, name := range namesOf(m) {
		q.copies[name] = queuedCopy{sequence: 1}
	}
}

// has reports whether the batch will end with this content as the latest revision, even if it is not published.
// sequence is then the place of the message that stands for it, if one does.
func (q *queuedDocuments) has(m jobs.Message, digest jobs.Digest, latest store.Latest, noCache bool) (_ bool, sequence uint64) {
	names := namesOf(m)
	byID, byPath := q.copies[names[0]], q.copies[names[len(names)-1]]
	switch {
	case byID != byPath:
		return false, 0
	case byID.sequence == 0: // a wake message cannot ask for the caches to be bypassed
		return latest.Same && (!latest.Pending || !noCache && (latest.Woken || q.woken[latest.Job])), 0
	case byID.content != contentHash(m, digest), !latest.Same && uint64(latest.Sequence) >= byID.sequence:
		return false, 0
	default:
		return true, byID.sequence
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
