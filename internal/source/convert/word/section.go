package word

import (
	"cmp"
	"crypto/sha256"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/numeral"
	"winnow/internal/source/convert/ooxml"
)

// A section is a stretch of the body with its own headers, footers and numbering of notes.
type section struct {
	blocks     []*ooxml.Node
	properties *ooxml.Node
}

// sections cuts the body after each block that has a section's properties.
func sections(root *ooxml.Node) []section {
	all := make([]section, 1)
	for _, n := range blocksIn(root) {
		if all[len(all)-1].properties != nil {
			all = append(all, section{})
		}
		last := &all[len(all)-1]
		last.blocks = append(last.blocks, n)
		if n.Name() == "sectPr" {
			last.properties = n
		} else if !isDeleted(n.Child("pPr", "rPr")) {
			last.properties = n.Child("pPr", "sectPr")
		}
	}
	return all
}

// margins keeps track of headers and footers.
type margins struct {
	// current has the id of each kind, since a section that names none has that of the one before.
	current map[[2]string]string
	parts   map[*ooxml.Part]bool
	written map[[sha256.Size]byte]bool
}

func newMargins() margins {
	return margins{map[[2]string]string{}, map[*ooxml.Part]bool{}, map[[sha256.Size]byte]bool{}}
}

// isNew reports whether nothing with a part's content has been written.
func (m margins) isNew(part *ooxml.Part) bool {
	if part == nil || m.parts[part] {
		return false
	}
	sum := sha256.Sum256(part.Root().AppendTo(nil))
	isNew := !m.written[sum]
	m.parts[part], m.written[sum] = true, true
	return isNew
}

// writeMargins writes the headers or the footers that a section uses, unless an earlier one did.
func (d *document) writeMargins(section *ooxml.Node, reference string) {
	if d.depth > 0 { // an inserted file takes those of the outer one
		return
	}
	for n := range section.All(reference, "sectPrChange") {
		d.margins.current[[2]string{n.Name(), cmp.Or(n.Attr("type"), "default")}] = n.Attr("r:id")
	}
	for _, kind := range []string{"first", "default", "even"} {
		if kind == "first" && !section.Child("titlePg").On() || kind == "even" && !d.settings.Child("evenAndOddHeaders").On() {
			continue
		}
		part, err := d.main.Part(d.margins.current[[2]string{reference, kind}])
		if d.Fail(err); d.margins.isNew(part) {
			d.Separate(draft.ParagraphGap)
			d.findControls(part.Root())
			d.InMargin = true
			d.newStory(part).blocks(blocksIn(part.Root()))
			d.InMargin = false
		}
	}
}

// notes are a document's footnotes or its endnotes, which are numbered in the order of their references.
type notes struct {
	part       *ooxml.Part
	properties string // the name of the element that says how they are numbered
	format     string
	unwritten  map[string]*ooxml.Node // by id
	count      int
	start      int
	waiting    []note
}

type note struct {
	mark    string
	content *ooxml.Node
}

func newNotes(part *ooxml.Part, properties, format string) *notes {
	n := &notes{part: part, properties: properties, format: format, unwritten: map[string]*ooxml.Node{}}
	for _, content := range part.Root().Children() {
		n.unwritten[content.Attr("id")] = content
	}
	return n
}

func (n *notes) startSection(section, settings *ooxml.Node) {
	property := func(name string) *ooxml.Node {
		return cmp.Or(section.Child(n.properties, name), settings.Child(n.properties, name))
	}
	n.format, n.start = cmp.Or(property("numFmt").Val(), n.format), property("numStart").Int("val", 1)
	if property("numRestart").Val() == "eachSect" {
		n.count = 0
	}
}

// refer returns the mark for a reference, which is "" if the author typed one.
func (n *notes) refer(reference *ooxml.Node) (mark string) {
	if !reference.Is("customMarkFollows") {
		mark = "[^" + numeral.Format(n.format, n.start+n.count) + "]"
		n.count++
	}
	n.waiting = append(n.waiting, note{mark, n.unwritten[reference.Attr("id")]})
	delete(n.unwritten, reference.Attr("id"))
	return mark
}

func (d *document) writeNotes(n *notes) {
	waiting := n.waiting
	n.waiting = nil
	d.Separate(draft.ParagraphGap)
	for _, note := range waiting {
		if note.mark != "" {
			d.Prefix = note.mark + ": "
		}
		d.newStory(n.part).blocks(blocksIn(note.content))
		d.Prefix = ""
	}
}
