package source

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"winnow/internal/source/bucket"
)

// The limits on the objects that wait for their turn to be read. One that is larger than maxBytesAhead waits alone.
const (
	maxObjectsAhead   = 1000
	maxDownloadsAhead = 10 // the connections that the SDK keeps open
	maxBytesAhead     = 64 << 20
)

// objectDocuments yields the documents of an input in a bucket. An error comes last.
func (r *Reader) objectDocuments(in *input, ids *idAssigner) iter.Seq2[Document, error] {
	s := r.settings
	return func(yield func(Document, error) bool) {
		s.takenWhole = 0
		defer s.noteWholeFiles()
		for o, err := range downloadAhead(s, r.sample.choose(s, r.recall(in.objects(s, s.countSkipped)))) {
			if err == nil {
				err = r.readObject(o, ids, func(doc Document) bool { return yield(doc, nil) })
			}
			switch {
			case err == nil:
			case errors.Is(err, errStopped):
				return
			case o == nil || !o.canGoOnWithout(err):
				yield(Document{}, err)
				return
			default: // a reject would take the place of the record that it may have from an earlier day
				s.note("%v", err)
				if !errors.Is(err, bucket.ErrGone) { // which is no longer part of the input
					s.omissions.add(err.Error())
				}
			}
		}
	}
}

// errStopped says that the caller wants no more documents.
var errStopped = errors.New("stopped")

// downloadAhead yields objects in order, while the next few are being downloaded. Each is released after its turn.
func downloadAhead(s *settings, objects iter.Seq2[*object, error]) iter.Seq2[*object, error] {
	return func(yield func(*object, error) bool) {
		type waiting struct {
			*object
			downloads int
			bytes     int64
		}
		var queue []waiting
		var total waiting
		defer func() {
			for _, w := range queue {
				go w.release() // a download ends when the reader is closed
			}
		}()
		yieldFirst := func() bool {
			w := queue[0]
			defer w.release()
			queue[0], queue = waiting{}, queue[1:]
			total.downloads, total.bytes = total.downloads-w.downloads, total.bytes-w.bytes
			return yield(w.object, nil)
		}
		var listErr error
		for o, err := range objects {
			if listErr = err; err != nil {
				break
			}
			next := waiting{object: o}
			if o.recalled != nil {
				next.bytes = o.recalled.size()
			} else if !o.passedOver {
				next.downloads, next.bytes = 1, o.Size
			}
			for len(queue) == maxObjectsAhead || total.downloads+next.downloads > maxDownloadsAhead ||
				len(queue) > 0 && total.bytes+next.bytes > maxBytesAhead {
				if !yieldFirst() {
					return
				}
			}
			queue = append(queue, next)
			total.downloads, total.bytes = total.downloads+next.downloads, total.bytes+next.bytes
			if next.downloads > 0 {
				go o.fetch(s)
			}
		}
		for len(queue) > 0 {
			if !yieldFirst() {
				return
			}
		}
		if listErr != nil {
			yield(nil, listErr)
		}
	}
}

// readObject gives an object's documents to yield, each with its [Trace].
func (r *Reader) readObject(o *object, ids *idAssigner, yield func(Document) bool) error {
	s := r.settings
	if o.passedOver {
		if !yield(Document{ID: pathID(o.id), ListedKind: o.format.kind, ListedBytes: o.Size, PassedOver: true}) {
			return errStopped
		}
		return nil
	}
	rest, err := r.replay(o, ids, yield)
	if err != nil || rest == nil {
		return err
	}
	if _, err := o.content(s); err != nil {
		return err
	}
	version := o.version()
	if *rest != (remainder{}) && version != o.recalled.Version {
		return fmt.Errorf("read %s: the object was replaced while it was being read", printable(o.address()))
	}
	if err := o.check(s); err != nil {
		return err
	}

	// Each document is held back until it is known whether it is the last.
	var held *Document
	index, isWhole := -1, true
	for f := range o.files(s, s.countSkipped) {
		for it, err := range f.items(s) {
			isWhole = isWhole && !it.hidesRows
			if index++; err == nil && index < rest.index {
				continue
			}
			name := rest.name
			if index == rest.index && name.id != "" {
				it.hash, it.sum = rest.hash, rest.sum
			} else if err == nil {
				name, err = ids.name(f, &it)
			}
			if held != nil && !yield(*held) {
				return errStopped
			} else if err != nil {
				return err
			}
			held = new(ids.document(f, it, name))
			held.Trace = &Trace{
				Version: version, Index: index, Entry: []byte(strings.TrimPrefix(f.id, o.id)), Unit: it.unit, Line: it.line,
				OwnID: it.id, Hash: it.hash, Sum: it.sum, ID: held.ID, Repeat: held.Repeat, Meta: held.Meta,
			}
			if it.line == 0 && o.isOneDocument(s) {
				held.ListedKind, held.ListedBytes = o.format.kind, o.Size
			} else if o.isOneDocument(s) {
				r.sample.distrust(o)
			}
		}
	}
	if held != nil {
		// An object with no last document is never recalled, so each run says that rows are missing.
		if held.Trace.Last = isWhole; !yield(*held) {
			return errStopped
		}
	}
	return nil
}

func (o *object) files(s *settings, skipped func()) iter.Seq[*file] {
	return func(yield func(*file) bool) { o.walk(s, skipped, yield) }
}

// A UsageError is one that [Open] would have returned for a file on disk. An object is checked only once it is downloaded.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

func (o *object) check(s *settings) error {
	if o.format.kind == parquetKind {
		if err := o.input.prefix.checkForTableLog(); err != nil {
			return err
		}
	}
	taken := s.takenWhole
	defer func() { s.takenWhole = taken }() // they are counted when they are read
	for f := range o.files(s, func() {}) {
		check := f.checkListed
		if !f.listed {
			check = f.check
		}
		if err := check(s); err != nil {
			return UsageError{err}
		}
	}
	return nil
}
