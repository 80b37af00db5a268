// Package word reads docx files as Word displays them with all tracked changes accepted.
package word

import (
	"context"
	"errors"
	"slices"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/ooxml/drawing"
)

// Read is the [draft.Reader] of docx files.
func Read(ctx context.Context, d *draft.Draft, data []byte, _ string) error {
	ctx, stop := ooxml.WithTimeLimit(ctx)
	defer stop()
	pkg, err := ooxml.OpenPackage(ctx, data, ".docx", d.MaxTextBytes)
	if err != nil {
		return err
	}
	doc := document{Writer: drawing.NewWriter(ctx, d), ctx: ctx, draft: d}
	return doc.write(pkg)
}

// A document is one file that is being written.
type document struct {
	*drawing.Writer
	ctx   context.Context
	draft *draft.Draft
	depth int // how many files it is inside

	main      *ooxml.Part
	settings  *ooxml.Node
	styles    *styles
	numbering *numbering
	notes     map[string]*notes // by the name of a reference to one
	controls
	page    colour
	margins margins
}

func (d *document) write(pkg *ooxml.Package) (err error) {
	if d.main, err = pkg.Main("word/document.xml"); err != nil {
		return err
	}
	if d.main.Root().Name() != "document" {
		return errors.New("the file is an archive, but holds no Word document")
	}
	d.settings = d.related("settings").Root()
	d.styles = newStyles(d.related("styles").Root())
	d.numbering = newNumbering(d.related("numbering").Root(), d.styles)
	d.notes = map[string]*notes{
		"footnoteReference": newNotes(d.related("footnotes"), "footnotePr", "decimal"),
		"endnoteReference":  newNotes(d.related("endnotes"), "endnotePr", "lowerRoman"),
	}
	d.margins, d.page = newMargins(), d.pageColour()
	d.controls = controls{map[*ooxml.Node]bool{}, map[*ooxml.Node]string{}, readStores(pkg, d.main)}
	d.findControls(d.main.Root())

	body := d.newStory(d.main)
	all := sections(d.main.Root())
	for i, s := range all {
		d.writeMargins(s.properties, "headerReference")
		for _, n := range d.notes {
			n.startSection(s.properties, d.settings)
		}
		d.Separate(draft.ParagraphGap)
		body.blocks(s.blocks)
		d.writeNotes(d.notes["footnoteReference"])
		if i == len(all)-1 {
			d.writeNotes(d.notes["endnoteReference"])
		}
		d.writeMargins(s.properties, "footerReference")
	}
	return d.Err()
}

func (d *document) related(kind string) *ooxml.Part {
	part, err := d.main.Related(kind)
	d.Fail(err)
	return part
}

// A story is a run of paragraphs and tables: the body, a header, a note or a text box.
type story struct {
	*document
	part *ooxml.Part
	// cell has the formatting that the table's style gives the text, the nearest first.
	cell []*ooxml.Node
	// ground is the colour behind the text.
	ground colour
	// fields are those that are open, which may span paragraphs.
	fields *[]*field
}

func (d *document) newStory(part *ooxml.Part) story {
	return story{document: d, part: part, ground: d.page, fields: new([]*field)}
}

// blocksIn returns the paragraphs and tables in an element, out of the content controls around them.
// A deletion is among them only so that what it holds is not.
func blocksIn(n *ooxml.Node) []*ooxml.Node {
	return slices.Collect(n.All("p", "tbl", "altChunk", "sectPr", "oMathPara", "del", "moveFrom"))
}

func (s story) blocks(blocks []*ooxml.Node) {
	var p paragraph
	for _, n := range blocks {
		if s.Err() != nil {
			return
		}
		if n.Name() == "p" && s.collect(&p, n) {
			continue
		}
		s.writeParagraph(&p)
		p = paragraph{}
		switch n.Name() {
		case "tbl":
			s.table(n)
		case "altChunk":
			s.chunk(n.Attr("r:id"))
		case "oMathPara":
			s.Line(ooxml.Equation(n))
		}
	}
	s.writeParagraph(&p)
}
