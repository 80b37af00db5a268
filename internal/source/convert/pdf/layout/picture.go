package layout

import (
	"slices"

	"winnow/internal/source/convert/pdf/drawn"
)

const (
	// stampLength is the most characters that are stamped on the body of a scan, such as a date of receipt.
	stampLength = 150
	// folioLength is the most characters of a page that has only a number, or a name, beside its picture.
	folioLength = 30
	// mostPictures bounds the time. A page with more is shown in any case.
	mostPictures = 64
)

// A typeArea is where the characters of a page are, as the page is held to read it.
type typeArea struct {
	bounds rect
	// middles leave out spaces. colons are those of the characters that end a label.
	middles, colons []point
	// top is that of the first line, and inBody counts the characters that are in no margin.
	top    float32
	inBody int
}

func typeAreaOf(bounds rect, glyphs []drawn.Glyph, fromPage turn) *typeArea {
	p := &typeArea{bounds: bounds, top: bounds.Bottom, middles: make([]point, 0, len(glyphs))}
	for i := range glyphs {
		if g := &glyphs[i]; g.Text != " " {
			at := fromPage.apply(middleOf(g))
			p.middles, p.top = append(p.middles, at), min(p.top, at.y)
			if !isInMargin(at.y, bounds.Top, bounds.Bottom) && at.in(grown(bounds, -margin/2*width(bounds))) {
				p.inBody++
			}
			if g.Text == ":" {
				p.colons = append(p.colons, at)
			}
		}
	}
	return p
}

func (p *typeArea) within(r rect) (count int) {
	for _, at := range p.middles {
		if at.in(r) {
			count++
		}
	}
	return count
}

// findPictures returns the pictures and drawings that are worth a look, and what the page's text lacks for them.
func findPictures(page drawn.Page, glyphs []drawn.Glyph, angle float32, isRecognised bool) (pictures []rect, lack Lack) {
	if slices.ContainsFunc(page.Fields, func(f drawn.Field) bool { return f.Kind == drawn.Drawing }) {
		lack = Marks
	}
	toPage := turnOf(90 * float32(quarterOf(angle)))
	bounds := toPage.back().bounds(boundsOf(page))
	images, drawings := imagesOf(page, toPage.back(), bounds), drawingsOf(page, toPage.back(), bounds)
	if len(images)+len(drawings) == 0 {
		return nil, lack
	}
	p := typeAreaOf(bounds, glyphs, toPage.back())
	var covered float32
	for _, group := range images {
		covered += min(group.area, area(group.rect))
		pictures = append(pictures, p.contentOf(group)...)
	}
	for _, group := range drawings {
		if p.isFigure(group) {
			pictures = append(pictures, group.rect)
		}
	}
	isCovered := 2*covered > area(bounds)
	switch {
	case isRecognised && len(p.middles) > folioLength:
		return nil, Recognised
	case isCovered && p.inBody <= stampLength, len(pictures) > 0 && len(p.middles) <= folioLength && isBare(p, pictures):
		return nil, Scan
	case len(pictures) > 0:
		lack = Picture
	}
	for i := range pictures {
		pictures[i] = toPage.bounds(pictures[i])
	}
	return pictures, lack
}

// isBare reports whether a page is its pictures: nothing is printed in its body but on them.
func isBare(p *typeArea, pictures []rect) bool {
	on := 0
	for _, r := range pictures {
		on += p.within(r)
	}
	return p.inBody <= on
}

func imagesOf(page drawn.Page, fromPage turn, bounds rect) []group {
	var parts []part
	for _, image := range page.Images {
		r := fromPage.bounds(image.Rect)
		// A fill, a shadow or a barcode is a few pixels that are stretched.
		if min(image.PixelWidth, image.PixelHeight) > 1 || area(r) > area(bounds)/2 || min(width(r), height(r)) < 1 {
			parts = append(parts, part{rect: r})
		}
	}
	return groupsOf(parts, bounds)
}

// contentOf returns the parts of some images that touch which are no background and no decoration.
func (p *typeArea) contentOf(g group) (pictures []rect) {
	if !p.isBackground(g.rect) {
		if p.isContent(g.rect) {
			return []rect{g.rect}
		}
		return nil
	}
	for _, part := range g.parts[:min(len(g.parts), mostPictures)] {
		if p.isContent(part.rect) && !p.isBackground(part.rect) && 2*height(part.rect) > width(part.rect)/4 {
			pictures = append(pictures, part.rect)
		}
	}
	return pictures
}

// isBackground reports whether text is printed on a picture about as densely as on the rest of the page.
func (p *typeArea) isBackground(r rect) bool {
	const fewest = 20
	count := p.within(r)
	return count >= fewest && 3*float32(count)/area(r) > float32(len(p.middles))/area(p.bounds)
}

// isContent tells a picture that may hold values from a logo, a banner, a signature or a barcode, by its size and place.
func (p *typeArea) isContent(r rect) bool {
	const (
		lineHeight = 9   // points
		widest     = 220 // of a signature, a barcode or a seal
		largest    = 145 * 145
		letterhead = 0.22 // of the page's height
	)
	w, h, page := width(r), height(r), height(p.bounds)
	top, bottom := (r.Top-p.bounds.Top)/page, (r.Bottom-p.bounds.Top)/page
	isHead := bottom < margin || top < margin && h < letterhead*page && p.top > r.Top
	switch {
	case len(p.middles) == 0 && area(r) > largest/2:
		return true
	case min(w, h) < lineHeight, w < margin*width(p.bounds) && h > 3*w, top > 1-margin:
		return false
	case p.isIntroduced(r):
		return w > 3*lineHeight && w > 1.2*h || area(r) > largest
	}
	return !isHead && (w > widest || area(r) > largest) && !(bottom > 0.97 && h < letterhead*page)
}

// isIntroduced reports whether a picture stands where the value of a label would.
func (p *typeArea) isIntroduced(r rect) bool {
	const reach = 30 // points
	return slices.ContainsFunc(p.colons[:min(len(p.colons), bandRoom)], func(colon point) bool {
		isBeside := colon.in(rect{Left: r.Left - 2*reach, Top: r.Top, Right: r.Left, Bottom: r.Bottom})
		isAbove := colon.in(rect{Left: r.Left, Top: r.Top - reach, Right: r.Right, Bottom: r.Top})
		after := rect{Left: colon.x + 1, Top: colon.y - 3, Right: r.Right, Bottom: colon.y + 3}
		return (isBeside || isAbove) && p.within(after) == 0
	})
}
