package layout

import (
	"cmp"
	"slices"
	"sort"

	"winnow/internal/source/convert/pdf/drawn"
)

// A typeArea is where the characters of a page are, as the page is held to read it.
type typeArea struct {
	bounds rect
	// middles are sorted from the top, and leave out spaces and recognised text.
	middles []middle
	// colons may end a label.
	colons []point
	// inBody counts the characters that are in no margin.
	inBody int
}

// A middle is the place of a glyph.
type middle struct {
	point
	*drawn.Glyph
}

func typeAreaOf(bounds rect, glyphs []drawn.Glyph, fromPage turn) *typeArea {
	t := &typeArea{bounds: bounds, middles: make([]middle, 0, len(glyphs))}
	body := t.body()
	for i := range glyphs {
		if g := &glyphs[i]; g.Text != " " && !g.Invisible {
			at := fromPage.apply(middleOf(g))
			if t.middles = append(t.middles, middle{at, g}); at.in(body) {
				t.inBody++
			}
			if g.Text == ":" && len(t.colons) < bandRoom {
				t.colons = append(t.colons, at)
			}
		}
	}
	slices.SortFunc(t.middles, func(a, b middle) int { return cmp.Compare(a.y, b.y) })
	return t
}

// body is the page without its margins. Those at the sides are narrower.
func (t *typeArea) body() rect {
	b, side, end := t.bounds, margin/2*width(t.bounds), margin*height(t.bounds)
	return rect{Left: b.Left + side, Top: b.Top + end, Right: b.Right - side, Bottom: b.Bottom - end}
}

// above counts the characters above a height.
func (t *typeArea) above(y float32) int {
	return sort.Search(len(t.middles), func(i int) bool { return t.middles[i].y >= y })
}

// level returns the characters that are as high on the page as a rectangle, up to as many as a full page has.
func (t *typeArea) level(r rect) []middle {
	const most = 10_000
	from := t.above(r.Top)
	return t.middles[from:max(from, min(from+most, t.above(r.Bottom)))]
}

// within counts the characters in a rectangle.
func (t *typeArea) within(r rect) (count int) {
	for _, at := range t.level(r) {
		if at.in(r) {
			count++
		}
	}
	return count
}

// isBackground reports whether text is printed on a picture about as densely as on the rest of the page.
func (t *typeArea) isBackground(r rect) bool {
	const fewest = 20
	count := t.within(r)
	return count >= fewest && 3*float32(count)/area(r) > float32(len(t.middles))/area(t.bounds)
}

// Lengths in points.
const (
	lineHeight   = 9
	tallestValue = 24
	widestLogo   = 220
)

// letterhead is the greatest height of a logo or a banner, as a share of the page's.
const letterhead = 0.22

// isHead reports whether a picture is in the top margin, or starts there with no more than a date above it and text below.
func (t *typeArea) isHead(r rect) bool {
	top, above := t.body().Top, t.above(r.Top)
	return r.Bottom < top || r.Top < top && height(r) < letterhead*height(t.bounds) && above <= folioLength && above < len(t.middles)
}

func (t *typeArea) isFoot(r rect) bool {
	page := height(t.bounds)
	return r.Top > t.body().Bottom || t.bounds.Bottom-r.Bottom < margin/4*page && height(r) < letterhead*page
}

// isContent tells a picture that may hold values from a logo, a banner, a signature or a barcode, by its size and place.
func (t *typeArea) isContent(r rect) bool {
	const largest = 145 * 145 // of a signature, a barcode or a seal, in points
	w, h := width(r), height(r)
	switch {
	case min(w, h) < lineHeight, w < margin*width(t.bounds) && h > 3*w:
		return false
	case len(t.middles) == 0 && area(r) > largest/2:
		return true
	case t.isFoot(r):
		return false
	case len(t.middles) <= stampLength && w > widestLogo: // a letterhead would have a letter
		return true
	case t.isIntroduced(r):
		return w > 3*lineHeight
	}
	return !t.isHead(r) && (w > widestLogo || area(r) > largest)
}

// isIntroduced reports whether a picture stands where the value of a label would.
func (t *typeArea) isIntroduced(r rect) bool {
	const reach, halfLine, narrowestTable = 30, 3, 150 // points
	return slices.ContainsFunc(t.colons, func(colon point) bool {
		isBeside := height(r) <= tallestValue && colon.in(rect{Left: r.Left - 2*reach, Top: r.Top, Right: r.Left, Bottom: r.Bottom})
		isAbove := width(r) >= narrowestTable && colon.in(rect{Left: r.Left, Top: r.Top - reach, Right: r.Right, Bottom: r.Top})
		return (isBeside || isAbove) && t.within(rect{Left: colon.x + 1, Top: colon.y - halfLine, Right: r.Right, Bottom: colon.y + halfLine}) == 0
	})
}
