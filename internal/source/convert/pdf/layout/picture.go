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
	page       drawn.Page
	glyphs     []drawn.Glyph
	canvas     canvas
	toPage     turn
	stationery *rect
}

// findPictures returns the pictures and drawings that are worth a look, and what the page's text lacks for them.
func (s survey) findPictures(isRecognised bool) (pictures []rect, lack Lack) {
	if len(s.page.Images) == 0 && !slices.ContainsFunc(s.page.Shapes, mayBeDrawing) {
		return nil, None
	} else if isRecognised && len(s.glyphs) > folioLength {
		return nil, Recognised
	}
	s.typeArea = typeAreaOf(s.toPage.back().bounds(boundsOf(s.page)), s.glyphs, s.toPage.back())
	var covered float32
	var backgrounds []rect
	for _, g := range s.images() {
		covered += min(g.area, area(g.rect))
		if s.isBackground(g.rect) {
			backgrounds, pictures = append(backgrounds, g.rect), append(pictures, s.picturesOn(g)...)
		} else if s.isPicture(g.rect) {
			pictures = append(pictures, g.rect)
		}
	}
	isCovered := 2*covered > area(s.bounds)
	if isCovered && s.inBody <= folioLength || isCovered && len(backgrounds) == 0 && s.inBody <= stampLength {
		return nil, Scan
	}
	for _, g := range s.drawings() {
		if s.isFigure(g) {
			pictures = append(pictures, g.rect)
		}
	}
	for _, background := range backgrounds {
		lack = max(lack, s.judgeBackground(background, pictures))
	}
	if lack == Scan || s.isOnly(pictures) {
		return nil, Scan
	}
	for i := range pictures {
		pictures[i], lack = s.toPage.bounds(pictures[i]), Picture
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

// judgeBackground tells stationery from a scan under a stamp, or a scanned form that is typed on, by the print that it has itself.
func (s survey) judgeBackground(r rect, pictures []rect) Lack {
	const fewest = 10 // letters
	isPage, isStamped := 2*area(r) > area(s.bounds), s.inBody <= stampLength
	if !isStamped && r == *s.stationery || !isPage && !s.isContent(r) {
		return None
	}
	within := r
	if !isStamped {
		body := s.body()
		body.Top = s.bounds.Top + letterhead*height(s.bounds)
		within = rect{Left: max(r.Left, body.Left), Top: max(r.Top, body.Top), Right: min(r.Right, body.Right), Bottom: min(r.Bottom, body.Bottom)}
	}
	switch letters := s.canvas.lettersBeside(s.toPage.bounds(within), s.explained(pictures)); {
	case isPage && letters >= fewest && (isStamped || letters > 2*s.inBody):
		return Scan
	case letters >= fewest, isPage && isStamped: // faint writing has no sharp edges
		return Picture
	}
	*s.stationery = r
	return None
}

// explained returns the places on the page that have text, the edge of a shape, or one of some pictures.
func (s survey) explained(pictures []rect) []rect {
	places := make([]rect, 0, len(s.glyphs))
	for i := range s.glyphs {
		places = append(places, grown(extentOf(&s.glyphs[i]), 1))
	}
	for _, picture := range pictures {
		places = append(places, s.toPage.bounds(picture))
	}
	for _, shape := range s.page.Shapes {
		for _, side := range sidesOf(shape.Rect) {
			places = append(places, grown(side, 1))
		}
	}
	return places
}

func (s survey) images() []group {
	var parts []part
	for _, image := range s.page.Images {
		parts = append(parts, part{rect: s.toPage.back().bounds(image.Rect)})
	}
	return groupsOf(parts, s.bounds)
}

// picturesOn returns the pictures that lie on a background.
func (s survey) picturesOn(background group) (pictures []rect) {
	const thinnestTile = 8 // times as wide as high: a strip of the background itself
	for _, p := range background.parts[:min(len(background.parts), mostPictures)] {
		if !s.isBackground(p.rect) && thinnestTile*height(p.rect) > width(p.rect) && s.isPicture(p.rect) {
			pictures = append(pictures, p.rect)
		}
	}
	return pictures
}

func (s survey) isPicture(r rect) bool { return s.isContent(r) && !s.isBanner(r) || s.isClipping(r) }

// isClipping reports whether a small picture among the text is nothing but print, such as a few cells of a sheet.
func (s survey) isClipping(r rect) bool {
	const narrowest = 80 // points
	if width(r) < narrowest || height(r) < lineHeight || s.isHead(r) || s.isFoot(r) {
		return false
	}
	onPage := s.toPage.bounds(r)
	lines := s.canvas.linesOfPrint(onPage)
	return (lines > 1 || lines == 1 && height(r) <= tallestValue) && s.canvas.lookOf(onPage) == raster.Print
}

// isBanner reports whether a low picture is a plain fill, or artwork before or after the text.
func (s survey) isBanner(r rect) bool {
	const tallest = 160 // points
	if height(r) > tallest {
		return false
	}
	isAside := s.above(r.Top) <= folioLength || s.above(r.Bottom) >= s.above(s.body().Bottom)
	look := s.canvas.lookOf(s.toPage.bounds(grown(r, -1)))
	return look == raster.Blank || look == raster.Artwork && isAside && len(s.middles) > folioLength && !s.isIntroduced(r)
}
