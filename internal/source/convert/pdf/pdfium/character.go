package pdfium

import (
	"slices"
	"unicode/utf16"

	"winnow/internal/source/convert/pdf/drawn"
)

// maxCharacters bounds the memory that a page takes outside PDFium. A page of small print has a hundredth.
const maxCharacters = 2_000_000

// lineEndHyphen is what PDFium puts for a hyphen at the end of a line.
const lineEndHyphen = 2

// A glyph is a character of PDFium's text page, or several that share a place.
type glyph struct {
	text    string
	origin  point
	advance float32
	// box, in the page's own space, encloses both its advance and its ink.
	box drawn.Rect
	// isGuess says that text is only the glyph's code.
	isGuess bool
}

// A textPage is PDFium's list of the characters on a page.
type textPage struct {
	*page
	list int
}

// readCharacters gives each run its glyphs, and reports whether any are right-to-left.
func (p *page) readCharacters(runs map[int]*run) (hasRightToLeft bool) {
	t := textPage{p, p.call("FPDFText_LoadPage", p.handle)}
	defer p.call("FPDFText_ClosePage", t.list)
	codes := t.codes()
	if hasRightToLeft = slices.ContainsFunc(codes, isRightToLeft); hasRightToLeft {
		unmirror(codes)
	}
	// A run's glyphs nearly always follow one another, so they are collected here and handed over together.
	glyphs := make([]glyph, 0, len(codes))
	var current *run
	handOver := func() {
		if current != nil && current.glyphs == nil {
			current.glyphs = slices.Clip(glyphs)
		} else if current != nil {
			current.glyphs = append(current.glyphs, glyphs...)
		}
		glyphs = glyphs[len(glyphs):]
	}
	for i, code := range codes {
		if code < 0 {
			continue
		}
		if handle := p.call("FPDFText_GetTextObject", t.list, i); current == nil || current.handle != handle {
			handOver()
			current = runs[handle]
		}
		if current == nil {
			continue
		}
		g := t.glyph(i, code, current)
		if hasRightToLeft && mirror(code) != code && !g.isGuess {
			g.text = string(p.asDrawn(current.font, code))
		}
		glyphs = appendGlyph(glyphs, g)
	}
	handOver()
	return hasRightToLeft
}

// These stand for what is not drawn.
const (
	noCharacter = -1 // a space that PDFium has made up, or the second half of a surrogate pair
	lineEnd     = -2
)

func (t textPage) codes() []rune {
	count := t.call("FPDFText_CountChars", t.list)
	if count > maxCharacters {
		t.fail(errMemory)
		return nil
	}
	codes := make([]rune, max(count, 0))
	for i := range codes {
		code := rune(t.call("FPDFText_GetUnicode", t.list, i))
		switch {
		case code == '\n' && t.is("FPDFText_IsGenerated", t.list, i):
			code = lineEnd
		case (code == ' ' || code == '\r') && t.is("FPDFText_IsGenerated", t.list, i):
			code = noCharacter
		case code == lineEndHyphen && t.is("FPDFText_IsHyphen", t.list, i):
			code = '-'
		case utf16.IsSurrogate(code) && i > 0 && utf16.IsSurrogate(codes[i-1]):
			codes[i-1], code = utf16.DecodeRune(codes[i-1], code), noCharacter
		}
		codes[i] = code
	}
	return codes
}

func (t textPage) glyph(index int, code rune, r *run) glyph {
	character := t.characterOf(r.font, code)
	g := glyph{text: character.text, isGuess: t.is("FPDFText_HasUnicodeMapError", t.list, index)}
	t.call("FPDFText_GetCharOrigin", t.list, index, t.out, t.out+8)
	g.origin = t.display.apply(point{t.outDouble(0), t.outDouble(1)})
	t.call("FPDFText_GetLooseCharBox", t.list, index, t.out)
	g.box = t.outRect()
	g.advance = t.advance(index, g, r, character)
	return g
}

// advance is how far a glyph moves the pen: to the end of its box, unless that is its ink's doing.
func (t textPage) advance(index int, g glyph, r *run, c *character) float32 {
	const tolerance = 0.01 // ems
	width := c.width * r.width
	if min(abs(r.direction.x), abs(r.direction.y)) > tolerance && width > 0 {
		return width // the box of slanting text says little
	}
	reach := func(box drawn.Rect) float32 {
		from, to := t.display.apply(point{box.Left, box.Top}), t.display.apply(point{box.Right, box.Bottom})
		return max(from.minus(g.origin).dot(r.direction), to.minus(g.origin).dot(r.direction), 0)
	}
	end := reach(g.box)
	if width > end-tolerance*r.width || width < end/2 || c.hasForms {
		return end
	}
	t.call("FPDFText_GetCharBox", t.list, index, t.out, t.out+8, t.out+16, t.out+24)
	if ink := between(point{t.outDouble(0), t.outDouble(2)}, point{t.outDouble(1), t.outDouble(3)}); reach(ink) > end-tolerance*r.width {
		return width // the ink overhangs, as that of an italic f does
	}
	return end
}

// appendGlyph joins the letters of a ligature.
func appendGlyph(glyphs []glyph, g glyph) []glyph {
	if len(glyphs) > 0 {
		if last := &glyphs[len(glyphs)-1]; last.origin == g.origin && last.box == g.box && len(last.text) < maxLigature {
			last.text, last.advance = last.text+g.text, max(last.advance, g.advance)
			return glyphs
		}
	}
	return append(glyphs, g)
}

// maxLigature is in bytes. The longest in Unicode, an Arabic phrase, has 33.
const maxLigature = 64
