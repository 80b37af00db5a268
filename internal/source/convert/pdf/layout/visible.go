package layout

import (
	"image/color"
	"slices"

	"winnow/internal/source/convert/pdf/drawn"
)

const (
	// smallestPrint is the size in points below which text is a speck. Drawings have print of twice that.
	smallestPrint = 1.05
	// sameColor is the difference, of 255, within which two colours look alike.
	sameColor = 8
	// strokeReach is half the width of a stroke that is thick enough to be the ground of a line of text.
	strokeReach = 8
)

// A sight is the text of a page that a person can read.
type sight struct {
	glyphs []drawn.Glyph
	// isRecognised says that most of it is what OCR has laid over or under a scan.
	isRecognised bool
	lack         Lack
}

// A paint is something that can lie under text, or over it.
type paint struct {
	rect
	order int32
	// color is transparent unless it fills all of rect.
	color   color.NRGBA
	isImage bool
}

// A visibility says how a glyph appears.
type visibility uint8

const (
	plain visibility = iota
	onImage
	// recognised text is not seen itself, but stands for what is seen in its place.
	recognised
	hidden
	covered
)

// look leaves out the text that is tiny, unpainted, of its ground's colour, or painted over.
func look(page drawn.Page, c *canvas) (s sight) {
	paints := paintsOf(page)
	var counts [covered + 1]int
	s.glyphs = page.Glyphs[:0]
	for i := range page.Glyphs {
		g := &page.Glyphs[i]
		v := visibilityOf(g, paints, c)
		if g.Text != " " {
			counts[v]++
		}
		if v < hidden {
			g.Invisible = v == recognised
			s.glyphs = append(s.glyphs, *g)
		}
	}
	s.isRecognised = counts[recognised] > counts[plain]+counts[onImage]
	if counts[recognised] > 0 && counts[recognised] < counts[onImage] {
		s.glyphs = slices.DeleteFunc(s.glyphs, func(g drawn.Glyph) bool { return g.Invisible }) // the image is stationery, and no scan
	}
	if counts[covered] > counts[plain]+counts[onImage] {
		s.lack = Tangled // a mask can make what covers it transparent
	}
	return s
}

func paintsOf(page drawn.Page) *bands[paint] {
	paints := newBands[paint](boundsOf(page))
	for _, image := range page.Images {
		paints.add(image.Rect, paint{rect: image.Rect, order: image.Order, isImage: true})
	}
	for i, s := range page.Shapes {
		p := paint{rect: s.Rect, order: s.Order}
		switch {
		case s.Kind == drawn.Line && !isPale(s.Stroke):
			p.rect = grown(s.Rect, strokeReach)
		case s.Fill.A == 0 || min(width(s.Rect), height(s.Rect)) <= thickestRule:
			continue
		case s.Kind == drawn.Rectangle && s.Fill.A == opaque && !isOutline(page.Shapes, i) && !isOutline(page.Shapes, i-1):
			p.color = s.Fill
		}
		paints.add(p.rect, p)
	}
	return paints
}

// isOutline reports whether a shape and the next are the two edges of a frame, between which alone the paint lies.
func isOutline(shapes []drawn.Shape, i int) bool {
	if i < 0 || i+1 >= len(shapes) {
		return false
	}
	a, b := shapes[i], shapes[i+1]
	return a.Order+1 == b.Order && a.Fill == b.Fill && a.Fill.A > 0 && a.Rect != b.Rect &&
		(isInset(a.Rect, b.Rect) || isInset(b.Rect, a.Rect))
}

func isInset(outer, inner rect) bool {
	const thinnest = 0.1 // a cell's padding is painted twice, but to the cell's full height
	return encloses(grown(outer, -thinnest), inner) && 2*area(inner) > area(outer)
}

func visibilityOf(g *drawn.Glyph, paints *bands[paint], c *canvas) visibility {
	if g.Size < smallestPrint {
		return hidden
	}
	middle := middleOf(g)
	ground := paint{order: -1, color: color.NRGBA{R: 255, G: 255, B: 255, A: opaque}}
	isUnderImage := false
	for _, p := range paints.at(middle.y) {
		switch {
		case !middle.in(p.rect):
		case p.order < g.Order:
			if p.order > ground.order {
				ground = p
			}
		case p.isImage:
			isUnderImage = true
		case p.color.A == opaque && !g.Invisible && pointOf(g, 0.5, 0.05).in(p.rect) && pointOf(g, 0.5, 0.55).in(p.rect):
			return covered
		}
	}
	isFlat := ground.color.A == opaque && !paints.isFull
	isUnseen := g.Invisible || isFlat && isAlike(g.Color, ground.color)
	switch {
	case isUnseen && (isUnderImage || ground.isImage || g.Invisible && isOutlinedLetter(ground, g)):
		return recognised
	case isUnseen && !g.Invisible && ground.order >= 0 && c.isDark(extentOf(g)):
		return plain // a gradient or a pattern is listed as white
	case isUnseen:
		return hidden
	case ground.isImage:
		return onImage
	}
	return plain
}

// isOutlinedLetter reports whether what lies under a glyph is a drawing of about its size.
func isOutlinedLetter(ground paint, g *drawn.Glyph) bool {
	return ground.color.A == 0 && max(width(ground.rect), height(ground.rect)) < 1.5*g.Size
}

func isAlike(a, b color.NRGBA) bool {
	apart := func(a, b uint8) int { return int(max(a, b) - min(a, b)) }
	return max(apart(a.R, b.R), apart(a.G, b.G), apart(a.B, b.B))*int(a.A) <= sameColor*opaque
}
