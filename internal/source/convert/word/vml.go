package word

import (
	"cmp"
	"strconv"
	"strings"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/ooxml/drawing"
)

var legacyKinds = []string{"shape", "rect", "roundrect", "oval", "image", "polyline", "group"}

// legacyDrawing collects a drawing in VML, which is also how an embedded object is displayed.
func (s story) legacyDrawing(p *paragraph, n *ooxml.Node) {
	if object := cmp.Or(n.Child("OLEObject"), n.Child("objectEmbed"), n.Child("objectLink"), n.Child("control")); object != nil {
		id := cmp.Or(n.Find("imagedata").Attr("r:id"), n.Find("blip").Attr("r:embed"))
		p.add(func() {
			s.Object(s.part, cmp.Or(object.Attr("ProgID"), object.Attr("progId")), id, legacyRect(n.Child("shape")))
		})
		return
	}
	for shape := range n.All(legacyKinds...) {
		origin := css(shape, "mso-position-horizontal-relative") + css(shape, "mso-position-vertical-relative")
		s.place(p, float{s.legacyShapes(shape, drawing.Identity), origin}, css(shape, "position") == "absolute")
	}
}

func (s story) legacyShapes(n *ooxml.Node, transform drawing.Transform) (shapes []drawing.Shape) {
	if css(n, "visibility") == "hidden" {
		return nil
	}
	place := transform(legacyRect(n))
	if n.Name() == "group" {
		var inner drawing.Rect
		inner.X, inner.Y = pair(n.Attr("coordorigin"))
		inner.Width, inner.Height = pair(n.Attr("coordsize"))
		for member := range n.All(legacyKinds...) {
			shapes = append(shapes, s.legacyShapes(member, transform.Within(legacyRect(n), inner))...)
		}
		return shapes
	}
	if image := n.Child("imagedata"); cmp.Or(image.Attr("r:id"), image.Attr("r:href"), image.Attr("relid")) != "" {
		id, name := cmp.Or(image.Attr("r:id"), image.Attr("relid")), cmp.Or(n.Attr("alt"), image.Attr("title"))
		shapes = append(shapes, drawing.Shape{Rect: place, Bulk: drawing.Block, Write: func() { s.Picture(s.part, id, place, draft.Embedded{Name: name}) }})
	}
	if content := n.Find("txbxContent"); content != nil {
		shapes = append(shapes, s.textBox(content, place))
	}
	if words := n.Child("textpath").Attr("string"); words != "" { // a watermark, or WordArt
		shapes = append(shapes, drawing.Shape{Rect: place, Write: func() { s.Text(words, 0) }})
	}
	return shapes
}

// css returns a property from a VML shape's style.
func css(shape *ooxml.Node, property string) string {
	for declaration := range strings.SplitSeq(shape.Attr("style"), ";") {
		if name, value, _ := strings.Cut(declaration, ":"); strings.TrimSpace(name) == property {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

var pointsPer = map[string]float64{"": 1, "pt": 1, "px": draft.PointsPerPixel, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pc": 12}

func legacyRect(shape *ooxml.Node) drawing.Rect {
	length := func(property string) float64 {
		value := css(shape, property)
		number := strings.TrimRight(value, "cimnptx")
		amount, _ := strconv.ParseFloat(number, 64)
		return amount * pointsPer[value[len(number):]]
	}
	return drawing.Rect{X: length("left") + length("margin-left"), Y: length("top") + length("margin-top"), Width: length("width"), Height: length("height")}
}

func pair(text string) (x, y float64) {
	first, second, _ := strings.Cut(text, ",")
	x, _ = strconv.ParseFloat(strings.TrimSpace(first), 64)
	y, _ = strconv.ParseFloat(strings.TrimSpace(second), 64)
	return x, y
}
