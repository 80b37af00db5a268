package pdfium

import (
	"image/color"
	"math"

	"winnow/internal/source/convert/pdf/drawn"
)

// The modes in which text is painted, from fpdf_edit.h.
const (
	modeStroke     = 1
	modeBoth       = 2
	modeInvisible  = 3
	modeStrokeClip = 5
	modeBothClip   = 6
)

var white = color.NRGBA{R: 255, G: 255, B: 255, A: 255}

// A run is a text object: glyphs in one font and colour, on one baseline.
type run struct {
	*object
	font *font
	// direction has the length 1. An em is size high, and width wide.
	direction   point
	size, width float32
	color       color.NRGBA
	glyphs      []glyph
}

// runs returns the text of a page as runs, by the index of their object. Other objects have an empty run.
func (p *page) runs(objects []object) []run {
	p.resetFonts()
	runs, byHandle := make([]run, len(objects)), make(map[int]*run, len(objects))
	for i := range objects {
		if o := &objects[i]; o.kind == objectText {
			runs[i] = p.newRun(o)
			byHandle[o.handle] = &runs[i]
			p.widen(o)
		}
	}
	if len(byHandle) == 0 {
		return runs
	}
	replacements := p.takeActualText(runs)
	hasRightToLeft := p.readCharacters(byHandle)
	for i := range runs {
		if r := &runs[i]; len(r.glyphs) > 0 {
			if hasRightToLeft {
				r.restoreOrder()
			}
			r.font.observe(r)
		}
	}
	for _, replacement := range replacements {
		replacement.apply(runs[replacement.from:replacement.to])
	}
	return runs
}

func (p *page) newRun(o *object) run {
	r := run{object: o, font: p.fontOf(o), color: p.inkOf(o)}
	p.call("FPDFTextObj_GetFontSize", o.handle, p.out)
	size, m := p.outFloat(0), p.matrixOf(o)
	along, up := point{m.a, m.b}.times(size), point{m.c, m.d}.times(size)
	r.width = along.length()
	r.direction = along.times(1 / r.width)
	r.size = abs(up.dot(r.direction.clockwise()))
	return r
}

// widen gives an outline to text that has no width, such as a character whose font is not in the file. PDFium would skip it.
func (p *page) widen(text *object) {
	const narrowest = 0.1 // points
	if min(text.bounds.Right-text.bounds.Left, text.bounds.Bottom-text.bounds.Top) < narrowest {
		p.call("FPDFTextObj_SetTextRenderMode", text.handle, modeStroke)
		p.call("FPDFPageObj_SetStrokeWidth", text.handle, floatArg(narrowest))
		p.call("FPDFPageObj_TransformF", text.handle, p.putOut(1, 0, 0, 1, 0, 0)) // has the bounds worked out again
	}
}

// inkOf is transparent for text that is not painted.
func (p *page) inkOf(text *object) color.NRGBA {
	switch p.call("FPDFTextObj_GetTextRenderMode", text.handle) {
	case modeInvisible:
		return color.NRGBA{}
	case modeStroke, modeStrokeClip:
		return p.strokeOf(text)
	case modeBoth, modeBothClip: // hollow letters are seen by their outline
		if fill := p.fillOf(text); fill.A > 0 && fill != white {
			return fill
		}
		return p.strokeOf(text)
	default:
		return p.fillOf(text)
	}
}

// appendTo appends the glyphs that are not clipped away.
func (r *run) appendTo(glyphs []drawn.Glyph) []drawn.Glyph {
	// The ink of most glyphs reaches this high, in ems, and stays this far from their sides.
	const capHeight, bearing = 0.7, 0.05
	if len(r.glyphs) == 0 || !(r.size > 0 && r.size < math.MaxFloat32) {
		return glyphs
	}
	size, direction := r.size*r.font.scale(), r.direction
	if r.font.isVertical {
		direction = direction.clockwise()
	}
	isWhole := intersection(r.bounds, r.clip) == r.bounds
	angle, up := direction.degrees(), direction.clockwise().times(-capHeight*size)
	for _, g := range r.glyphs {
		if r.font.isVertical {
			g = r.turned(g)
		}
		from, to := g.origin.plus(direction.times(bearing*g.advance)), g.origin.plus(direction.times((1-bearing)*g.advance))
		if isWhole || meet(union(between(from, to.plus(up)), between(to, from.plus(up))), r.clip) {
			glyphs = append(glyphs, drawn.Glyph{
				Text: r.font.textOf(g), X: g.origin.x, Y: g.origin.y, Advance: g.advance, Size: size,
				Angle: angle, Vertical: r.font.isVertical, Color: r.color, Invisible: r.color.A == 0,
			})
		}
	}
	return glyphs
}

// turned describes a glyph of vertical writing as one on a baseline that runs down its left side.
func (r *run) turned(g glyph) glyph {
	const ascent = 0.88 // ems; PDF's default for vertical writing
	g.origin = g.origin.plus(r.direction.clockwise().times(-ascent * r.size)).plus(r.direction.times((1 - ascent) * r.width))
	g.advance = r.size
	return g
}
