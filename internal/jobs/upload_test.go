package jobs

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"winnow/internal/source/convert"
	"winnow/internal/source/convert/sample"
)

// client is another program, which makes the object store as its library does.
type client struct {
	rig
	store jetstream.ObjectStore
}

func newClient(t *testing.T) client {
	r := newRig(t)
	store, err := r.js.CreateObjectStore(t.Context(), jetstream.ObjectStoreConfig{Bucket: "WINNOW"})
	ok(t, err)
	return client{r, store}
}

func (c client) put(name, content string) *jetstream.ObjectInfo {
	c.t.Helper()
	info, err := c.store.PutString(c.t.Context(), name, content)
	ok(c.t, err)
	return info
}

// submit publishes a message that names an object, and pulls it.
func (c client) submit(id, name, body string) *Delivery {
	c.t.Helper()
	header := nats.Header{headerID: {id}}
	if name != "" {
		header.Set("winnow-object", name)
	}
	_, err := c.js.PublishMsg(c.t.Context(), &nats.Msg{Subject: "winnow.jobs.products", Header: header, Data: []byte(body)})
	ok(c.t, err)
	return c.pull(products(), 1)[0]
}

func (c client) has(name string) bool {
	_, err := c.store.GetInfo(c.t.Context(), name)
	return err == nil
}

func TestAFileIsTheSameHoweverItTravels(t *testing.T) {
	c := newClient(t)
	for mediaType, file := range map[string]string{
		convert.PDF: sample.PDF(sample.Text("a")), convert.Word: sample.Word(sample.Paragraph("a")), "image/png": sample.PNG(9, 9), "": "two\nlines",
	} {
		c.put("a 100%/é", file)
		want := Message{ID: "a", Body: []byte(file), MediaType: mediaType}
		for _, d := range []*Delivery{c.submit("a", "a 100%25/é", ""), c.submit("a", "", file)} {
			got := c.read(d)
			equal(t, []any{got.Message, got.Digest}, []any{want, want.Digest()})
			ok(t, d.Ack(t.Context()))
		}
		equal(t, []any{c.has("a 100%/é"), c.held("OBJ_WINNOW")}, []any{false, uint64(1)})
	}
	row := Message{ID: "a", Body: []byte("%PDF-1.4 is a version"), IsOwn: true}
	equal(t, decode(row.header(), row.Body, nil, "", maxText), row)
}

func TestALaterMessageFindsADeletedObjectInTheLedger(t *testing.T) {
	c := newClient(t)
	c.put("o", "text")
	first, slow := c.submit("a", "o", ""), c.submit("b", "o", "")
	size, err := slow.LargeSize(t.Context(), maxText) // it is deleted between this and the read
	equal(t, []any{size, err}, []any{int64(4), nil})
	digest := c.read(first).Digest
	ok(t, first.Ack(t.Context()))

	readWith := func(d *Delivery, stored string) Submission {
		s, err := d.Read(t.Context(), maxText, func(_ context.Context, h Holder) ([]byte, error) {
			equal(t, h, Holder{products(), "a", digest})
			return []byte(stored), nil
		})
		ok(t, errors.Join(err, d.Ack(t.Context())))
		return s
	}
	equal(t, readWith(slow, "text").Message, Message{ID: "b", Body: []byte("text")})
	pruned := readWith(c.submit("a", "o", ""), "(pruned)")
	equal(t, []any{pruned.ObjectIsGone, pruned.Digest, len(pruned.Body)}, []any{true, digest, 0})
}

func TestANameThatIsUsedAgainNeverGivesAnotherDocument(t *testing.T) {
	c := newClient(t)
	c.put("o", "first")
	read, unread, late := c.submit("a", "o", ""), c.submit("b", "o", ""), c.submit("c", "o", "")
	c.read(read)
	c.put("o", "second")
	for _, d := range []*Delivery{read, unread} {
		if d == unread {
			mentions(t, errors.New(c.read(d).Fault.Message), "was stored after its message")
		}
		ok(t, d.Ack(t.Context()))
	}
	next := c.submit("d", "o", "")
	equal(t, string(c.read(next).Body), "second")
	ok(t, next.Ack(t.Context()))
	mentions(t, errors.New(c.read(late).Fault.Message), "was stored after its message")
}

func TestObjectsThatCannotBeRead(t *testing.T) {
	c := newClient(t)
	ctx := t.Context()
	_, err := c.store.AddLink(ctx, "link", c.put("good", "text"))
	ok(t, err)
	c.put("empty", "")
	c.put("deleted", "text")
	ok(t, c.store.Delete(ctx, "deleted"))
	ok(t, c.stream("OBJ_WINNOW").Purge(ctx, jetstream.WithPurgeSubject("$O.WINNOW.C."+c.put("cut", "text").NUID)))
	// These have no chunks, so a fault about anything else shows that none were asked for.
	for name, description := range map[string]string{"huge": `{"nuid":"x","size":67108865}`, "odd": `{"nuid":">"}`} {
		_, err = c.js.Publish(ctx, bucket{name: "WINNOW"}.infoSubject(name), []byte(description))
		ok(t, err)
	}
	digests := map[Digest]bool{}
	for _, bad := range []struct{ name, body, says string }{
		{"missing", "", "is not in the object store"},
		{"deleted", "", "is not in the object store"},
		{"link", "", "is a link"},
		{"empty", "", "is empty"},
		{"cut", "", "does not match"},
		{"odd", "", "does not match"},
		{"huge", "", "too_long: the object \"huge\" is 67108865 bytes"},
		{"good", "text", "both a body and"},
		{"100%", "", "percent-encoded"},
		{strings.Repeat("x", 9000), "", "a name of more than"},
	} {
		d := c.submit("a", bad.name, bad.body)
		s := c.read(d)
		mentions(t, errors.New(s.Fault.Reason+": "+s.Fault.Message), bad.says)
		equal(t, []any{string(s.Body), s.ObjectIsGone && bad.body != "", digests[s.Digest]}, []any{bad.body, false, false})
		digests[s.Digest] = true
		ok(t, d.Ack(ctx))
	}
	equal(t, []bool{c.has("good"), c.has("huge")}, []bool{true, false})
	equal(t, digests[c.read(c.submit("a", "huge", "")).Digest], true) // a repeat is the same reject
}

func TestAFullObjectStoreStillGetsItsMarker(t *testing.T) {
	c := newClient(t)
	c.put("o", strings.Repeat("x", 4000))
	info := c.stream("OBJ_WINNOW").CachedInfo()
	info.Config.MaxBytes = int64(info.State.Bytes) + 1
	_, err := c.js.UpdateStream(t.Context(), info.Config)
	ok(t, err)
	d := c.submit("a", "o", "")
	c.read(d)
	ok(t, d.Ack(t.Context()))
	o, err := c.describeObject(t.Context(), "o")
	ok(t, err)
	equal(t, []any{o.earlierHolder().ID, c.held("OBJ_WINNOW")}, []any{"a", uint64(1)})
}

func TestAnOutageOfTheObjectStoreIsNoFault(t *testing.T) {
	c := newClient(t)
	c.put("o", "text")
	d := c.submit("a", "o", "")
	c.conn.Close()
	_, err := d.Read(t.Context(), maxText, nil)
	equal(t, errors.Is(err, ErrObjectStore), true)
}
