package jobs

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"
)

// maxUploadBytes bounds another client's object, unless a text may be longer. It is the default limit on a file.
const maxUploadBytes = 64 << 20

// StoredBytes returns the bytes of a document in the ledger, or nil if it has none.
type StoredBytes func(context.Context, Holder) ([]byte, error)

// fetched is a message's document, or the fault that stands for it.
type fetched struct {
	body, meta []byte
	fault      *Fault
	// digest is that of the document which could not be had, if it is known. Most likely
	// its job is over, in which case the digest finds that job and the fault is never used.
	digest Digest
}

// StatedSize is the length that Winnow's own commands give for a large document, or 0.
func (d *Delivery) StatedSize() int64 {
	size, _ := strconv.ParseInt(d.msg.Headers().Get(headerSize), 10, 64)
	return max(0, size)
}

// LargeSize is how many bytes [Delivery.Read] will fetch from the object store, or 0 if that is not known.
func (d *Delivery) LargeSize(ctx context.Context, maxTextBytes int) (int64, error) {
	if isPacked(d.msg.Headers()) {
		return d.StatedSize(), nil
	}
	if err := d.findUpload(ctx, maxTextBytes); err != nil || d.upload.fault != nil {
		return 0, err
	}
	return int64(d.upload.object.Size), nil
}

func (d *Delivery) findUpload(ctx context.Context, maxTextBytes int) error {
	place, err := d.msg.Metadata()
	if err != nil || d.upload != nil {
		return err
	}
	h := headers{Header: d.msg.Headers()}
	if name := h.get(headerObject); h.fault != nil {
		d.upload = &upload{fault: h.fault}
	} else if d.Size() > 0 {
		d.upload = &upload{fault: unreadable("the message has both a body and the header %s: send only one", headerObject)}
	} else if d.upload, err = d.queue.findUpload(ctx, name, place.Timestamp, max(maxUploadBytes, int64(maxTextBytes))); err != nil {
		return objectStoreError(err)
	}
	return nil
}

func (d *Delivery) fetchPacked(ctx context.Context) (c fetched, _ error) {
	content, err := d.queue.getObject(ctx, d.object())
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		digest, _ := hex.DecodeString(d.msg.Headers().Get(headerDigest)) // a broken one finds no job
		copy(c.digest[:], digest)
		c.fault = d.gone()
	} else if err != nil {
		return c, objectStoreError(err)
	}
	c.meta, c.body, _ = bytes.Cut(content, []byte("\n"))
	return c, nil
}

func (d *Delivery) fetchUpload(ctx context.Context, maxTextBytes int, stored StoredBytes) (fetched, error) {
	for tried := uint64(0); ; {
		if err := d.findUpload(ctx, maxTextBytes); err != nil {
			return fetched{}, err
		}
		o := d.upload.object
		if d.upload.fault != nil {
			return fetched{body: d.msg.Data(), fault: d.upload.fault}, nil
		} else if o.sequence == tried {
			return fetched{fault: damaged(o.Name)}, nil
		}
		if holder := o.earlierHolder(); holder != nil {
			body, err := stored(ctx, *holder)
			if err == nil && !hasDigest(body, o.Metadata[keyObjectDigest]) { // it has been pruned
				return fetched{fault: d.gone(), digest: holder.Digest}, nil
			}
			return fetched{body: body}, err
		}
		body, err := d.queue.readObject(ctx, o)
		if err == nil {
			return fetched{body: body}, nil
		} else if !errors.Is(err, errDamaged) {
			return fetched{}, objectStoreError(err)
		}
		tried, d.upload = o.sequence, nil // it may have been deleted or replaced meanwhile
	}
}

func (d *Delivery) gone() *Fault {
	return unreadable("the object %.200q that held the document is gone", d.object())
}
