package slides

import (
	"cmp"

	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/ooxml/drawing"
)

// content is what is seen on a slide. Titles are written first and footers last, wherever they stand.
type content struct {
	titles, shapes, footers []drawing.Shape
	tables                  []*table
}

// add adds a shape to a list, or to the cell of a table that it lies on.
func (c *content) add(list *[]drawing.Shape, shape drawing.Shape) {
	const mostTables = 10 // bounds the search
	for _, t := range c.tables[:min(len(c.tables), mostTables)] {
		if shape.Width > 0 && t.takes(shape) {
			return
		}
	}
	*list = append(*list, shape)
}

// collect adds the shapes in a group, which is in the slide itself, its layout or its master.
func (s *slide) collect(found *content, part *ooxml.Part, group *ooxml.Node, transform drawing.Transform) {
	for _, n := range group.Children() {
		// The placeholders of a layout or a master only hold prompts.
		if s.Err() != nil || n.Find("cNvPr").Is("hidden") || part != s.own && placeholderOf(n) != nil {
			continue
		}
		if n.Name() == "grpSp" {
			s.collect(found, part, n, transform.Group(n.Child("grpSpPr", "xfrm")))
			continue
		}
		inLayout, inMaster := s.inherited(placeholderOf(n))
		place := transform.Place(cmp.Or(n.Child("xfrm"), n.Child("spPr", "xfrm"), inLayout.Child("spPr", "xfrm"), inMaster.Child("spPr", "xfrm")))
		if !s.shows(place) {
			continue
		}
		for _, graphic := range graphics(n) {
			switch name := graphic.Name(); {
			case name == "tbl":
				t := newTable(graphic, place)
				found.tables = append(found.tables, t)
				found.shapes = append(found.shapes, drawing.Shape{Rect: place, Bulk: drawing.Block, Write: func() { s.writeTable(t) }})
			case part == s.own || name != "pic" && name != "blipFill": // the design's pictures are decoration
				found.add(&found.shapes, drawing.Shape{Rect: place, Bulk: drawing.Block, Write: func() { s.graphic(part, graphic, place) }})
			}
		}
		if body := n.Child("txBody"); drawing.HasText(body) {
			s.collectText(found, n, place, inLayout, inMaster)
		}
	}
}

// shows reports whether any of a place is on the slide.
func (s *slide) shows(r drawing.Rect) bool {
	if r.Width == 0 && r.Height == 0 || s.size.Width == 0 {
		return true
	}
	return r.X < s.size.Width && r.Y < s.size.Height && r.X+max(r.Width, 1) > 0 && r.Y+max(r.Height, 1) > 0
}

func graphics(n *ooxml.Node) []*ooxml.Node {
	switch fill := n.Child("spPr", "blipFill"); {
	case n.Name() == "pic", n.Name() == "contentPart":
		return []*ooxml.Node{n}
	case fill != nil:
		return []*ooxml.Node{fill}
	}
	return n.Child("graphic", "graphicData").Children()
}

func (s *slide) collectText(found *content, n *ooxml.Node, place drawing.Rect, inLayout, inMaster *ooxml.Node) {
	body := drawing.TextBody{Node: n.Child("txBody"), SlideNumber: s.number}
	list, style := &found.shapes, "otherStyle"
	switch roleOf(cmp.Or(placeholderOf(inLayout), placeholderOf(n))) {
	case "title":
		list, style, body.Heading = &found.titles, "titleStyle", "# "
	case "body":
		style = "bodyStyle"
	case "dt", "ftr", "sldNum":
		list = &found.footers
	}
	body.Inherited = []*ooxml.Node{inLayout.Child("txBody", "lstStyle"), inMaster.Child("txBody", "lstStyle"), s.master.Root().Child("txStyles", style)}
	found.add(list, drawing.Shape{Rect: place, Bulk: drawing.BulkOf(body.Node), Write: func() { s.TextBody(body) }})
}

func placeholderOf(shape *ooxml.Node) *ooxml.Node {
	return cmp.Or(shape.Child("nvSpPr"), shape.Child("nvPicPr"), shape.Child("nvGraphicFramePr")).Child("nvPr", "ph")
}

// roleOf returns the type of the master's placeholder that a placeholder derives from.
func roleOf(placeholder *ooxml.Node) string {
	switch kind := placeholder.Attr("type"); {
	case placeholder == nil:
		return ""
	case kind == "title", kind == "ctrTitle":
		return "title"
	case kind == "dt", kind == "ftr", kind == "sldNum":
		return kind
	}
	return "body"
}

// inherited returns the shapes from which a placeholder takes its place and its formatting.
func (s *slide) inherited(placeholder *ooxml.Node) (inLayout, inMaster *ooxml.Node) {
	if placeholder == nil {
		return nil, nil
	}
	for shape := range shapeTree(s.layout).All("sp") {
		other := placeholderOf(shape)
		if roleOf(other) == roleOf(placeholder) && (inLayout == nil || other.Int("idx", 0) == placeholder.Int("idx", 0)) {
			inLayout = shape
		}
	}
	for shape := range shapeTree(s.master).All("sp") {
		if roleOf(placeholderOf(shape)) == roleOf(placeholder) {
			return inLayout, shape
		}
	}
	return inLayout, nil
}

func (s *slide) graphic(part *ooxml.Part, n *ooxml.Node, place drawing.Rect) {
	const edge = 0.2 // of the slide's height
	s.Aside = place.Y+place.Height < edge*s.size.Height || place.Y > (1-edge)*s.size.Height
	s.Graphic(part, n, place)
	s.Aside = false
}
