package jobs

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

func TestDropOrphans(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	ok(t, r.DropOrphans(ctx, 0)) // it makes the object store

	// What publishers leave when they die after storing an object, and while storing one.
	store, err := r.js.ObjectStore(ctx, "WINNOW")
	ok(t, err)
	_, err = store.PutString(ctx, "unnamed", "text")
	ok(t, err)
	_, err = r.js.Publish(ctx, "$O.WINNOW.C.unfinished", []byte("text"))
	ok(t, err)
	orphans := r.held("OBJ_WINNOW")

	ok(t, r.DropOrphans(ctx, time.Hour))
	equal(t, r.held("OBJ_WINNOW"), orphans) // their messages may be yet to come

	body := bytes.Repeat([]byte("large "), 1<<18)
	r.publish(products(), Message{ID: "a", Body: body})
	// Its object is just young enough, counted from when the message was published. The orphans go, though the stream is not empty.
	firstChunk := must(r.stream("OBJ_WINNOW").GetMsg(ctx, orphans+1))
	age := r.stream("WINNOW").CachedInfo().State.FirstTime.Sub(firstChunk.Time) + 1
	ok(t, r.DropOrphans(ctx, age))
	equal(t, r.stream("OBJ_WINNOW").CachedInfo().State.FirstSeq, firstChunk.Sequence)
	delivery := r.pull(products(), 1)[0]
	ok(t, r.DropOrphans(ctx, age))
	equal(t, r.read(delivery).Body, body)

	ok(t, delivery.Ack(ctx))
	eventually(t, func() bool { return r.held("WINNOW") == 0 })
	must(store.PutString(ctx, "unnamed", "text"))
	ok(t, r.DropOrphans(ctx, 0))
	equal(t, r.held("OBJ_WINNOW"), 0)

	// Old and new ones side by side.
	for _, name := range []string{"old", "older", "new"} {
		_, err = store.PutString(ctx, name, "text")
		ok(t, err)
	}
	firstOfNew, err := r.stream("OBJ_WINNOW").GetMsg(ctx, r.stream("OBJ_WINNOW").CachedInfo().State.LastSeq-1)
	ok(t, err)
	ok(t, r.withBucket(ctx, 0, func(ctx context.Context, b bucket) error {
		kept, err := b.firstAfter(ctx, firstOfNew.Time.Add(-1))
		equal(t, kept, firstOfNew.Sequence)
		return err
	}))

	r.publish(products(), Message{ID: "b", Body: body})
	equal(t, r.read(r.pull(products(), 1)[0]).Body, body)
}

func TestObjectsFitASmallPayloadLimitAndAreReadFromTheLeader(t *testing.T) {
	t.Parallel()
	s := serve(t, &server.Options{Port: server.RANDOM_PORT, StoreDir: t.TempDir(), MaxPayload: 16 << 10})
	r := connect(t, Options{URL: s.ClientURL(), Namespace: "winnow"})
	body := bytes.Repeat([]byte("large "), 1<<15)
	r.publish(products(), Message{ID: "a", Body: body})
	equal(t, r.read(r.pull(products(), 1)[0]).Body, body)
	equal(t, r.stream("OBJ_WINNOW").CachedInfo().Config.AllowDirect, false)
}
