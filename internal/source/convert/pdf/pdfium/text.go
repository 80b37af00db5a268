package pdfium

import (
	"hash/crc32"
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

// maxGlyphs bounds the memory that a page takes outside PDFium. A page of small print has a hundredth.
const maxGlyphs = 2_000_000

var white = color.NRGBA{R: 255, G: 255, B: 255, A: 255}

// A run is a text object: glyphs in one font and colour, on one baseline.
type run struct {
	*object
	font *font
	// direction has the length 1. An em is size high, and width long in that direction.
	origin, direction point
	size, width       float32
	isVertical        bool
	color             color.NRGBA
	glyphs            []glyph
	// checksum is that of the glyphs' codes.
	checksum uint32
}

// A glyph is a character at some distance from the origin of its run.
type glyph struct {
	*character
	offset float32
}

func (r *run) originOf(g glyph) point    { return r.origin.plus(r.direction.times(g.offset)) }
func (r *run) advanceOf(g glyph) float32 { return abs(g.width) * r.width }

// runs returns the text objects, in order.
func (p *page) runs(objects []object) []run {
	p.resetFonts()
	runs := make([]run, 0, len(objects))
	for i := range objects {
		if objects[i].kind == objectText {
			runs = append(runs, p.newRun(&objects[i]))
		}
	}
	p.turnBrackets(runs)
	p.applyActualText(runs)
	dropOverprinted(runs)
	return runs
}

func (p *page) newRun(o *object) run {
	r := run{object: o, font: p.fontOf(o), color: p.inkOf(o)}
	text := p.textObject(o.handle)
	if p.glyphs += text.len(); p.glyphs > maxGlyphs {
		p.fail(errMemory)
		return r
	}
	r.checksum, r.glyphs = crc32.ChecksumIEEE(text.codes), make([]glyph, text.len())
	for i := range r.glyphs {
		code := text.code(i)
		r.glyphs[i] = glyph{r.font.characters[code], text.position(i)}
		if r.glyphs[i].character == nil {
			r.glyphs[i].character = p.tryOut(r.font, code)
			r.font.characters[code] = r.glyphs[i].character
			if text = p.textObject(o.handle); p.err != nil { // the memory may have moved
				return run{object: o, font: r.font}
			}
		}
		r.font.observe(r.glyphs[i].character)
	}
	p.call("FPDFTextObj_GetFontSize", o.handle, p.out)
	fontSize := p.outFloat(0)
	r.place(p.matrixOf(o), fontSize)
	return r
}

// place converts from the object's own space. Vertical writing gets a baseline down the left side of its column.
func (r *run) place(m matrix, fontSize float32) {
	const toBaseline = 0.38 // ems, from the middle of an ideograph
	along, across := point{m.a, m.b}.times(fontSize), point{m.c, m.d}.times(fontSize)
	r.origin = point{m.e, m.f}
	if r.isVertical = len(r.glyphs) > 0 && r.glyphs[0].width < 0 && !r.font.isType3; r.isVertical {
		along, across, fontSize = across.times(-1), along, -fontSize
		r.origin = r.origin.minus(across.times(toBaseline))
	}
	r.width = along.length()
	r.direction = along.times(1 / r.width)
	r.size = abs(across.dot(r.direction.clockwise()))
	for i := range r.glyphs {
		r.glyphs[i].offset *= r.width / fontSize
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

// appendTo appends the glyphs that are not clipped away, and numbers them from an Order.
func (r *run) appendTo(glyphs []drawn.Glyph, order int32) []drawn.Glyph {
	// The ink of most glyphs reaches this high, in ems, and stays this far from their sides.
	const capHeight, bearing = 0.7, 0.05
	if !(r.size > 0 && r.size < math.MaxFloat32) {
		return glyphs
	}
	size, angle := r.size*r.font.scale(), r.direction.degrees()
	isWhole, up := drawn.Intersection(r.bounds, r.clip) == r.bounds, r.direction.clockwise().times(-capHeight*size)
	for _, g := range r.glyphs {
		origin, advance := r.originOf(g), r.advanceOf(g)
		if !isWhole {
			from, to := origin.plus(r.direction.times(bearing*advance)), origin.plus(r.direction.times((1-bearing)*advance))
			if !meet(drawn.Union(between(from, to.plus(up)), between(to, from.plus(up))), r.clip) {
				continue
			}
		}
		glyphs = append(glyphs, drawn.Glyph{
			Text: r.font.textOf(g.character), X: origin.x, Y: origin.y, Advance: advance, Size: size,
			Angle: angle, Vertical: r.isVertical, Color: r.color, Invisible: r.color.A == 0, Order: order,
		})
		order++
	}
	return glyphs
}
