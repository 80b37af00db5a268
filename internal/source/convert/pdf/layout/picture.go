package layout

import (
	"slices"

	"winnow/internal/source/convert/pdf/drawn"
	"winnow/internal/source/convert/raster"
)

const (
	// stampLength is the most characters that are stamped on the body of a scan, such as a date of receipt.
	stampLength = 150
	// folioLength is the most characters of a page that has only a number, or a name, beside its picture.
	folioLength = 30
	// mostPictures bounds the time.
	mostPictures = 64
)

// A survey judges the pictures of a page. Its rectangles are those of the page as it is held to read it.
type survey struct {
	*typeArea
	page   drawn.Page
	glyphs []drawn.Glyph
	canvas canvas
	toPage turn
}

// findPictures returns the pictures and drawings that are worth a look, and what the page's text lacks for them.
func (r *Reader) findPictures(s survey, isRecognised bool) (pictures []rect, lack Lack) {
	if len(s.page.Images) == 0 && !slices.ContainsFunc(s.page.Shapes, mayBeDrawing) {
		return nil, None
	}
	s.typeArea = typeAreaOf(s.toPage.back().bounds(boundsOf(s.page)), s.glyphs, s.toPage.back())
	var covered float32
	for _, g := range s.images() {
		covered += min(g.area, area(g.rect))
		pictures = append(pictures, s.contentOf(g)...)
	}
	for _, g := range s.drawings() {
		if s.isFigure(g) {
			pictures = append(pictures, g.rect)
		}
	}
	var shown float32
	for _, picture := range pictures {
		shown += area(picture)
	}
	isCovered, isFilled := 2*covered > area(s.bounds), 2*shown > area(s.bounds)
	switch {
	case isRecognised && len(s.middles) > folioLength:
		return nil, Recognised
	case isCovered && s.inBody <= folioLength, isCovered && isFilled && s.inBody <= stampLength, s.isOnly(pictures):
		return nil, Scan
	case isCovered && !isFilled:
		lack = r.judgeBackground(s, pictures)
	}
	if len(pictures) > 0 {
		lack = max(lack, Picture)
	}
	for i := range pictures {
		pictures[i] = s.toPage.bounds(pictures[i])
	}
	return pictures, lack
}

// isOnly reports whether a page has nothing but some pictures, their stamps and its number.
func (s survey) isOnly(pictures []rect) bool {
	on := 0
	for _, r := range pictures {
		on += s.within(r)
	}
	return len(pictures) > 0 && len(s.middles) <= folioLength && s.inBody <= on
}

// judgeBackground tells stationery from a scan under a long stamp, or a scanned form that is typed on, by what else it has in print.
func (r *Reader) judgeBackground(s survey, pictures []rect) Lack {
	const fewest, letterhead = 25, 0.08 // letters, and a share of the page beyond its margin
	background := s.page.Images[0]
	if background.Order = 0; background == r.stationery && s.inBody > stampLength {
		return None
	}
	known := make([]rect, 0, len(s.glyphs))
	for i := range s.glyphs {
		known = append(known, grown(extentOf(&s.glyphs[i]), 1))
	}
	for _, picture := range pictures {
		known = append(known, s.toPage.bounds(picture))
	}
	for _, shape := range s.page.Shapes {
		for _, side := range sidesOf(shape.Rect) {
			known = append(known, grown(side, 1))
		}
	}
	body := s.body()
	body.Top += letterhead * height(s.bounds)
	switch letters := s.canvas.lettersBeside(s.toPage.bounds(body), known); {
	case letters >= fewest && (s.inBody <= stampLength || letters > 2*s.inBody):
		return Scan
	case letters >= fewest, s.inBody <= stampLength: // faint writing has no sharp edges
		return Picture
	}
	r.stationery = background
	return None
}

func (s survey) images() []group {
	var parts []part
	for _, image := range s.page.Images {
		parts = append(parts, part{rect: s.toPage.back().bounds(image.Rect)})
	}
	return groupsOf(parts, s.bounds)
}

// contentOf returns those of some images that touch which are no background and no decoration.
func (s survey) contentOf(g group) (pictures []rect) {
	const thinnestTile = 8 // times as wide as high: a strip of the background
	if !s.isBackground(g.rect) {
		if s.isContent(g.rect) && !s.isBanner(g.rect) {
			return []rect{g.rect}
		}
		return nil
	}
	for _, p := range g.parts[:min(len(g.parts), mostPictures)] {
		if s.isContent(p.rect) && !s.isBackground(p.rect) && thinnestTile*height(p.rect) > width(p.rect) && !s.isBanner(p.rect) {
			pictures = append(pictures, p.rect)
		}
	}
	return pictures
}

// isBanner reports whether a low picture is a plain fill, or artwork before or after the text.
func (s survey) isBanner(r rect) bool {
	const tallest = 160 // points
	if height(r) > tallest {
		return false
	}
	isAside := s.above(r.Top) == 0 || s.above(r.Bottom) >= s.above(s.body().Bottom)
	look := s.canvas.lookOf(s.toPage.bounds(grown(r, -1)))
	return look == raster.Blank || look == raster.Artwork && isAside && len(s.middles) > folioLength && !s.isIntroduced(r)
}
