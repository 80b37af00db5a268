package pdfium

import "strings"

// maxKeptFonts bounds the memory of a file that has new fonts on every page.
const maxKeptFonts = 64

// A font is one that is in use, or was on an earlier page.
type font struct {
	handle int
	// specimen also keeps the font loaded, which PDFium would otherwise parse again for each page.
	specimen int
	isType3  bool
	// symbols is its name if it is one of Office's fonts of symbols.
	symbols    string
	characters map[uint32]*character
	usage
}

// usage is what the glyphs of the current page reveal of a font.
type usage struct {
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
			d.call("FPDFPageObj_Destroy", f.specimen)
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
			handle: handle, characters: map[uint32]*character{},
			specimen: p.newSpecimen(handle),
			symbols:  symbolFont(p.fetch(func(buffer, size int) int { return p.call("FPDFFont_GetBaseFontName", handle, buffer, size) })),
			// Every other kind has a font program: its own, or a substitute.
			isType3: p.is("FPDFFont_GetFontData", handle, 0, 0, p.out) && p.outInt(0) == 0,
		}
	}
	return p.fonts[handle]
}

func (u *usage) observe(c *character) {
	u.ems, u.glyphs = u.ems+abs(c.width), u.glyphs+1
	if !c.isGuess {
		return
	}
	u.guesses++
	if "a" <= c.text && c.text <= "z" {
		u.letters++
	}
	if strings.ContainsAny(c.text, "aeiou") {
		u.vowels++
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

func (f *font) textOf(c *character) string {
	if c.isGuess && (!f.hasASCIICodes() || c.text > "~") {
		return unknown
	}
	return c.text
}
