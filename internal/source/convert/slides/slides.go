// Package slides reads pptx files.
package slides

import (
	"context"
	"errors"
	"strconv"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/ooxml/drawing"
)

// Read is the [draft.Reader] of pptx files. A form feed stands between each two slides that are not hidden.
func Read(ctx context.Context, d *draft.Draft, data []byte, _ string) error {
	ctx, stop := ooxml.WithTimeLimit(ctx)
	defer stop()
	pkg, err := ooxml.OpenPackage(ctx, data, ".pptx", d.MaxTextBytes)
	if err != nil {
		return err
	}
	main, err := pkg.Main("ppt/presentation.xml")
	if err != nil {
		return err
	}
	root := main.Root()
	if root.Name() != "presentation" {
		return errors.New("the file is an archive, but holds no presentation")
	}
	var separator string
	for i, entry := range root.Child("sldIdLst").Children() {
		s := slide{
			Writer: drawing.NewWriter(ctx, d), size: drawing.RectOf(nil, root.Child("sldSz")),
			number: strconv.Itoa(root.Int("firstSlideNum", 1) + i),
		}
		if s.own, err = main.Part(entry.Attr("r:id")); err != nil {
			return err
		}
		if s.own.Root().IsNot("show") {
			continue
		}
		s.Write(separator)
		separator = "\f"
		if err := s.write(); err != nil {
			return err
		}
	}
	return nil
}

// A slide shows its own shapes, over those of its layout and its master.
type slide struct {
	*drawing.Writer
	own, layout, master *ooxml.Part
	size                drawing.Rect
	number              string
}

func (s *slide) write() error {
	if s.own == nil {
		s.Unread("a slide", ooxml.ErrMissing)
		return s.Err()
	}
	s.layout = s.related(s.own, "slideLayout")
	s.master = s.related(s.layout, "slideMaster")

	var found content
	if !s.own.Root().IsNot("showMasterSp") {
		if !s.layout.Root().IsNot("showMasterSp") {
			s.collect(&found, s.master, shapeTree(s.master), drawing.Identity)
		}
		s.collect(&found, s.layout, shapeTree(s.layout), drawing.Identity)
	}
	s.collect(&found, s.own, shapeTree(s.own), drawing.Identity)

	s.Shapes(found.titles)
	// A slide that was exported as a picture often has it as its background.
	if picture := s.own.Root().Child("cSld", "bg", "bgPr", "blipFill"); picture != nil && len(found.titles)+len(found.shapes) == 0 {
		s.Graphic(s.own, picture, s.size)
	}
	s.Shapes(found.shapes)
	s.Shapes(found.footers)
	s.writeNotes()
	return s.Err()
}

func (s *slide) related(part *ooxml.Part, kind string) *ooxml.Part {
	related, err := part.Related(kind)
	s.Fail(err)
	return related
}

func shapeTree(part *ooxml.Part) *ooxml.Node { return part.Root().Child("cSld", "spTree") }

// writeNotes writes the speaker's notes, which whoever opens the file sees below the slide.
func (s *slide) writeNotes() {
	for shape := range shapeTree(s.related(s.own, "notesSlide")).All("sp") {
		if body := shape.Child("txBody"); placeholderOf(shape).Attr("type") == "body" && drawing.HasText(body) {
			s.Separate(draft.ParagraphGap)
			s.Label("[Speaker notes]")
			s.TextBody(drawing.TextBody{Node: body})
		}
	}
}
