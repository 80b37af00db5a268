package source

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"winnow/internal/lists"
)

// readingRules is part of every [Version]. Raise it when the same bytes and options come to give other documents.
const readingRules = 1

// A Version names an object, and all that decides which documents it gives.
type Version struct {
	// Object is a hash of its address, and Stamp one of its ETag, its size and the options.
	Object, Stamp [16]byte
}

// A Trace is all that is needed to yield one of an object's documents again, apart from its body.
// Its JSON is stored, and must stay readable.
type Trace struct {
	Version Version `json:"-"`
	// Index counts the object's documents from 0.
	Index int  `json:"-"`
	Last  bool `json:"last,omitempty"`

	// These are what its id is made from. Entry follows the object's id in that of a file in an archive.
	Entry []byte `json:"entry,omitempty"`
	Unit  string `json:"unit,omitempty"`
	Line  int    `json:"line,omitempty"`
	OwnID string `json:"own_id,omitempty"`
	Hash  string `json:"hash,omitempty"`
	Sum   uint64 `json:"sum"`

	// These are as in its [Document].
	ID     string `json:"id"`
	Repeat bool   `json:"repeat,omitempty"`
	Meta   []byte `json:"meta,omitempty"`

	// These stand for its body, and are set by whoever stores the trace.
	Digest []byte `json:"digest"`
	Bytes  int    `json:"bytes"`
	IsFile bool   `json:"is_file,omitempty"`
}

// A Part is the traces of some of an object's documents in a row. It has none if they are not known.
type Part struct {
	Version Version
	// First is the index of the first of them.
	First  int
	Traces []Trace
}

func (p *Part) isLast() bool { return p.Traces[len(p.Traces)-1].Last }

func (p *Part) size() (bytes int64) {
	const perTrace = 300
	for _, t := range p.Traces {
		bytes += int64(perTrace + len(t.Meta))
	}
	return bytes
}

// Memory knows what objects held when they were last read for a batch.
type Memory interface {
	// Load fills in the traces of the first of some parts, at least one, and returns those.
	Load(parts []Part) ([]Part, error)
	// Has reports for each document whether the batch has no need of its body.
	Has(docs []Document) ([]bool, error)
}

// Recall makes Documents do without downloading the objects whose documents a batch already has. Those are then Recalled.
func (r *Reader) Recall(memory Memory) { r.memory = memory }

// HasBucket reports whether any input is in a bucket. A nil Reader has none.
func (r *Reader) HasBucket() bool { return r != nil && hasBucket(r.inputs) }

func hasBucket(inputs []*input) bool {
	return slices.ContainsFunc(inputs, func(in *input) bool { return in.prefix != nil })
}

func (o *object) version() Version {
	etag := o.ETag
	if etag == "" {
		etag = o.Modified.UTC().Format(time.RFC3339)
	}
	address := sha256.Sum256([]byte(o.address()))
	stamp := sha256.Sum256(fmt.Appendf(nil, "%q %d %s", strings.Trim(etag, `"`), o.Size, o.input.prefix.reading))
	return Version{[16]byte(address[:]), [16]byte(stamp[:])}
}

// readingOf spells out the rules and options by which a prefix is read, including any option that is added later.
func readingOf(p *prefix, s *settings) string {
	o := s.Options
	if p.named == nil {
		o.Format = ""
	}
	o.Note, o.Stdin, o.Skip, o.SkipFiles = nil, nil, nil, nil
	return fmt.Sprintf("%d %t %#v", readingRules, s.wantsRows, o)
}

// recall marks the objects whose documents the batch has, a page at a time.
func (r *Reader) recall(objects iter.Seq2[*object, error]) iter.Seq2[*object, error] {
	if r.memory == nil {
		return objects
	}
	return func(yield func(*object, error) bool) {
		var page []*object
		flush := func() bool {
			for len(page) > 0 {
				n, err := r.recallSome(page)
				if err != nil {
					yield(nil, err)
					return false
				}
				for i, o := range page[:n] {
					if page[i] = nil; !yield(o, nil) {
						return false
					}
				}
				page = page[n:]
			}
			return true
		}
		for o, err := range objects {
			if err != nil {
				_ = flush() && yield(nil, err)
				return
			}
			if page = append(page, o); len(page) == maxObjectsAhead && !flush() {
				return
			}
		}
		flush()
	}
}

