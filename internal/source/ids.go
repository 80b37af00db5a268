package source

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"strconv"
)

// idAssigner turns one command's items into documents with distinct ids.
type idAssigner struct {
	inputs    []*input
	maxBody   int64
	seen      *idTable
	seed      maphash.Seed
	origins   []origin // indexed by idEntry.origin
	hasTraces bool
}

// An origin is a file or a folder, and what the numbers of its items count.
type origin struct{ name, unit string }

func newIDAssigner(inputs []*input, s *settings) *idAssigner {
	return &idAssigner{inputs: inputs, maxBody: s.MaxTextBytes, seen: newIDTable(), seed: maphash.MakeSeed(), hasTraces: hasBucket(inputs)}
}

// A naming is the id that an item is given.
type naming struct {
	id       string
	repeat   bool
	conflict *problem // why it cannot have its own id
}

func (d *idAssigner) assign(f *file, it item) (Document, error) {
	name, err := d.name(f, &it)
	if err != nil {
		return Document{}, err
	}
	return d.document(f, it, name), nil
}

// name gives an item its id. It leaves in the item the hashes by which it can be named again without its content.
func (d *idAssigner) name(f *file, it *item) (n naming, err error) {
	content := it.content()
	if it.sum == 0 {
		it.sum = d.sum(content)
	}
	here := idEntry{content: it.sum, origin: d.originOf(f, *it), line: uint32(it.line)}
	switch {
	case it.line == 0 && !f.stream:
		n.id, n.repeat, n.conflict, err = d.ofFile(f, content, here)
	case it.id == "":
		if it.hash == "" {
			it.hash = contentID(content, it.others)
		}
		n.id, n.repeat, err = d.ofContent(f, *it, it.hash, here)
	default:
		n.id, n.repeat, n.conflict, err = d.reserve(it.id, content, here)
	}
	if err != nil {
		return naming{}, fmt.Errorf("remember ids in a temporary file (see TMPDIR): %w", err)
	}
	return n, nil
}

// sum tells contents apart. Where it is stored in a [Trace], it must be the same for every command.
func (d *idAssigner) sum(content []byte) uint64 {
	if !d.hasTraces {
		return maphash.Bytes(d.seed, content)
	}
	sum := sha256.Sum256(content)
	return binary.BigEndian.Uint64(sum[:])
}

func (d *idAssigner) document(f *file, it item, name naming) Document {
	doc := Document{
		ID: name.id, Repeat: name.repeat, Kind: f.format.kind, Body: it.text, MediaType: it.mediaType,
		Modified: f.modified, FormerBody: it.formerText, Meta: meta(it.others),
	}
	conflict := name.conflict
	if it.line == 0 && !f.stream && conflict == nil {
		doc.Path = printable(f.realPath())
	}
	if conflict != nil && it.problem != nil {
		conflict = &problem{reason: it.problem.reason, cause: it.problem.cause + "; also, " + conflict.cause}
	}
	if p := cmp.Or(conflict, it.problem); p != nil {
		doc.MediaType, doc.FormerBody = "", nil
		doc.Body = bytes.Clone(it.raw[:min(int64(len(it.raw)), d.maxBody)])
		doc.Fault = &Fault{Reason: p.reason, Message: printable(origin{f.name, it.unit}.place(it.line) + ": " + p.cause)}
	}
	return doc
}

// ofFile gives a whole file the id of its path, from the first input that led to it.
func (d *idAssigner) ofFile(f *file, content []byte, here idEntry) (id string, repeat bool, conflict *problem, err error) {
	place := d.placeOf(f, item{})
	first, err := d.earlier(place)
	switch {
	case err != nil:
		return "", false, nil, err
	case first.count == 0:
		if id, repeat, conflict, err = d.reserve(pathID(f.id), content, here); err == nil && conflict == nil {
			err = d.remember(place, idEntry{origin: uint32(f.input.index)})
		}
		return id, repeat, conflict, err
	}
	own := pathID(d.inputs[first.origin].idOf(f.realPath()))
	if id, repeat, conflict, err = d.reserve(own, content, here); conflict != nil {
		conflict = unreadable("the file was already read as %q, with other text: name it only once", own)
	}
	return id, repeat, conflict, err
}

// ofContent gives an item with no id the hash of its content, numbered unless the same row has been read before.
func (d *idAssigner) ofContent(f *file, it item, hash string, here idEntry) (id string, repeat bool, err error) {
	place := d.placeOf(f, it)
	first, err := d.earlier(place)
	if err != nil || first.count > 0 && first.content == maphash.String(d.seed, hash) {
		return numbered(hash, first.line), true, err
	}
	number, err := d.nextNumber(hash, here)
	if err == nil {
		err = d.remember(place, idEntry{content: maphash.String(d.seed, hash), line: number})
	}
	return numbered(hash, number), false, err
}

// nextNumber takes the first number that gives base an id that is free.
func (d *idAssigner) nextNumber(base string, here idEntry) (uint32, error) {
	for {
		first, err := d.seen.add(base, here)
		if err != nil || first.count == 1 {
			return 1, err
		}
		// A row may have given itself the same id.
		if other, err := d.seen.add(numbered(base, first.count), here); err != nil || other.count == 1 {
			return first.count, err
		}
	}
}

// numbered returns base for 1, then base#2, base#3 and so on.
func numbered(base string, number uint32) string {
	if number == 1 {
		return base
	}
	return base + "#" + strconv.Itoa(int(number))
}

// reserve gives a document its own id, unless other content has it. Then the id
// gets a suffix from the content, which no other row's place or number affects.
func (d *idAssigner) reserve(own string, content []byte, here idEntry) (id string, repeat bool, conflict *problem, err error) {
	for id = own; ; id = withDigest(id, append([]byte(id), content...), 4) {
		first, err := d.seen.add(id, here)
		if err != nil || first.content == here.content {
			return id, first.count > 1, conflict, err
		}
		if conflict == nil {
			conflict = d.conflictWith(first, own)
		}
	}
}

func (d *idAssigner) conflictWith(first idEntry, id string) *problem {
	from, advice := d.origins[first.origin], "give each row its own id"
	if first.line == 0 {
		from.name, advice = from.name+id, "name a folder that holds both, so that their ids differ"
	}
	return unreadable("the id %q is already used, with other text, by %s: %s", id, from.place(int(first.line)), advice)
}

// originOf is the index of a name that helps to find the item again: a row's
// file, or the folder from which a whole file's id leads to it. So the names
// grow with the files of rows, not with the documents.
func (d *idAssigner) originOf(f *file, it item) uint32 {
	from := origin{f.name, it.unit}
	if it.line == 0 && !f.stream {
		from.name = f.input.parent()
	}
	if len(d.origins) == 0 || d.origins[len(d.origins)-1] != from {
		d.origins = append(d.origins, from)
	}
	return uint32(len(d.origins) - 1)
}

func (o origin) place(line int) string {
	if line == 0 {
		return o.name
	}
	return fmt.Sprintf("%s, %s %d", o.name, cmp.Or(o.unit, "line"), line)
}
