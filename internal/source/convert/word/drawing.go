package word

import (
	"cmp"

	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/ooxml/drawing"
)

// A float is a drawing with a place of its own. It is written after the paragraph that it is anchored in.
type float struct {
	shapes []drawing.Shape
	origin string // what its place is measured from
}

// writeFloats writes those whose places can be compared in reading order.
func (s story) writeFloats(floats []float) {
	var origins []string
	shapes := map[string][]drawing.Shape{}
	for _, f := range floats {
		if _, isKnown := shapes[f.origin]; !isKnown {
			origins = append(origins, f.origin)
		}
		shapes[f.origin] = append(shapes[f.origin], f.shapes...)
	}
	for _, origin := range origins {
		s.Shapes(shapes[origin])
	}
}

func (s story) place(p *paragraph, f float, isFloating bool) {
	switch {
	case isFloating:
		p.floats = append(p.floats, f)
	case len(f.shapes) == 1 && f.shapes[0].Bulk == drawing.Block: // a picture stays in its line
		p.add(f.shapes[0].Write)
	case len(f.shapes) > 0:
		p.add(func() { s.Shapes(f.shapes) })
	}
}

func (s story) drawing(p *paragraph, n *ooxml.Node) {
	frame := cmp.Or(n.Child("inline"), n.Child("anchor"))
	if frame.Child("docPr").Is("hidden") {
		return
	}
	across, down := frame.Child("positionH"), frame.Child("positionV")
	place := drawing.RectOf(nil, frame.Child("extent"))
	place.X, place.Y = drawing.Points(across.Child("posOffset").Text()), drawing.Points(down.Child("posOffset").Text())
	f := float{origin: across.Attr("relativeFrom") + across.Child("align").Text() + down.Attr("relativeFrom") + down.Child("align").Text()}
	moved := func(r drawing.Rect) drawing.Rect {
		r.X, r.Y = r.X+place.X, r.Y+place.Y
		return r
	}
	for _, graphic := range frame.Child("graphic", "graphicData").Children() {
		f.shapes = append(f.shapes, s.shapes(graphic, place, moved)...)
	}
	s.place(p, f, frame.Name() == "anchor")
}

// shapes returns what is seen of one graphic, or of all those in a group.
func (s story) shapes(n *ooxml.Node, place drawing.Rect, transform drawing.Transform) (shapes []drawing.Shape) {
	graphic := func(n *ooxml.Node) drawing.Shape {
		return drawing.Shape{Rect: place, Bulk: drawing.Block, Write: func() { s.Graphic(s.part, n, place) }}
	}
	switch n.Name() {
	case "wgp", "grpSp", "wpc", "lockedCanvas":
		inner := transform.Group(n.Child("grpSpPr", "xfrm"))
		for member := range n.All("grpSp", "wgp", "wsp", "sp", "pic", "graphicFrame") {
			if !member.Child("cNvPr").Is("hidden") {
				xfrm := cmp.Or(member.Child("spPr", "xfrm"), member.Child("xfrm"))
				shapes = append(shapes, s.shapes(member, inner.Place(xfrm), inner)...)
			}
		}
	case "wsp", "sp":
		if fill := n.Child("spPr", "blipFill"); fill != nil {
			shapes = append(shapes, graphic(fill))
		}
		if content := n.Find("txbxContent"); content != nil {
			shapes = append(shapes, s.textBox(content, place))
		} else if body := n.Find("txBody"); body != nil {
			shapes = append(shapes, drawing.Shape{Rect: place, Write: func() { s.TextBody(drawing.TextBody{Node: body}) }})
		}
	case "graphicFrame":
		for _, inner := range n.Child("graphic", "graphicData").Children() {
			shapes = append(shapes, graphic(inner))
		}
	default:
		shapes = append(shapes, graphic(n))
	}
	return shapes
}

func (s story) textBox(content *ooxml.Node, place drawing.Rect) drawing.Shape {
	box := s.newStory(s.part)
	box.ground = unknown
	return drawing.Shape{Rect: place, Bulk: drawing.BulkOf(content), Write: func() { box.blocks(blocksIn(content)) }}
}