// recallSome decides about the first of some objects, and returns how many those are.
func (r *Reader) recallSome(objects []*object) (int, error) {
	parts, err := r.memory.Load(lists.Map(objects, func(o *object) Part { return Part{Version: o.version()} }))
	if err != nil {
		return 0, err
	}
	var docs []Document
	for i, part := range parts {
		docs = append(docs, objects[i].documentsOf(part)...)
	}
	has, err := r.memory.Has(docs)
	for i := 0; i < len(parts) && err == nil; i++ {
		part := parts[i]
		hasAll := len(part.Traces) > 0 && !slices.Contains(has[:len(part.Traces)], false)
		if has = has[len(part.Traces):]; hasAll {
			hasAll, err = r.hasRest(objects[i], part)
		}
		if hasAll {
			objects[i].recalled = &part
		}
	}
	return len(parts), err
}

// hasRest reports whether the batch has all the documents that follow a part.
func (r *Reader) hasRest(o *object, part Part) (_ bool, err error) {
	for !part.isLast() {
		if part, err = r.nextPart(part); err != nil || len(part.Traces) == 0 {
			return false, err
		}
		if has, err := r.memory.Has(o.documentsOf(part)); err != nil || slices.Contains(has, false) {
			return false, err
		}
	}
	return true, nil
}

func (r *Reader) nextPart(part Part) (Part, error) {
	parts, err := r.memory.Load([]Part{{Version: part.Version, First: part.First + len(part.Traces)}})
	if err != nil {
		return Part{}, err
	}
	return parts[0], nil
}

// documentsOf is the documents of a part, if the rest of the input gives them the ids that they had.
func (o *object) documentsOf(part Part) []Document {
	return lists.Map(part.Traces, func(t Trace) Document {
		doc := Document{ID: t.ID, Meta: t.Meta, Repeat: t.Repeat, Trace: &t, Recalled: true}
		if f := o.fileOf(t); t.Line == 0 {
			doc.ID, doc.Path, doc.Repeat = pathID(f.id), printable(f.realPath()), false
		}
		return doc
	})
}

func (o *object) fileOf(t Trace) *file {
	return &file{name: o.address() + string(t.Entry), id: o.id + string(t.Entry), input: o.input}
}

// A remainder is the documents of an object that have to be read.
type remainder struct {
	index int
	// These are those of the first, if it has been given its id.
	name naming
	hash string
	sum  uint64
}

// replay yields an object's recalled documents, and returns what remains, or nil. They are given their ids as
// if they were read, since that decides the ids of others. One whose id has changed needs its body after all.
func (r *Reader) replay(o *object, ids *idAssigner, yield func(Document) bool) (_ *remainder, err error) {
	if o.recalled == nil {
		return &remainder{}, nil
	}
	for part := *o.recalled; ; {
		for i, doc := range o.documentsOf(part) {
			t := doc.Trace
			name, err := ids.name(o.fileOf(*t), &item{line: t.Line, unit: t.Unit, id: t.OwnID, hash: t.Hash, sum: t.Sum})
			switch {
			case err != nil:
				return nil, err
			case name.conflict != nil: // its id is then made from its body
				return &remainder{index: part.First + i}, nil //nolint:nilerr // it is reported when the document is read
			case t.Line != 0 && name.id != doc.ID, doc.Repeat && !name.repeat:
				return &remainder{part.First + i, name, t.Hash, t.Sum}, nil
			}
			if doc.ID, doc.Repeat = name.id, name.repeat; !yield(doc) {
				return nil, errStopped
			}
		}
		if part.isLast() {
			return nil, nil
		}
		if part, err = r.nextPart(part); err != nil || len(part.Traces) == 0 {
			return &remainder{index: part.First}, err
		}
	}
}
