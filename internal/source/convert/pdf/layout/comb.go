package layout

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"winnow/internal/source/convert/pdf/drawn"
)

// The boxes of a comb field.
const (
	narrowestBox, widestBox = 7, 30 // points
	fewestBoxes             = 4
	// mostCombs bounds the time.
	mostCombs = 200
)

// A comb is a row of equal boxes, each for one character of a value.
type comb struct {
	rect
	boxes []span
}

// joinCombs widens the glyphs in comb fields until they touch, and returns the shapes without those fields' boxes.
func joinCombs(shapes []drawn.Shape, glyphs []drawn.Glyph, fromPage turn) []drawn.Shape {
	combs := combsOf(teethOf(shapes, fromPage))
	if len(combs) == 0 {
		return shapes
	}
	text := typeAreaOf(rect{}, glyphs, fromPage)
	var rows, fields []rect // of tables, and not
	for _, c := range combs {
		chars := text.inOrder(c.rect)
		if c.isRow(combs, rows, text) {
			rows = append(rows, c.rect)
		} else if c.holdsValue(chars) || len(chars) == 0 && c.isUnused(shapes, fromPage) {
			c.join(chars)
			fields = append(fields, grown(c.rect, 1))
		}
	}
	return slices.DeleteFunc(slices.Clone(shapes), func(s drawn.Shape) bool {
		r := fromPage.bounds(s.Rect)
		return s.Kind <= drawn.Rectangle && slices.ContainsFunc(fields, func(field rect) bool { return encloses(field, r) })
	})
}

// teethOf returns the short upright lines and sides of boxes, by the line that they stand on and then from the left.
func teethOf(shapes []drawn.Shape, fromPage turn) (teeth []rect) {
	for _, s := range shapes {
		switch r := fromPage.bounds(s.Rect); {
		case s.Kind > drawn.Rectangle || !(height(r) >= shortestRule && height(r) <= widestBox):
		case width(r) <= thickestRule:
			teeth = append(teeth, r)
		default:
			sides := sidesOf(r)
			teeth = append(teeth, sides[2:]...)
		}
	}
	slices.SortFunc(teeth, func(a, b rect) int { return cmp.Compare(a.Bottom, b.Bottom) })
	for i := 1; i < len(teeth); i++ {
		if teeth[i].Bottom-teeth[i-1].Bottom <= 1 {
			teeth[i].Bottom = teeth[i-1].Bottom
		}
	}
	slices.SortFunc(teeth, func(a, b rect) int { return cmp.Or(cmp.Compare(a.Bottom, b.Bottom), cmp.Compare(a.Left, b.Left)) })
	return teeth
}

// combsOf returns them from the top.
func combsOf(teeth []rect) (combs []comb) {
	const slack, lowest = 1.6, 12 // points; the characters may be higher than the teeth
	const widestGap = 0.8         // of a box
	var c comb
	for i := 1; i <= len(teeth) && len(combs) < mostCombs; i++ {
		a, b := teeth[i-1], teeth[min(i, len(teeth)-1)]
		box, isLevel := span{centre(a).x, centre(b).x}, i < len(teeth) && a.Bottom == b.Bottom
		if isLevel && (box.width() < narrowestBox || len(c.boxes) > 0 && box.width() < widestGap*c.boxes[0].width()) { // it is between two boxes
			continue
		}
		if !isLevel || len(c.boxes) > 0 && abs(box.width()-c.boxes[0].width()) > slack {
			if len(c.boxes) >= fewestBoxes {
				combs = append(combs, c)
			}
			c = comb{}
		}
		if r := (rect{Left: box.left, Top: min(b.Top, b.Bottom-lowest), Right: box.right, Bottom: b.Bottom}); isLevel && box.width() <= widestBox {
			c.rect, c.boxes = drawn.Union(cmp.Or(c.rect, r), r), append(c.boxes, box)
		}
	}
	return combs
}

// isRow reports whether the boxes are cells of a table: they touch another row, or have a header.
func (c comb) isRow(combs []comb, rows []rect, text *typeArea) bool {
	above := rect{Left: c.Left, Top: c.Top - widestBox/2, Right: c.Right, Bottom: c.Top}
	isAbove := func(r rect) bool { return overlaps(above, r) }
	switch {
	case slices.ContainsFunc(rows, isAbove),
		slices.ContainsFunc(combs, func(other comb) bool { return other.Bottom != c.Bottom && overlaps(grown(c.rect, 1), other.rect) }):
		return true
	case slices.ContainsFunc(combs, func(other comb) bool { return isAbove(other.rect) }):
		return false
	}
	const dateHints = "DMYJTAdmyjta"
	header, headed, isHint := text.inOrder(above), map[int]bool{}, true
	for i, at := range header {
		if i > 0 && c.boxAt(at) != c.boxAt(header[i-1]) && at.x-header[i-1].x < (at.Advance+header[i-1].Advance)/2+wordGap*at.Size {
			return false // a label's word runs over several boxes
		}
		headed[c.boxAt(at)], isHint = true, isHint && strings.Contains(dateHints, at.Text)
	}
	return len(headed) >= fewestBoxes && !isHint
}

// boxAt is -1 between two boxes.
func (c comb) boxAt(at middle) int {
	return slices.IndexFunc(c.boxes, func(box span) bool { return box.left <= at.x && at.x < box.right })
}

// holdsValue reports whether no box has two characters, and whether they are more than ticks.
func (c comb) holdsValue(chars []middle) (isValue bool) {
	last := -1
	for _, at := range chars {
		if unicode.IsPunct(firstRune(at.Text)) {
			continue
		} else if c.boxAt(at) == last || utf8.RuneCountInString(at.Text) > 1 {
			return false
		}
		last, isValue = c.boxAt(at), isValue || !isTickGlyph(at.Glyph)
	}
	return isValue
}

// isUnused tells a long field with no text from a row of check boxes.
func (c comb) isUnused(shapes []drawn.Shape, fromPage turn) bool {
	return len(c.boxes) >= 2*fewestBoxes && !slices.ContainsFunc(shapes, func(s drawn.Shape) bool {
		return mayBeDrawing(s) && overlaps(c.rect, fromPage.bounds(s.Rect))
	})
}

// join leaves a space for an empty box, and for a gap that sets boxes apart in groups.
func (c comb) join(chars []middle) {
	const space, slack = 0.3, 2 // ems, and points
	narrowest := float32(endless)
	for i := 1; i < len(c.boxes); i++ {
		narrowest = min(narrowest, c.boxes[i].left-c.boxes[i-1].right)
	}
	for i := 1; i < len(chars); i++ {
		a, b := chars[i-1], chars[i]
		a.Advance = b.x - b.Advance/2 - (a.x - a.Advance/2)
		if from, to := c.boxAt(a), c.boxAt(b); from >= 0 && to >= 0 && c.boxes[to].left-c.boxes[from].right > narrowest+slack {
			a.Advance -= space * a.Size
		}
	}
}

// inOrder returns the characters in a rectangle, from the left.
func (t *typeArea) inOrder(r rect) []middle {
	chars := slices.DeleteFunc(slices.Clone(t.level(r)), func(at middle) bool { return !at.in(r) })
	slices.SortFunc(chars, func(a, b middle) int { return cmp.Compare(a.x, b.x) })
	return chars
}
