package jobs

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// An upload is an object that another client has stored, and that holds a document as it is.
//
// The message has only its name, which the client may use again, and which several messages may have.
// So an object that is newer than its message is refused. And when an object is deleted, its marker
// says under which document the ledger has its bytes, for the messages that come later.
type upload struct {
	// object is nil unless it is the message's own, and so is to be deleted with it.
	object *object
	fault  *Fault
	// holder is set once the message has been read.
	holder *Holder
}

// maxObjectName keeps the subject of an object's description within the server's limit on a line.
const maxObjectName = 1024

// Holder is the document that was made of an object.
type Holder struct {
	Address
	ID     string
	Digest Digest
}

// The keys of a marker's metadata.
const (
	keyTask         = "winnow-task"
	keyBatch        = "winnow-batch"
	keyID           = "winnow-id"
	keyDigest       = "winnow-digest"
	keyObjectDigest = "winnow-object-digest"
)

// earlierHolder returns what was made of an object that a worker has deleted, and nil for any other.
func (o *object) earlierHolder() *Holder {
	digest, err := hex.DecodeString(o.Metadata[keyDigest])
	if !o.Deleted || err != nil || len(digest) != len(Digest{}) {
		return nil
	}
	return &Holder{Address{o.Metadata[keyTask], o.Metadata[keyBatch]}, o.Metadata[keyID], Digest(digest)}
}

// findUpload looks up the object that a message names, and does not read it. An error means that NATS failed.
func (q *Queue) findUpload(ctx context.Context, name string, published time.Time, maxBytes int64) (*upload, error) {
	refuse := func(why string) (*upload, error) {
		return &upload{fault: unreadable("the object %.200q %s", name, why)}, nil
	}
	if len(name) > maxObjectName {
		return refuse(fmt.Sprintf("has a name of more than %d bytes", maxObjectName))
	}
	o, err := q.describeObject(ctx, name)
	switch {
	case errors.Is(err, jetstream.ErrObjectNotFound), err == nil && o.Deleted && o.earlierHolder() == nil:
		return refuse("is not in the object store " + q.name + ": put it there, and publish the message when that has finished")
	case errors.Is(err, errDamaged):
		return &upload{fault: damaged(name)}, nil
	case err != nil:
		return nil, err
	case o.Opts != nil && o.Opts.Link != nil:
		return refuse("is a link: put the file itself in the object store " + q.name)
	}
	if isNewer, err := q.isStoredAfter(ctx, o, published); err != nil {
		return nil, err
	} else if isNewer {
		return refuse("was stored after its message, so it may hold another document: " +
			"give each object a new name, and publish the message when the put has finished")
	}
	if o.Size > uint64(maxBytes) {
		return &upload{object: o, fault: &Fault{TooLong, fmt.Sprintf("the object %.200q is %d bytes, and the limit is %d", name, o.Size, maxBytes)}}, nil
	}
	return &upload{object: o}, nil
}

func damaged(name string) *Fault {
	return unreadable("the object %.200q does not match its description: put it again", name)
}

// isStoredAfter compares the times of the object store and of the stream. In a cluster those may come
// from two clocks, so a gap counts only if it is more than the object store's clock is shown to be ahead.
func (q *Queue) isStoredAfter(ctx context.Context, o *object, published time.Time) (bool, error) {
	const readings = 5 // each falls short by the time between its two requests
	gap := o.ModTime.Sub(published)
	for i := 0; i < readings && gap > 0; i++ {
		err := q.withBucket(ctx, 0, func(ctx context.Context, b bucket) error {
			stream, err := q.jobStream(ctx)
			if err == nil && gap <= b.CachedInfo().TimeStamp.Sub(stream.CachedInfo().TimeStamp) {
				gap = 0
			}
			return err
		})
		if err != nil {
			return false, err
		}
	}
	return gap > 0, nil
}

// removeUpload deletes an object whose document is in the ledger. An object that has taken its name since is left alone.
func (q *Queue) removeUpload(ctx context.Context, u *upload) error {
	o := u.object
	if o == nil || u.holder == nil && !o.Deleted {
		return nil
	}
	return q.withBucket(ctx, 0, func(ctx context.Context, b bucket) error {
		if o.Deleted { // by a worker that may have died before its next step
			return b.purgeChunks(ctx, o)
		}
		// The marker comes first, so that whoever misses the chunks finds it.
		refusal := q.markDeleted(ctx, b, o, u.holder)
		if refusal != nil && !isRefusal(refusal) {
			return refusal
		}
		if err := b.purgeChunks(ctx, o); err != nil || refusal == nil {
			return err
		}
		// If the store was full, it has room now. If the name has another object, it is refused again.
		if err := q.markDeleted(ctx, b, o, u.holder); !isRefusal(err) {
			return err
		}
		return nil
	})
}

func (q *Queue) markDeleted(ctx context.Context, b bucket, o *object, holder *Holder) error {
	marker := jetstream.ObjectInfo{Bucket: b.name, NUID: o.NUID, Size: o.Size, ModTime: o.ModTime, Deleted: true}
	marker.Name, marker.Metadata = o.Name, map[string]string{
		keyTask: holder.Task, keyBatch: holder.Batch, keyID: holder.ID,
		keyDigest: hex.EncodeToString(holder.Digest[:]), keyObjectDigest: o.Digest,
	}
	data, err := json.Marshal(marker)
	if err != nil {
		return err
	}
	msg := &nats.Msg{Subject: b.infoSubject(o.Name), Data: data, Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}}
	_, err = q.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequencePerSubject(o.sequence))
	return err
}
