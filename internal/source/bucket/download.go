package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// maxTries is how often a download is started anew, and how often in a row it is resumed to no avail.
const maxTries = 3

// Download gives all of the object under a key to a writer, and returns the version that it was.
// It calls start once the size is known, and again if it has to start anew. A nil writer ends it early.
func (b *Bucket) Download(ctx context.Context, key string, start func(Object) (io.Writer, error)) (Object, error) {
	for tries := 1; ; tries++ {
		d := download{bucket: b, object: Object{Key: key}, start: start}
		if err := d.run(ctx); tries == maxTries || !errors.Is(err, errReplaced) && !errors.Is(err, errDamaged) {
			return d.object, err
		}
	}
}

var (
	errCut     = errors.New("the download was cut short")
	errDamaged = errors.New("the download does not match the object's checksum or size")
)

// A download is of one version of an object.
type download struct {
	bucket  *Bucket
	object  Object
	start   func(Object) (io.Writer, error)
	to      io.Writer
	written int64
}

func (d *download) run(ctx context.Context) error {
	for failures := 0; ; {
		before := d.written
		err := d.getRest(ctx)
		if failures++; d.written > before {
			failures = 0
		}
		if !errors.Is(err, errCut) || failures == maxTries || ctx.Err() != nil {
			return err
		}
	}
}

func (d *download) getRest(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(patience, func() { cancel(errSilent) })
	defer silence.Stop()

	request := &s3.GetObjectInput{Bucket: &d.bucket.name, Key: &d.object.Key}
	if d.written > 0 {
		request.Range, request.IfMatch = new(fmt.Sprintf("bytes=%d-", d.written)), &d.object.ETag
	}
	response, err := call(ctx, d.bucket, d.bucket.client.GetObject, request)
	if err != nil {
		return d.bucket.explain(ctx, err, "s3:GetObject")
	}
	defer response.Body.Close()
	switch {
	case response.ContentLength == nil:
		return errors.New("the server does not say how long the object is, so a download that is cut short would go unnoticed")
	case d.written == 0:
		d.object = Object{d.object.Key, aws.ToString(response.ETag), *response.ContentLength, aws.ToTime(response.LastModified)}
		if d.to, err = d.start(d.object); d.to == nil || err != nil {
			return err
		}
	case aws.ToString(response.ETag) != d.object.ETag: // a server may ignore If-Match
		return errReplaced
	case *response.ContentLength != d.object.Size-d.written: // or Range
		return errDamaged
	}

	for buffer := make([]byte, min(d.object.Size+1, 256<<10)); ; silence.Reset(patience) {
		n, readErr := response.Body.Read(buffer)
		if _, err := d.to.Write(buffer[:n]); err != nil {
			return err
		}
		switch d.written += int64(n); {
		case readErr == nil:
		case d.written < d.object.Size && ctx.Err() != nil:
			return fmt.Errorf("%w: %w", errCut, context.Cause(ctx))
		case d.written < d.object.Size:
			return fmt.Errorf("%w: %w", errCut, readErr)
		case errors.Is(readErr, io.EOF):
			return nil
		default:
			return errDamaged
		}
	}
}

// Start returns the first n bytes of the object under a key, which must have that many.
func (b *Bucket) Start(ctx context.Context, key string, n int64) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	defer cancel()
	response, err := call(ctx, b, b.client.GetObject, &s3.GetObjectInput{Bucket: &b.name, Key: &key, Range: new(fmt.Sprintf("bytes=0-%d", n-1))})
	if err != nil {
		return nil, b.explain(ctx, err, "s3:GetObject")
	}
	defer response.Body.Close()
	start := make([]byte, n)
	if _, err := io.ReadFull(response.Body, start); err != nil {
		return nil, fmt.Errorf("%w: %w", errCut, err)
	}
	return start, nil
}
