package jobs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A request that is lost with a connection or a leader is never answered, so an
// operation gets a few seconds, and more only for the bytes that it moves.
const (
	objectTimeout         = 5 * time.Second
	slowestBytesPerSecond = 128 << 10

	chunkBytes = 128 << 10
)

// ErrObjectStore is wrapped by a failure to reach a large document. It is no fault of the document.
var ErrObjectStore = errors.New("the object store cannot be read")

// errDamaged says that an object is not what its description says.
var errDamaged = errors.New("the object is damaged")

func transferTimeout(size int) time.Duration {
	return objectTimeout + time.Duration(size/slowestBytesPerSecond)*time.Second
}

// bucket is the stream behind the store of documents that are too large for a message. It is read
// directly: the library's reader would make a consumer for each object, and an account may allow only a few.
type bucket struct {
	jetstream.Stream
	name string
}

// object is the description of an object, with the place and time at which the server stored it.
type object struct {
	jetstream.ObjectInfo
	sequence uint64
}

// PrepareObjects makes the object store if there is none, so that other clients find it.
func (q *Queue) PrepareObjects(ctx context.Context) error {
	return q.withBucket(ctx, 0, func(context.Context, bucket) error { return nil })
}

// withBucket runs one operation on the object store, in the time that its size allows. It makes the store on first use.
func (q *Queue) withBucket(ctx context.Context, size int, use func(context.Context, bucket) error) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout(size))
	defer cancel()
	stream, err := q.js.Stream(ctx, "OBJ_"+q.name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = q.createStream(ctx, jetstream.StreamConfig{
			Name:        "OBJ_" + q.name,
			Subjects:    []string{"$O." + q.name + ".C.>", "$O." + q.name + ".M.>"},
			Storage:     jetstream.FileStorage,
			Replicas:    q.replicas,
			Discard:     jetstream.DiscardNew,
			AllowRollup: true,
		})
		if err == nil {
			stream, err = q.js.Stream(ctx, "OBJ_"+q.name)
		}
	}
	if err != nil {
		return err
	}
	// A store that another client made allows direct reads, which a replica that is behind would answer with "not found".
	stream.CachedInfo().Config.AllowDirect = false
	return use(ctx, bucket{stream, q.name})
}

func (b bucket) infoSubject(name string) string {
	return "$O." + b.name + ".M." + base64.URLEncoding.EncodeToString([]byte(name))
}

func (b bucket) chunkSubject(o *object) string { return "$O." + b.name + ".C." + o.NUID }

func (b bucket) purgeChunks(ctx context.Context, o *object) error {
	return b.Purge(ctx, jetstream.WithPurgeSubject(b.chunkSubject(o)))
}

func (q *Queue) putObject(ctx context.Context, name string, content []byte) error {
	return q.withBucket(ctx, len(content), func(ctx context.Context, _ bucket) error {
		store, err := q.js.ObjectStore(ctx, q.name)
		if err != nil {
			return err
		}
		options := &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(chunkBytes, q.conn.MaxPayload()))}
		_, err = store.Put(ctx, jetstream.ObjectMeta{Name: name, Opts: options}, bytes.NewReader(content))
		return err
	})
}

// describe returns a deleted object too, if its marker is there.
func (b bucket) describe(ctx context.Context, name string) (*object, error) {
	msg, err := b.GetLastMsgForSubject(ctx, b.infoSubject(name))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, jetstream.ErrObjectNotFound
	} else if err != nil {
		return nil, err
	}
	o := &object{sequence: msg.Sequence}
	if json.Unmarshal(msg.Data, &o.ObjectInfo) != nil || !isToken(o.NUID) {
		return nil, errDamaged
	}
	if o.Name = name; !o.Deleted {
		o.ModTime = msg.Time
	}
	return o, nil
}

func (q *Queue) describeObject(ctx context.Context, name string) (o *object, err error) {
	err = q.withBucket(ctx, 0, func(ctx context.Context, b bucket) error {
		o, err = b.describe(ctx, name)
		return err
	})
	return o, err
}

func (q *Queue) readObject(ctx context.Context, o *object) (content []byte, err error) {
	err = q.withBucket(ctx, int(o.Size), func(ctx context.Context, b bucket) error {
		for next := uint64(1); uint64(len(content)) < o.Size; {
			chunk, err := nextMessage(ctx, b, b.chunkSubject(o), next)
			if chunk == nil {
				return err
			}
			content, next = append(content, chunk.Data...), chunk.Sequence+1
		}
		return nil
	})
	if err == nil && !hasDigest(content, o.Digest) {
		return nil, errDamaged
	}
	return content, err
}

// hasDigest checks content against an object's digest. Clients differ in the case of its prefix, and in padding.
func hasDigest(content []byte, digest string) bool {
	sum := sha256.Sum256(content)
	_, encoded, _ := strings.Cut(digest, "=")
	return strings.TrimRight(encoded, "=") == base64.RawURLEncoding.EncodeToString(sum[:])
}

// getObject reads an object that [Publisher] has stored. One that is deleted or damaged is not found.
func (q *Queue) getObject(ctx context.Context, name string) (content []byte, err error) {
	o, err := q.describeObject(ctx, name)
	if err == nil {
		content, err = q.readObject(ctx, o)
	}
	if errors.Is(err, errDamaged) {
		return nil, jetstream.ErrObjectNotFound
	}
	return content, err
}

// deleteObject removes an object that [Publisher] has stored, if it is there, and leaves no marker.
func (q *Queue) deleteObject(ctx context.Context, name string) error {
	return q.withBucket(ctx, 0, func(ctx context.Context, b bucket) error {
		o, err := b.describe(ctx, name)
		if errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, errDamaged) {
			return nil
		} else if err != nil {
			return err
		}
		if err := b.purgeChunks(ctx, o); err != nil {
			return err
		}
		return b.Purge(ctx, jetstream.WithPurgeSubject(b.infoSubject(name)))
	})
}

func objectStoreError(err error) error { return fmt.Errorf("%w: %w", ErrObjectStore, err) }
