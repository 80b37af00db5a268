package pdfium

import (
	"image/color"
	"math"

	"winnow/internal/source/convert/pdf/drawn"
)

// unknown is the text of a glyph whose font does not say what it is.
const unknown = "\uFFFD"

// The modes in which text is painted, from fpdf_edit.h.
const (
	modeStroke     = 1
	modeInvisible  = 3
	modeStrokeClip = 5
)

// lineEndHyphen is what PDFium puts for a hyphen at the end of a line.
const lineEndHyphen = 2

// A run is a text object: glyphs in one font and colour, on one baseline.
type run struct {
	*object
	font *font
	// direction has the length 1. An em is size high, and width wide.
	direction   point
	size, width float32
	color       color.NRGBA
	glyphs      []glyph
	// isReordered says that PDFium has put right-to-left text into reading order.
	isReordered   bool
	highSurrogate rune
}

// A glyph is a character of PDFium's text page, or several that share a place.
type glyph struct {
	text    string
	origin  point
	advance float32
	box     drawn.Rect
	// isGuess says that text is only the glyph's code.
	isGuess bool
}

// glyphs returns the glyphs of each object.
func (p *page) glyphs(objects []object) [][]drawn.Glyph {
	runs, byHandle, fonts := make([]run, len(objects)), map[int]*run{}, map[int]*font{}
	for i := range objects {
		if o := &objects[i]; o.kind == objectText {
			runs[i] = p.newRun(o, fonts)
			byHandle[o.handle] = &runs[i]
		}
	}
	replacements := p.takeActualText(runs)
	if len(byHandle) > 0 {
		p.readCharacters(byHandle)
	}
	for i := range runs {
		if runs[i].font != nil {
			runs[i].restoreOrder()
			runs[i].font.observe(&runs[i])
		}
	}
	glyphs := make([][]drawn.Glyph, len(runs))
	for i := range runs {
		glyphs[i] = runs[i].inSight()
	}
	for _, replacement := range replacements {
		replacement.apply(glyphs[replacement.from:replacement.to])
	}
	return glyphs
}

func (p *page) newRun(o *object, fonts map[int]*font) run {
	handle := p.call("FPDFTextObj_GetFont", o.handle)
	if fonts[handle] == nil {
		fonts[handle] = p.newFont(handle)
	}
	p.call("FPDFTextObj_GetFontSize", o.handle, p.out)
	size, m := p.outFloat(0), p.matrixOf(o)
	along, up := point{m.a, m.b}.times(size), point{m.c, m.d}.times(size)
	r := run{object: o, font: fonts[handle], width: along.length(), color: p.inkOf(o)}
	r.direction = along.times(1 / r.width)
	r.size = abs(up.dot(r.direction.clockwise()))
	return r
}

// inkOf is transparent for text that is not painted.
func (p *page) inkOf(text *object) color.NRGBA {
	switch p.call("FPDFTextObj_GetTextRenderMode", text.handle) {
	case modeInvisible:
		return color.NRGBA{}
	case modeStroke, modeStrokeClip:
		return p.strokeOf(text)
	default:
		return p.fillOf(text)
	}
}

// readCharacters gives each run its part of PDFium's text page.
func (p *page) readCharacters(runs map[int]*run) {
	text := p.call("FPDFText_LoadPage", p.handle)
	defer p.call("FPDFText_ClosePage", text)
	codes := make([]rune, max(p.call("FPDFText_CountChars", text), 0))
	for i := range codes {
		codes[i] = rune(p.call("FPDFText_GetUnicode", text, i))
	}
	isReordered := unmirror(codes)
	var r *run
	for i, code := range codes {
		if code <= ' ' && p.is("FPDFText_IsGenerated", text, i) {
			continue
		}
		if handle := p.call("FPDFText_GetTextObject", text, i); r == nil || r.handle != handle {
			if r = runs[handle]; r == nil {
				continue
			}
		}
		if code == lineEndHyphen && p.is("FPDFText_IsHyphen", text, i) {
			code = '-'
		}
		p.call("FPDFText_GetCharOrigin", text, i, p.out, p.out+8)
		g := glyph{origin: p.display.apply(point{p.outDouble(0), p.outDouble(1)})}
		p.call("FPDFText_GetLooseCharBox", text, i, p.out)
		g.box = p.outRect()
		g.advance, g.isGuess = p.advanceOf(text, i, r, g, code), p.is("FPDFText_HasUnicodeMapError", text, i)
		r.isReordered = isReordered
		r.add(g, code)
	}
}

// advanceOf is how far a character moves the pen. PDFium gives a box that encloses both that and the
// ink, and the width of some glyph that stands for the same character, which is nearly always this one.
func (p *page) advanceOf(text, index int, r *run, g glyph, code rune) float32 {
	const tolerance = 0.01 // ems
	width := p.widthOf(r.font, code) * r.width
	if min(abs(r.direction.x), abs(r.direction.y)) > tolerance && width > 0 {
		return width // the box of slanting text says little
	}
	reach := func(box drawn.Rect) float32 {
		p, q := p.display.apply(point{box.Left, box.Top}), p.display.apply(point{box.Right, box.Bottom})
		return max(p.minus(g.origin).dot(r.direction), q.minus(g.origin).dot(r.direction), 0)
	}
	loose := reach(g.box)
	if width > loose-tolerance*r.width || width < loose/2 {
		return loose
	}
	p.call("FPDFText_GetCharBox", text, index, p.out, p.out+8, p.out+16, p.out+24)
	if ink := reach(between(point{p.outDouble(0), p.outDouble(2)}, point{p.outDouble(1), p.outDouble(3)})); ink > loose-tolerance*r.width {
		return width // the ink overhangs, as that of an italic f does
	}
	return loose
}

// inSight returns the glyphs that are not clipped away.
func (r *run) inSight() []drawn.Glyph {
	// The ink of most glyphs reaches this high, in ems, and stays this far from their sides.
	const capHeight, bearing = 0.7, 0.05
	if len(r.glyphs) == 0 || !(r.size > 0 && r.size < math.MaxFloat32) {
		return nil
	}
	size, direction := r.size*r.font.scale(), r.direction
	if r.font.isVertical {
		direction = direction.clockwise()
	}
	isWhole := intersection(r.bounds, r.clip) == r.bounds
	glyphs, angle, up := make([]drawn.Glyph, 0, len(r.glyphs)), direction.degrees(), direction.clockwise().times(-capHeight*size)
	for _, g := range r.glyphs {
		if r.font.isVertical {
			g = r.turned(g)
		}
		from, to := g.origin.plus(direction.times(bearing*g.advance)), g.origin.plus(direction.times((1-bearing)*g.advance))
		if isWhole || meet(union(between(from, to.plus(up)), between(to, from.plus(up))), r.clip) {
			glyphs = append(glyphs, drawn.Glyph{
				Text: r.font.spell(g), X: g.origin.x, Y: g.origin.y, Advance: g.advance, Size: size,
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
