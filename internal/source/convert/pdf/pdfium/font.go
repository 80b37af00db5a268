package pdfium

import (
	"strings"
	"unicode"
)

// maxKeptFonts bounds the memory of a file that has new fonts on every page.
const maxKeptFonts = 64

// A font is one that is in use, or was on an earlier page.
type font struct {
	handle int
	// keeper is an empty text object. Without one, PDFium would parse the font again for each page.
	keeper  int
	isType3 bool
	// symbols is its name if it is one of Office's fonts of symbols.
	symbols    string
	characters map[rune]*character
	usage
}

// A character is what a font says of a code point.
type character struct {
	text string
	// width, in ems, is that of some glyph that stands for it.
	width float32
	// hasForms says that there may be several such glyphs, as there are for an Arabic letter.
	hasForms bool
}

// usage is what the glyphs of the current page reveal of a font.
type usage struct {
	isVertical bool
	// ems is the total advance of the glyphs.
	ems    float32
	glyphs int
	// These count the glyphs that have only a code, and those whose code is a small letter, and a vowel, of ASCII.
	guesses, letters, vowels int
}

// resetFonts is called before a page is read.
func (d *Document) resetFonts() {
	isFull := len(d.fonts) > maxKeptFonts
	for _, f := range d.fonts {
		if f.usage = (usage{}); isFull {
			d.call("FPDFPageObj_Destroy", f.keeper)
		}
	}
	if isFull {
		clear(d.fonts)
	}
}

func (p *page) fontOf(text *object) *font {
	handle := p.call("FPDFTextObj_GetFont", text.handle)
	if p.fonts[handle] == nil {
		p.fonts[handle] = &font{
			handle: handle, characters: map[rune]*character{},
			keeper:  p.call("FPDFPageObj_CreateTextObj", p.file.document, handle, floatArg(1)),
			symbols: symbolFont(p.fetch(func(buffer, size int) int { return p.call("FPDFFont_GetBaseFontName", handle, buffer, size) })),
			// Every other kind has a font program: its own, or a substitute.
			isType3: p.is("FPDFFont_GetFontData", handle, 0, 0, p.out) && p.outInt(0) == 0,
		}
	}
	return p.fonts[handle]
}

func (p *page) characterOf(f *font, code rune) *character {
	c := f.characters[code]
	if c == nil {
		c = &character{text: spell(code, f.symbols), hasForms: !unicode.In(code, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Common)}
		if p.is("FPDFFont_GetGlyphWidth", f.handle, int(code), floatArg(1), p.out) {
			c.width = p.outFloat(0)
		}
		f.characters[code] = c
	}
	return c
}

func (u *usage) observe(r *run) {
	if n := len(r.glyphs); n > 1 {
		step := r.glyphs[n-1].origin.minus(r.glyphs[0].origin)
		u.isVertical = u.isVertical || step.dot(r.direction.clockwise()) > max(abs(step.dot(r.direction)), r.size/2)
	}
	for _, g := range r.glyphs {
		u.ems, u.glyphs = u.ems+g.advance/r.width, u.glyphs+1
		if !g.isGuess {
			continue
		}
		u.guesses++
		if "a" <= g.text && g.text <= "z" {
			u.letters++
		}
		if strings.Contains("aeiou", g.text) {
			u.vowels++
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

func (f *font) textOf(g glyph) string {
	switch {
	case g.isGuess && (!f.hasASCIICodes() || g.text > "~"):
		return unknown
	case g.text == "\u00AD" && g.advance > 0: // a soft hyphen is drawn only where it shows
		return "-"
	}
	return g.text
}
