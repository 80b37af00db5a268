package pdfium

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A font is what is known of a font from its use on one page.
type font struct {
	handle              int
	widths              map[rune]float32 // in ems
	isType3, isVertical bool
	// ems is the total advance of its glyphs.
	ems    float32
	glyphs int
	// These count the glyphs that have only a code, and those whose code is a small letter, and a vowel, of ASCII.
	guesses, letters, vowels int
}

func (p *page) newFont(handle int) *font {
	// Every other kind has a font program: its own, or a substitute.
	isType3 := p.is("FPDFFont_GetFontData", handle, 0, 0, p.out) && p.outInt(0) == 0
	return &font{handle: handle, widths: map[rune]float32{}, isType3: isType3}
}

func (p *page) widthOf(f *font, code rune) float32 {
	width, known := f.widths[code]
	if !known && p.is("FPDFFont_GetGlyphWidth", f.handle, int(code), floatArg(1), p.out) {
		width = p.outFloat(0)
		f.widths[code] = width
	}
	return width
}

func (f *font) observe(r *run) {
	if n := len(r.glyphs); n > 1 {
		step := r.glyphs[n-1].origin.minus(r.glyphs[0].origin)
		f.isVertical = f.isVertical || step.dot(r.direction.clockwise()) > max(abs(step.dot(r.direction)), r.size/2)
	}
	for _, g := range r.glyphs {
		f.ems, f.glyphs = f.ems+g.advance/r.width, f.glyphs+1
		if !g.isGuess {
			continue
		}
		f.guesses++
		if "a" <= g.text && g.text <= "z" {
			f.letters++
		}
		if strings.Contains("aeiou", g.text) {
			f.vowels++
		}
	}
}

// scale corrects the size of a Type 3 font, whose em may be any length: in fonts made of bitmaps it is often one pixel.
func (f *font) scale() float32 {
	const narrowest, usual, widest = 0.15, 0.5, 1.5 // mean advances, in ems
	mean := f.ems / float32(f.glyphs)
	if f.isType3 && mean > 0 && (mean < narrowest || mean > widest) {
		return mean / usual
	}
	return 1
}

// hasASCIICodes reports whether the codes of a font that names no characters read as prose, as those of TeX's bitmap fonts do.
func (f *font) hasASCIICodes() bool {
	const enough = 20
	return f.isType3 && f.letters >= enough && 2*f.letters > f.guesses && 10*f.vowels > 3*f.letters && 2*f.vowels < f.letters
}

// spell returns the text of a glyph.
func (f *font) spell(g glyph) string {
	first, _ := utf8.DecodeRuneInString(g.text)
	switch {
	case g.isGuess && (!f.hasASCIICodes() || first < ' ' || first > '~'):
		return unknown
	case first == '\u00AD' && g.advance > 0: // a soft hyphen is drawn only where it shows
		return "-"
	case first > ' ' && first <= '~':
		return g.text
	case unicode.IsSpace(first):
		return " "
	case unicode.IsControl(first) || first == '\uFFFE' || first == '\uFFFF':
		return unknown
	}
	return g.text
}
