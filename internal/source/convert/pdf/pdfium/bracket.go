package pdfium

import (
	"slices"
	"strings"
	"unicode/utf8"

	"winnow/internal/source/convert/pdf/drawn"
)

// In right-to-left text a bracket is drawn as its mirror image. Some programs name the glyph that
// is drawn, and others the character that was typed, so only the outline tells which it is.

// brackets are in pairs. The first of each is open to the right.
var brackets = []rune("()[]{}<>«»‹›≤≥")

// mirror returns the other bracket of a pair, and any other character as it is.
func mirror(code rune) rune {
	if at := slices.Index(brackets, code); at >= 0 {
		return brackets[at^1]
	}
	return code
}

func isMirrored(a, b string) bool { return strings.Map(mirror, a) == b }

// turnBrackets names brackets by their outline, on a page with right-to-left text.
func (p *page) turnBrackets(runs []run) {
	if !slices.ContainsFunc(runs, func(r run) bool { return slices.ContainsFunc(r.glyphs, func(g glyph) bool { return g.isRightToLeft }) }) {
		return
	}
	for _, r := range runs {
		for i, g := range r.glyphs {
			if code, size := utf8.DecodeRuneInString(g.text); size == len(g.text) && mirror(code) != code && !g.isGuess {
				r.glyphs[i].character = &character{text: string(p.asDrawn(r.font, code)), width: g.width}
			}
		}
	}
}

// asDrawn returns the bracket that a font draws for one.
func (p *page) asDrawn(f *font, code rune) rune {
	at := slices.Index(brackets, code)
	path := p.call("FPDFFont_GetGlyphPath", f.handle, int(code), floatArg(1))
	outline := make([]point, max(p.call("FPDFGlyphPath_CountGlyphSegments", path), 0))
	for i := range outline {
		outline[i] = p.pointOf(p.call("FPDFGlyphPath_GetGlyphPathSegment", path, i))
	}
	switch side := openSide(outline); {
	case side > 0:
		return brackets[at&^1]
	case side < 0:
		return brackets[at|1]
	}
	return code
}

// openSide is positive if the tips of an outline lie to the right of its waist, negative if to the left.
func openSide(outline []point) float32 {
	if len(outline) == 0 {
		return 0
	}
	bounds := between(outline[0], outline[0])
	for _, p := range outline {
		bounds = drawn.Union(bounds, between(p, p))
	}
	// centre is the middle of where the outline crosses a share of its height.
	centre := func(share float32) float32 {
		y := bounds.Top + share*(bounds.Bottom-bounds.Top)
		left, right := bounds.Right, bounds.Left
		for i, to := range outline[1:] {
			if from := outline[i]; (from.y < y) != (to.y < y) {
				x := from.x + (to.x-from.x)*(y-from.y)/(to.y-from.y)
				left, right = min(left, x), max(right, x)
			}
		}
		return (left + right) / 2
	}
	const tip = 0.02
	return (centre(tip)+centre(1-tip))/2 - centre(0.5)
}
