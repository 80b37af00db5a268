package pdfium

import "unicode/utf16"

// A character is what a font draws for a code.
type character struct {
	text string
	// width is its advance in ems, which is negative in vertical writing.
	width float32
	// isGuess says that the font does not name it, and that text is only its code.
	isGuess       bool
	isRightToLeft bool
}

const (
	specimenSize = 100 // points
	// maxLigature is in code points. The longest in Unicode, an Arabic phrase, has 18.
	maxLigature = 32
)

// newSpecimen returns a text object in which to try out a font's codes.
func (p *page) newSpecimen(font int) int {
	specimen := p.call("FPDFPageObj_CreateTextObj", p.file.document, font, floatArg(specimenSize))
	// PDFium skips text with no width, such as a space or a character of a missing font, unless it has an outline.
	p.call("FPDFTextObj_SetTextRenderMode", specimen, modeStroke)
	// It reverses the letters of a right-to-left ligature, unless they are upside down.
	p.call("FPDFPageObj_SetMatrix", specimen, p.putOut(1, 0, 0, -1, 0, 0))
	return specimen
}

func (p *page) tryOut(f *font, code uint32) *character {
	c := &character{}
	p.setCodes(f.specimen, code, 2)
	if twice := p.textObject(f.specimen); twice.len() == 2 {
		c.width = twice.position(1) / specimenSize
	}
	p.setCodes(f.specimen, code, 1)
	name, isGuess := p.nameOf(f.specimen)
	c.text, c.isGuess = spell(name, f.symbols), isGuess
	c.isRightToLeft = !isGuess && len(name) > 0 && isRightToLeft(name[0])
	if c.text == softHyphen && c.width != 0 { // it is drawn only where it shows
		c.text = "-"
	}
	if isGuess && code == ' ' && p.isInkless(f.specimen) {
		c.isGuess = false
	}
	return c
}

func (p *page) setCodes(specimen int, code uint32, count int) {
	for i := range count {
		p.memory.WriteUint32Le(uint32(p.out+4*i), code)
	}
	p.call("FPDFText_SetCharcodes", specimen, p.out, count)
}

// nameOf returns the text that PDFium finds on a page with nothing but the specimen.
func (d *Document) nameOf(specimen int) (name []rune, isGuess bool) {
	if d.blankPage == 0 {
		d.blankPage = d.call("FPDFPage_New", d.call("FPDF_CreateNewDocument"), 0, 0, 0, 0)
	}
	d.call("FPDFPage_InsertObject", d.blankPage, specimen)
	defer d.call("FPDFPage_RemoveObject", d.blankPage, specimen)
	text := d.call("FPDFText_LoadPage", d.blankPage)
	defer d.call("FPDFText_ClosePage", text)
	for i := range min(d.call("FPDFText_CountChars", text), maxLigature) {
		code := rune(d.call("FPDFText_GetUnicode", text, i))
		if last := len(name) - 1; last >= 0 && utf16.IsSurrogate(name[last]) && utf16.IsSurrogate(code) {
			name[last] = utf16.DecodeRune(name[last], code)
		} else {
			name = append(name, code)
		}
	}
	return name, d.is("FPDFText_HasUnicodeMapError", text, 0)
}

func (p *page) isInkless(specimen int) bool {
	const outline = 1 // points
	bounds := p.boundsOf(specimen)
	return bounds.Right-bounds.Left <= outline
}
