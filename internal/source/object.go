package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"

	"winnow/internal/source/bucket"
	"winnow/internal/source/convert/archive"
	"winnow/internal/tempfile"
)

const (
	// maxInMemory is the size of the largest object that is not downloaded to a temporary file.
	maxInMemory = 4 << 20
	// sniffedBytes is how much is downloaded of an object that is too large, unless it holds rows.
	sniffedBytes = 2 << 20
)

// An object is a file in a bucket. It is downloaded whole before it is read, so
// that no format can take a failure of the network for the end of the file, or for damage.
type object struct {
	bucket.Object
	input  *input
	id     string
	format format

	fetching sync.Once
	data     []byte
	spilled  *tempfile.File // holds the content in place of data
	err      error

	// recalled is the first part of what it held, if it need not be downloaded since the batch has all that.
	recalled *Part
	// passedOver says that it is not in the sample.
	passedOver bool
}

// An outage is a failure to list or download. It ends the reading, and is no document's fault.
type outage struct{ error }

func (e outage) Unwrap() error { return e.error }

func (o *object) address() string { return o.input.prefix.root + o.Key }

func (o *object) isNamed() bool { return o.input.prefix.named != nil }

func (o *object) isArchive(s *settings) bool {
	return archive.IsZip(o.Key) && (s.Format == "" || !o.isNamed())
}

// fetch downloads the object, unless that has been done. Any goroutine may call it.
func (o *object) fetch(s *settings) {
	o.fetching.Do(func() {
		if err := o.download(s); err != nil {
			o.err = outage{fmt.Errorf("read %s: %w", printable(o.address()), err)}
		}
	})
}

// content waits for the download. An object that is too large has none.
func (o *object) content(s *settings) (io.ReaderAt, error) {
	o.fetch(s)
	if o.spilled != nil {
		return o.spilled, o.err
	}
	return bytes.NewReader(o.data), o.err
}

// download takes the object as it now is, which may not be as it was listed.
func (o *object) download(s *settings) error {
	limit, err := o.sizeLimit(s)
	if err != nil || o.Size > limit {
		o.refuse()
		return err
	}
	var buffer *bytes.Buffer
	found, err := o.input.prefix.bucket.Download(s.ctx, o.Key, func(found bucket.Object) (_ io.Writer, err error) {
		o.discard()
		switch buffer = nil; {
		case found.Size > limit:
			o.refuse()
			return nil, nil
		case found.Size <= maxInMemory:
			buffer = bytes.NewBuffer(make([]byte, 0, found.Size))
			return buffer, nil
		}
		if o.spilled, err = tempfile.New(); err != nil {
			return nil, fmt.Errorf("make a temporary file (see TMPDIR): %w", err)
		}
		return o.spilled, nil
	})
	if o.ETag, o.Size, o.Modified = found.ETag, found.Size, found.Modified; buffer != nil {
		o.data = buffer.Bytes()
	}
	return err
}

// refuse leaves the object to its format, which rejects it by its size alone.
func (o *object) refuse() {
	if o.format.unpacked != nil {
		o.format = *o.format.unpacked
	}
}

// sizeLimit is the size above which the object would be rejected whatever it holds.
func (o *object) sizeLimit(s *settings) (int64, error) {
	switch {
	case o.isArchive(s):
		return noLimit, nil
	case o.format.rows && !s.WholeFiles && o.format.kind == "xlsx":
		return workbookFactor * s.MaxFileBytes, nil
	case o.format.rows && !s.WholeFiles:
		return noLimit, nil
	case o.format.kind != "text" || o.Size <= s.MaxFileBytes:
		return s.MaxFileBytes, nil
	}
	// Only its start can tell whether it holds rows.
	start, err := o.input.prefix.bucket.Start(s.ctx, o.Key, min(o.Size, sniffedBytes))
	f := &file{name: o.address(), input: o.input, format: o.format, size: o.Size}
	defer f.close()
	if _, _ = f.format.open(f, bytes.NewReader(start), s.quiet()); f.format.kind == "text" || f.format.kind == otherKind { // an error is met again
		return s.MaxFileBytes, err
	}
	return noLimit, err
}

// walk lists the object's files, and reports whether to go on.
func (o *object) walk(s *settings, skipped func(), yield func(*file) bool) bool {
	if !o.isArchive(s) {
		return yield(&file{name: o.address(), id: o.id, input: o.input, format: o.format, size: o.Size, modified: o.Modified, listed: !o.isNamed(), object: o})
	}
	content, err := o.content(s)
	if err != nil {
		return yield(&file{name: o.address(), id: o.id, input: o.input, err: err})
	}
	return newWalker(o.input, s, skipped, yield).walkEntries(o.address(), o.id, content, o.Size, o.Modified)
}

// openObject is [file.content] for an object, whose size is sure only once it is downloaded.
func (f *file) openObject(s *settings) (io.Reader, error) {
	content, err := f.object.content(s)
	f.format, f.size, f.modified = f.object.format, f.object.Size, f.object.Modified
	return io.NewSectionReader(content, 0, noLimit), err
}

// canGoOnWithout reports whether an error is about this object alone, so that the others can still be read.
func (o *object) canGoOnWithout(err error) bool {
	return !o.isNamed() && (errors.Is(err, bucket.ErrGone) || errors.Is(err, bucket.ErrArchived) || errors.Is(err, bucket.ErrDenied))
}

// isOneDocument reports whether the object's name says so. A text file nearly always is.
func (o *object) isOneDocument(s *settings) bool {
	isPlain := o.format.kind != "text" || strings.EqualFold(path.Ext(o.Key), ".txt")
	return isPlain && !o.format.rows && !o.isArchive(s)
}

// release waits for a download that has begun, and frees it.
func (o *object) release() {
	o.fetching.Do(func() {})
	o.discard()
}

func (o *object) discard() {
	if o.spilled != nil {
		_ = o.spilled.Close()
	}
	o.data, o.spilled = nil, nil
}
