package layout

import (
	"slices"
	"strings"

	"winnow/internal/source/convert/pdf/drawn"
)

// The sides of a check box, in points. Smaller shapes are bullets.
const (
	smallestBox = 5.5
	largestBox  = 20
)

// A box is something that may be a check box or a radio button.
type box struct {
	rect
	// isCertain says that it is a form field, or a character that means a box.
	isCertain, isRound bool
	// A solid box is filled with a dark colour, and a marked one has something in it: a tick, a dot or a cross.
	isSolid, isMarked, isTicked bool
	// holdsText says that it is a cell, or a ring around a number.
	holdsText bool
}

func hasShapeOfBox(s drawn.Shape) bool {
	const squareness, roundness = 0.75, 0.95 // the outline of an O is less round
	short, long := min(width(s.Rect), height(s.Rect)), max(width(s.Rect), height(s.Rect))
	isRound := s.Kind == drawn.Curved && short >= roundness*long && s.Segments <= mostPanelSegments
	return smallestBox <= short && long <= largestBox && (isRound || s.Kind == drawn.Rectangle && short >= squareness*long)
}

// markBoxes replaces check boxes and their ticks with [x] or [ ]. It also returns the small drawings that are in no box.
func markBoxes(page drawn.Page, glyphs []drawn.Glyph, angle float32) (_ []drawn.Glyph, loose []drawn.Shape) {
	index := newBands[*box](boundsOf(page))
	boxes, loose := findBoxes(page, glyphs, index)
	if len(boxes) == 0 {
		return glyphs, loose
	}
	for i := range glyphs {
		if g := &glyphs[i]; g.Text != " " && !isBoxGlyph(g) {
			if b := boxAt(index, middleOf(g)); b != nil && isTickGlyph(g) {
				b.isMarked, b.isTicked = true, true
			} else if b != nil && !b.isCertain {
				b.holdsText = true
			}
		}
	}
	markUsed(boxes)
	glyphs = slices.DeleteFunc(glyphs, func(g drawn.Glyph) bool {
		b := boxAt(index, middleOf(&g))
		return b != nil && b.isCertain && (isBoxGlyph(&g) || isTickGlyph(&g))
	})
	for _, b := range boxes {
		if b.isCertain && (b.isMarked || b.isSolid) {
			glyphs = append(glyphs, markGlyph(checked, b.rect, angle))
		} else if b.isCertain {
			glyphs = append(glyphs, markGlyph(unchecked, b.rect, angle))
		}
	}
	return glyphs, loose
}

func isBoxGlyph(g *drawn.Glyph) bool {
	return len(g.Text) == len("☐") && strings.ContainsAny(g.Text, "☐☑☒□❏❐❑❒")
}

func isTickGlyph(g *drawn.Glyph) bool {
	return strings.Trim(g.Text, "xX×✓✔✕✖✗✘√●•■"+unknown) == ""
}

func boxAt(index *bands[*box], p point) *box {
	for _, b := range index.at(p.y) {
		if p.in(b.rect) {
			return b
		}
	}
	return nil
}

// boxUnder allows for a tick whose long stroke runs far out of its box.
func boxUnder(index *bands[*box], s drawn.Shape) *box {
	b := boxAt(index, centre(s.Rect))
	if b == nil && isStroke(s) && s.Segments == 2 {
		return boxAt(index, point{s.Left + width(s.Rect)/4, s.Bottom - height(s.Rect)/5})
	}
	return b
}

func findBoxes(page drawn.Page, glyphs []drawn.Glyph, index *bands[*box]) (boxes []*box, loose []drawn.Shape) {
	add := func(b box) {
		if under := boxAt(index, centre(b.rect)); under != nil {
			under.isMarked = under.isMarked || b.isMarked
			return
		}
		boxes = append(boxes, &b)
		index.add(b.rect, &b)
	}
	for _, field := range page.Fields {
		if field.Kind == drawn.CheckBox {
			add(box{rect: field.Rect, isCertain: true, isMarked: field.Checked})
		}
	}
	for i := range glyphs {
		if g := &glyphs[i]; isBoxGlyph(g) {
			add(box{rect: drawn.Union(pointOf(g, 0, -0.1).rect(), pointOf(g, 1, 0.7).rect()), isCertain: true, isMarked: g.Text == "☑" || g.Text == "☒"})
		}
	}
	for i, s := range page.Shapes {
		if max(width(s.Rect), height(s.Rect)) > 1.5*largestBox && !isStroke(s) || s.Kind == drawn.Line || isOutline(page.Shapes, i-1) {
			continue
		}
		isFrame := isOutline(page.Shapes, i)
		isSolid := !isPale(s.Fill) && !isFrame
		switch b := boxUnder(index, s); {
		case b != nil:
			b.paint(s, isSolid)
		case hasShapeOfBox(s) && (isSolid || isFrame || darkness(s.Stroke) > 0):
			add(box{rect: s.Rect, isRound: s.Kind == drawn.Curved, isSolid: isSolid})
		case s.Kind != drawn.Rectangle && (!isPale(s.Fill) || !isPale(s.Stroke)):
			loose = append(loose, s)
		}
	}
	// A tick may be drawn before its box.
	return boxes, slices.DeleteFunc(loose, func(s drawn.Shape) bool {
		b := boxUnder(index, s)
		if b != nil {
			b.paint(s, !isPale(s.Fill))
		}
		return b != nil
	})
}

// paint adds a shape that is drawn in a box.
func (b *box) paint(s drawn.Shape, isSolid bool) {
	const rim, speck = 0.72, 0.2 // shares of the box's side
	short, long := min(width(s.Rect), height(s.Rect)), max(width(s.Rect), height(s.Rect))
	isTick := s.Kind == drawn.Slanted && s.Segments != 3 && s.Segments != 4 || s.Kind == drawn.Curved && s.Segments < 3
	switch {
	case short < speck*width(b.rect), !isTick && s.Kind == drawn.Slanted && b.isCertain: // a side, or a bevel
	case isTick && (b.isSolid || max(darkness(s.Fill), darkness(s.Stroke)) > 0):
		b.isMarked, b.isTicked = true, true
	case long > rim*width(b.rect) && s.Fill.A == opaque && !b.isCertain:
		b.isSolid = isSolid
	case long <= rim*width(b.rect) && (isSolid || b.isSolid):
		b.isMarked = true
	}
}

// markUsed tells check boxes from bullets, icons and a chart's legend: they are ticked, or others of their size differ in being empty.
func markUsed(boxes []*box) {
	type kind struct {
		side    int
		isRound bool
	}
	kindOf := func(b *box, off int) kind { return kind{int(width(b.rect)) + off, b.isRound} }
	empty, full := map[kind]int{}, map[kind]int{}
	for _, b := range boxes {
		for off := -1; off <= 1 && !b.holdsText; off++ {
			if b.isSolid || b.isMarked {
				full[kindOf(b, off)]++
			} else {
				empty[kindOf(b, off)]++
			}
		}
	}
	for _, b := range boxes {
		k := kindOf(b, 0)
		isChoice := empty[k] > 0 && (full[k] > 0 || !b.isRound || empty[k] > 1)
		b.isCertain = b.isCertain || !b.holdsText && (isChoice || b.isTicked)
	}
}
