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
	pixels     Pixels
	canvas     *canvas
	toPage     turn
	stationery *stationery
}

// stationery is the logos, letterheads and backgrounds of earlier pages, which are not judged or shown again.
type stationery []drawn.Image

func (s stationery) has(image drawn.Image) bool {
	return image.Checksum != 0 && slices.ContainsFunc(s, func(known drawn.Image) bool { return known.Checksum == image.Checksum && known.Rect == image.Rect })
}

func (s survey) keepAsStationery(g group) {
	for _, image := range s.page.Images {
		if len(*s.stationery) < mostPictures && !isPlainColour(image) && encloses(g.rect, s.upright(image.Rect)) && area(image.Rect) > area(g.rect)/2 {
			*s.stationery = append(*s.stationery, image)
		}
	}
}

// isPlainColour reports whether an image has too few pixels to show anything, unless it has a mask.
func isPlainColour(image drawn.Image) bool {
	const coarsest = 5
	return min(image.PixelWidth, image.PixelHeight) < coarsest
}

func (s survey) upright(r rect) rect { return s.toPage.back().bounds(r) }

// findPictures returns the pictures and drawings that are worth a look, and what the page's text lacks for them.
func (s survey) findPictures(glyphs []drawn.Glyph, isRecognised bool) (pictures []rect, lack Lack) {
	s.page.Images = slices.DeleteFunc(slices.Clone(s.page.Images), s.stationery.has)
	if isRecognised && len(glyphs) > folioLength {
		return nil, Recognised
	} else if len(s.page.Images) == 0 && !slices.ContainsFunc(s.page.Shapes, mayBeDrawing) {
		return nil, None
	}
	s.canvas = canvasOf(boundsOf(s.page), s.pixels, aroundAll(s.page.Images), true)
	s.typeArea = typeAreaOf(s.upright(boundsOf(s.page)), glyphs, s.toPage.back())
	if pictures, lack = s.judgeImages(); lack == Scan {
		return nil, lack
	}
	for _, g := range s.drawings() {
		if s.isFigure(g) {
			pictures = append(pictures, g.rect)
		}
	}
	if i := slices.IndexFunc(s.page.Shapes, s.isGraph); i >= 0 && len(pictures) == 0 {
		if r := s.upright(s.page.Shapes[i].Rect); s.within(r) <= folioLength { // else it is a frame
			pictures = append(pictures, r)
		}
	}
	if s.isOnly(pictures) {
		return nil, Scan
	}
	pictures = append(pictures, s.signs()...)
	for i := range pictures {
		pictures[i], lack = s.toPage.bounds(pictures[i]), Picture
	}
	return pictures, lack
}

func (s survey) judgeImages() (pictures []rect, lack Lack) {
	var parts []part
	for _, image := range s.page.Images {
		parts = append(parts, part{rect: s.upright(image.Rect)})
	}
	groups := groupsOf(parts, s.bounds)
	if len(groups) == 0 {
		return nil, None
	}
	var covered float32
	for _, g := range groups {
		covered += min(g.area, area(g.rect))
	}
	if 2*covered > area(s.bounds) && s.isFilledBy(groups[0].rect) {
		return nil, Scan
	}
	for _, g := range groups {
		switch {
		case s.isBackground(g.rect):
			on := s.picturesOn(g)
			pictures, lack = append(pictures, on...), max(lack, s.judgeBackground(g, on))
		case s.isPicture(g.rect):
			if pictures = append(pictures, g.rect); s.isHead(g.rect) || s.isFoot(g.rect) {
				s.keepAsStationery(g)
			}
		case height(g.rect) > tallestSign:
			s.keepAsStationery(g)
		}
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

// isClipping reports whether a low picture is nothing but print, such as a few cells of a sheet.
// Above or below all the text it needs more than a logo's name and slogan.
func (s survey) isClipping(r rect) bool {
	const narrowest, longestName = 80, 20 // points, and letters
	if width(r) < narrowest || height(r) < lineHeight {
		return false
	}
	onPage := s.toPage.bounds(r)
	lines := s.canvas.linesOfPrint(onPage)
	if lines == 0 {
		return false
	}
	if look := s.canvas.lookOf(onPage); look != raster.Print && (look != raster.ColouredPrint || width(r) <= widestLogo) {
		return false
	}
	if s.isHead(r) || s.isFoot(r) {
		return (width(r) > widestLogo || lines > 2 && s.canvas.textureOf(onPage).coloured == 0) &&
			s.canvas.lettersBeside(onPage, nil) > longestName
	}
	return lines > 1 || height(r) <= tallestValue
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
