package source

import (
	"bufio"
	"encoding/binary"
	"hash/maphash"
	"io"

	"winnow/internal/tempfile"
)

// An idEntry is what is remembered of the first document with some id.
type idEntry struct {
	content uint64 // a hash
	origin  uint32
	line    uint32
	count   uint32 // how often the id has been added; 0 marks a free slot
}

// A slot is a 96-bit hash of an id, then an idEntry. With a hash that long, two
// of a billion ids are confused once in a hundred billion commands.
const (
	slotSize    = 32
	bucketSize  = 64 * slotSize
	memoryLimit = 2 << 20 // some 35,000 ids
)

// An idTable is a hash table of ids that moves to a temporary file as it
// grows, so that memory stays flat. The system's cache keeps it fast: an id
// costs one read of a bucket and one write of a slot.
type idTable struct {
	store  storage
	bits   int // the leading bits of a hash that choose its bucket
	seeds  [2]maphash.Seed
	bucket []byte
}

func newIDTable() *idTable {
	return &idTable{
		store:  make(memory, bucketSize),
		seeds:  [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()},
		bucket: make([]byte, bucketSize),
	}
}

// add counts one more use of id, and returns its first entry, which is here if it is new.
func (t *idTable) add(id string, here idEntry) (idEntry, error) {
	s, offset, err := t.slotOf(id)
	if err != nil {
		return idEntry{}, err
	}
	if !s.free() {
		here = s.entry()
	}
	here.count++
	s.setEntry(here)
	_, err = t.store.WriteAt(s, offset)
	return here, err
}

// find returns the first entry of id, whose count is 0 if there has been none.
func (t *idTable) find(id string) (idEntry, error) {
	s, _, err := t.slotOf(id)
	if err != nil {
		return idEntry{}, err
	}
	return s.entry(), nil
}

// slotOf returns a copy of the slot that has id or is free to take it, and its place in the store.
func (t *idTable) slotOf(id string) (slot, int64, error) {
	high, low := maphash.String(t.seeds[0], id), uint32(maphash.String(t.seeds[1], id))
	for {
		offset := int64(high>>(64-t.bits)) * bucketSize
		if _, err := t.store.ReadAt(t.bucket, offset); err != nil {
			return nil, 0, err
		}
		for at := 0; at < bucketSize; at += slotSize {
			if s := slot(t.bucket[at : at+slotSize]); s.free() || s.high() == high && s.low() == low {
				s.setHash(high, low)
				return s, offset + int64(at), nil
			}
		}
		if err := t.grow(); err != nil {
			return nil, 0, err
		}
	}
}

// grow splits every bucket in two, in one pass from start to end.
func (t *idTable) grow() error {
	size := int64(bucketSize) << t.bits
	next, err := newStorage(2 * size)
	if err != nil {
		return err
	}
	if err := t.splitInto(io.NewOffsetWriter(next, 0), size); err != nil {
		_ = next.Close()
		return err
	}
	t.close()
	t.store = next
	t.bits++
	return nil
}

func (t *idTable) splitInto(next io.Writer, size int64) error {
	old := bufio.NewReaderSize(io.NewSectionReader(t.store, 0, size), 32*bucketSize)
	pair := make([]byte, 2*bucketSize)
	for range size / bucketSize {
		if _, err := io.ReadFull(old, t.bucket); err != nil {
			return err
		}
		clear(pair)
		ends := [2]int{0, bucketSize}
		for at := 0; at < bucketSize; at += slotSize {
			if s := slot(t.bucket[at : at+slotSize]); !s.free() {
				half := s.high() >> (63 - t.bits) & 1
				ends[half] += copy(pair[ends[half]:], s)
			}
		}
		// Writing a page at a time keeps the cache's pages small, and later writes to them cheap.
		if _, err := next.Write(pair); err != nil {
			return err
		}
	}
	return nil
}

func (t *idTable) close() { _ = t.store.Close() } // nothing in it outlives the command

type slot []byte

func (s slot) word(at int) uint32 { return binary.LittleEndian.Uint32(s[at:]) }
func (s slot) high() uint64       { return binary.LittleEndian.Uint64(s) }
func (s slot) low() uint32        { return s.word(8) }
func (s slot) free() bool         { return s.word(28) == 0 }

func (s slot) setHash(high uint64, low uint32) {
	binary.LittleEndian.PutUint64(s, high)
	binary.LittleEndian.PutUint32(s[8:], low)
}

func (s slot) setEntry(e idEntry) {
	binary.LittleEndian.PutUint64(s[12:], e.content)
	binary.LittleEndian.PutUint32(s[20:], e.origin)
	binary.LittleEndian.PutUint32(s[24:], e.line)
	binary.LittleEndian.PutUint32(s[28:], e.count)
}

func (s slot) entry() idEntry {
	return idEntry{content: binary.LittleEndian.Uint64(s[12:]), origin: s.word(20), line: s.word(24), count: s.word(28)}
}

type storage interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

func newStorage(size int64) (storage, error) {
	if size <= memoryLimit {
		return make(memory, size), nil
	}
	file, err := tempfile.New()
	if err != nil {
		return nil, err
	}
	return file, nil
}

type memory []byte

func (m memory) ReadAt(p []byte, offset int64) (int, error)  { return copy(p, m[offset:]), nil }
func (m memory) WriteAt(p []byte, offset int64) (int, error) { return copy(m[offset:], p), nil }
func (memory) Close() error                                  { return nil }
