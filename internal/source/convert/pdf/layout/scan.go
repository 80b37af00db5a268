package layout

import (
	"cmp"
	"slices"

	"winnow/internal/source/convert/pdf/drawn"
)

const (
	// fewestLetters is how many make a picture one with print.
	fewestLetters = 10
	// A court's or a signing service's stamp may be as long as this.
	longStampLength, longStampLines = 600, 6
)

// hasOnlyStamps reports whether the text in the page's body is too little to be a letter or an invoice.
func (t *typeArea) hasOnlyStamps() bool {
	if t.inBody > longStampLength {
		return false
	}
	lines, body := 0, t.body()
	last := t.bounds.Top
	for _, at := range t.middles {
		if at.in(body) && at.y-last > at.Size/2 {
			lines, last = lines+1, at.y
		}
	}
	return t.inBody <= stampLength || lines <= longStampLines
}

// isFilledBy reports whether a large picture is all that the page is for. A long text below it is a figure's caption.
func (t *typeArea) isFilledBy(r rect) bool {
	isHeaded := t.hasOnlyStamps() && t.above(t.body().Bottom)-t.above(r.Bottom) <= stampLength
	return t.inBody <= folioLength || !t.isBackground(r) && (t.inBody <= stampLength || isHeaded)
}

func aroundAll(images []drawn.Image) (all rect) {
	for _, image := range images {
		all = drawn.Union(cmp.Or(all, image.Rect), image.Rect)
	}
	return all
}

// closerLook returns what looks at the pixels of a page that seems a scan, or nil if they would not tell.
// least is what the page lacks apart from its images.
func closerLook(page drawn.Page, pixels Pixels, least Lack) func() Lack {
	const coarsest = 200 // pixels; a coarser picture is blurred into one that seems blank, or a photograph
	bounds, all := boundsOf(page), aroundAll(page.Images)
	isSharp := slices.ContainsFunc(page.Images, func(image drawn.Image) bool { return max(image.PixelWidth, image.PixelHeight) >= coarsest })
	if !isSharp || slices.ContainsFunc(page.Shapes, mayBeLetter) {
		return nil
	}
	if slices.ContainsFunc(page.Shapes, mayBeDrawing) {
		least = max(least, Picture)
	}
	return func() Lack { return max(least, canvasOf(bounds, pixels, all, true).judgeSheet(all)) }
}

func mayBeLetter(s drawn.Shape) bool {
	return s.Kind >= drawn.Slanted && mayBeDrawing(s) && height(s.Rect) < tallestValue
}

func (c *canvas) judgeSheet(r rect) Lack {
	switch t := c.textureOf(r); {
	case t.isPhotograph():
		return Photograph
	case t.isBlank() && c.lettersBeside(r, nil) == 0:
		return None
	}
	return Scan
}

// judgeBackground tells stationery from a scan under a stamp, or a scanned form that is typed on, by the print that it has itself.
func (s survey) judgeBackground(g group, pictures []rect) Lack {
	isPage := 2*area(g.rect) > area(s.bounds)
	if !isPage && !s.isContent(g.rect) {
		return None
	}
	within := g.rect
	if s.inBody > stampLength {
		within = drawn.Intersection(within, s.belowLetterhead())
	}
	var beside []rect
	for _, picture := range pictures {
		beside = append(beside, s.toPage.bounds(picture))
	}
	letters, isStamped := s.canvas.lettersBeside(s.toPage.bounds(within), beside), isPage && s.hasOnlyStamps()
	switch {
	case letters >= fewestLetters && (isStamped || isPage && letters > 2*s.inBody), isStamped && len(g.parts) == 1 && s.isWrittenOn(g.rect):
		return Scan
	case letters >= fewestLetters:
		return Picture
	}
	s.keepAsStationery(g)
	if isStamped && s.inBody <= stampLength && s.canvas.judgeSheet(s.toPage.bounds(g.rect)) != None { // faint writing has no sharp edges
		return Picture
	}
	return None
}

// isWrittenOn reports whether a sheet has a few words or marks, and no logo or other artwork.
func (s survey) isWrittenOn(r rect) bool {
	r = s.toPage.bounds(r)
	t := s.canvas.textureOf(r)
	isFaint := t.marked > 0 && s.canvas.lettersBeside(r, nil) == 0
	return t.isSparse() && (isFaint || s.canvas.linesOfPrint(r) > 0 || s.canvas.textureOf(s.toPage.bounds(s.belowLetterhead())).marked > 0)
}

func (t *typeArea) belowLetterhead() rect {
	body := t.body()
	body.Top = t.bounds.Top + letterhead*height(t.bounds)
	return body
}
