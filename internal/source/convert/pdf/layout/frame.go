package layout

import (
	"winnow/internal/source/convert/pdf/drawn"
)

// A frame is the text of a page that runs in one direction, turned so that it runs to the right.
type frame struct {
	// toPage turns the frame's points back into the page's.
	toPage turn
	bounds rect
	glyphs []glyph
	rules  rules
	// lines are set once the frame is written.
	lines         []line
	isMain        bool
	isRightToLeft bool
	drawsSpaces   bool
}

// A glyph is one of a frame.
type glyph struct {
	*drawn.Glyph
	span
	base float32
	// spaceAfter says that the file draws a space next.
	spaceAfter, isStruck bool
}

// skew is the angle in degrees within which lines run in the same direction, as those of a scan do.
const skew = 4

// mainAngle is the direction of most of the text.
func mainAngle(glyphs []drawn.Glyph) float32 {
	var counts [360]int
	var angles [360]float32
	most := 0
	for i := range glyphs {
		degree := wholeDegrees(glyphs[i].Angle)
		counts[degree]++
		if angles[degree] = glyphs[i].Angle; counts[degree] > counts[most] {
			most = degree
		}
	}
	return angles[most]
}

// wholeDegrees rounds an angle, which may be a turn below 0, to one from 0 to 359.
func wholeDegrees(angle float32) int { return int(uint(angle+720.5) % 360) }

func quarterOf(angle float32) int { return (wholeDegrees(angle) + 45) / 90 % 4 }

// turnColumns finds East Asian vertical writing that is placed glyph by glyph, and gives it a baseline that runs downwards.
func turnColumns(glyphs []drawn.Glyph) {
	const fewest = 4
	isBelow := func(a, b *drawn.Glyph) bool {
		return a.Angle == 0 && abs(b.X-a.X) < a.Size/10 && abs(b.Y-a.Y-a.Size) < a.Size/10 && isIdeograph(a.Text) && isIdeograph(b.Text)
	}
	wasColumn := false
	for from, to := 0, 1; to <= len(glyphs); to++ {
		if to < len(glyphs) && isBelow(&glyphs[to-1], &glyphs[to]) {
			continue
		}
		wasColumn = to-from >= fewest || wasColumn && to-from > 1
		for i := from; i < to && wasColumn; i++ {
			g := &glyphs[i]
			g.X, g.Y, g.Advance, g.Angle, g.Vertical = g.X+descent*g.Size, g.Y-ascent*g.Size, g.Size, 90, true
		}
		from = to
	}
}

// frames returns the main frame, those at right angles to it, and one of all other text.
func frames(page drawn.Page, glyphs []drawn.Glyph, angle float32) (used []*frame) {
	var all [5]frame
	for quarter := range 4 {
		toPage := turnOf(angle + 90*float32(quarter))
		all[quarter] = frame{toPage: toPage, bounds: toPage.back().bounds(boundsOf(page))}
	}
	all[0].isMain, all[0].glyphs = true, make([]glyph, 0, len(glyphs))
	slanted := &all[4]
	for i := range glyphs {
		g := &glyphs[i]
		if off := wholeDegrees(g.Angle - angle + skew); off%90 <= 2*skew {
			f := &all[off/90]
			f.add(g, f.toPage.back().apply(point{g.X, g.Y}))
		} else {
			slanted.add(g, slanted.next(g))
		}
	}
	for i := range all {
		if f := &all[i]; len(f.glyphs) > 0 {
			if f != slanted {
				f.rules = rulesOf(page, f)
			}
			f.isRightToLeft = readsLeftwards(f.glyphs)
			used = append(used, f)
		}
	}
	return used
}

func (f *frame) add(g *drawn.Glyph, at point) {
	switch {
	case !isFinite(at.x + at.y + g.Advance + g.Size): // it has no place on any line
	case g.Text != " ":
		f.glyphs = append(f.glyphs, glyph{Glyph: g, span: span{at.x, at.x + g.Advance}, base: at.y})
	case len(f.glyphs) > 0:
		f.glyphs[len(f.glyphs)-1].spaceAfter = true
	}
}

// next places a slanted glyph by drawing order, so that a watermark or the rim of a seal is one straight line.
func (f *frame) next(g *drawn.Glyph) point {
	if len(f.glyphs) == 0 {
		return point{}
	}
	last := f.glyphs[len(f.glyphs)-1]
	step := turnOf(last.Angle).back().apply(point{g.X - last.X, g.Y - last.Y})
	if abs(step.y) < last.Size/2 && step.x >= 0 && step.x < last.Advance+2*last.Size {
		return point{last.left + step.x, last.base}
	}
	return point{0, last.base + 1.2*max(g.Size, last.Size)}
}

// hasTurnedHeader reports whether turned lines stand side by side within the page, where they would head a table's columns.
func (f *frame) hasTurnedHeader() bool {
	const fewest = 3
	count := 0
	for _, l := range f.lines {
		if !isInMargin(l.base, f.bounds.Top, f.bounds.Bottom) && !l.words[0].first().Vertical {
			count++
		}
	}
	return !f.isMain && f.bounds != rect{} && count >= fewest
}

// margin is the share of a page, at each edge, that holds its header, its footer and what is stamped on it.
const margin = 0.12

func isInMargin(at, from, to float32) bool { return min(at-from, to-at) < margin*(to-from) }
