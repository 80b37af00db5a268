package jobs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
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

func transferTimeout(size int) time.Duration {
	return objectTimeout + time.Duration(size/slowestBytesPerSecond)*time.Second
}

// objects opens the store of documents that are too large for a message, making
// it on first use.
func (q *Queue) objects(ctx context.Context) (jetstream.ObjectStore, error) {
	store, err := q.js.ObjectStore(ctx, q.name)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return store, err
	}
	// This is the stream that CreateObjectStore makes, but without direct reads: a
	// replica that is behind would answer one by saying that the document is gone.
	err = q.createStream(ctx, jetstream.StreamConfig{
		Name:        "OBJ_" + q.name,
		Subjects:    []string{"$O." + q.name + ".C.>", "$O." + q.name + ".M.>"},
		Storage:     jetstream.FileStorage,
		Replicas:    q.replicas,
		Discard:     jetstream.DiscardNew,
		AllowRollup: true,
	})
	if err != nil {
		return nil, err
	}
	return q.js.ObjectStore(ctx, q.name)
}

// withObjects runs one operation on the object store, in the time that its size allows.
func (q *Queue) withObjects(ctx context.Context, size int, use func(context.Context, jetstream.ObjectStore) error) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout(size))
	defer cancel()
	store, err := q.objects(ctx)
	if err != nil {
		return err
	}
	return use(ctx, store)
}

func (q *Queue) putObject(ctx context.Context, name string, content []byte) error {
	return q.withObjects(ctx, len(content), func(ctx context.Context, store jetstream.ObjectStore) error {
		options := &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(chunkBytes, q.conn.MaxPayload()))}
		_, err := store.Put(ctx, jetstream.ObjectMeta{Name: name, Opts: options}, bytes.NewReader(content))
		return err
	})
}

func (q *Queue) objectInfo(ctx context.Context, name string) (info *jetstream.ObjectInfo, err error) {
	err = q.withObjects(ctx, 0, func(ctx context.Context, store jetstream.ObjectStore) (err error) {
		info, err = store.GetInfo(ctx, name)
		return err
	})
	return info, err
}

// getObject reads the chunks one by one. The library's reader would make a consumer
// for each object, and an account may allow only a few.
func (q *Queue) getObject(ctx context.Context, name string) ([]byte, error) {
	info, err := q.objectInfo(ctx, name)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout(int(info.Size)))
	defer cancel()
	stream, err := q.js.Stream(ctx, "OBJ_"+q.name)
	if err != nil {
		return nil, err
	}
	var content []byte
	for next := uint64(1); uint64(len(content)) < info.Size; {
		chunk, err := stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject("$O."+q.name+".C."+info.NUID))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil, jetstream.ErrObjectNotFound
		} else if err != nil {
			return nil, err
		}
		content, next = append(content, chunk.Data...), chunk.Sequence+1
	}
	if objectDigest(content) != info.Digest {
		return nil, jetstream.ErrDigestMismatch
	}
	return content, nil
}

func objectDigest(content []byte) string {
	hash := sha256.New()
	hash.Write(content)
	return jetstream.GetObjectDigestValue(hash)
}

// deleteObject removes an object, if it is there, and the marker that the object
// store would otherwise keep in its place for ever.
func (q *Queue) deleteObject(ctx context.Context, name string) error {
	return q.withObjects(ctx, 0, func(ctx context.Context, store jetstream.ObjectStore) error {
		if err := store.Delete(ctx, name); errors.Is(err, jetstream.ErrObjectNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		stream, err := q.js.Stream(ctx, "OBJ_"+q.name)
		if err != nil {
			return err
		}
		marker := "$O." + q.name + ".M." + base64.URLEncoding.EncodeToString([]byte(name))
		return stream.Purge(ctx, jetstream.WithPurgeSubject(marker))
	})
}

// DropOrphans removes what publishers that died have left in the object store.
// With no message in the stream nothing refers to an object, unless its message
// is yet to be published; so it waits until nothing has been stored for a while.
func (q *Queue) DropOrphans(ctx context.Context, quiet time.Duration) error {
	objects, err := q.js.Stream(ctx, "OBJ_"+q.name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	stored := objects.CachedInfo()
	if stored.State.Msgs == 0 || stored.TimeStamp.Sub(stored.State.LastTime) < quiet {
		return nil
	}
	stream, err := q.js.Stream(ctx, q.name)
	if err != nil || stream.CachedInfo().State.Msgs > 0 {
		return err
	}
	return objects.Purge(ctx, jetstream.WithPurgeSequence(stored.State.LastSeq+1))
}
