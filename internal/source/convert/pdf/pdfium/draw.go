package pdfium

import (
	"bytes"
	"errors"
	"image"
	"math"

	"winnow/internal/llm"
)

// From fpdfview.h, and from the JPEG encoder that go-pdfium builds into the module.
const (
	formatBGRx = 3
	formatBGRA = 4

	renderAnnotations = 1
	renderRedFirst    = 0x10

	encodeBGRA = 2
	encodeGrey = 3
)

const (
	opaqueWhite = -1
	jpegQuality = 85
)

// Draw returns a page as a viewer shows it, turned clockwise by some quarters, with the longer side in pixels.
func (d *Document) Draw(index, longerSide, quarterTurns int) (llm.Image, error) {
	file := llm.Image{MediaType: "image/jpeg"}
	err := d.show(index, func(p *page) {
		size := p.sizeAt(longerSide)
		if quarterTurns&1 == 1 {
			size.X, size.Y = size.Y, size.X
		}
		if p.call("FPDFPage_GetAnnotCount", p.handle) > 0 {
			p.loadForm()
		}
		p.draw(size, image.Rectangle{Max: size}, quarterTurns&3, renderAnnotations, func(pixels int) { file.Data = d.encode(pixels, size.X, size.Y) })
	})
	return file, err
}

// Pixels draws a part of a page, without its annotations, to be examined. The image's bounds are its place
// among the pixels of the whole page. It is nil if the part is empty, or if the document has failed.
func (d *Document) Pixels(index, longerSide int, part image.Rectangle, onlyImages bool) (seen *image.RGBA) {
	_ = d.show(index, func(p *page) { // the next use of the document fails in the same way
		size := p.sizeAt(longerSide)
		if part = part.Intersect(image.Rectangle{Max: size}); part.Empty() {
			return
		}
		if onlyImages {
			p.keepImages("FPDFPage", p.handle)
		}
		p.draw(size, part, 0, renderRedFirst, func(pixels int) {
			seen = image.NewRGBA(part)
			copy(seen.Pix, d.view(pixels, len(seen.Pix)))
		})
	})
	return seen
}

// keepImages turns off the other objects of a page or a form, whose functions have a prefix.
func (p *page) keepImages(prefix string, container int) {
	get := prefix + "_GetObject"
	for i := range p.call(prefix+"_CountObjects", container) {
		switch object := p.call(get, container, i); p.call("FPDFPageObj_GetType", object) {
		case objectForm:
			p.keepImages("FPDFFormObj", object)
		case objectText, objectPath, objectShading:
			p.setActive(object, false)
		}
	}
}

// show lends a page that is as the file has it.
func (d *Document) show(index int, use func(*page)) error {
	d.watchdog.Reset(d.pageTime)
	defer d.watchdog.Stop()
	if d.shown == nil {
		d.shown = d.parse()
	}
	page := d.load(d.shown, index)
	use(page)
	page.close()
	return d.damage(index)
}

func (p *page) sizeAt(longerSide int) image.Point {
	scale := float64(longerSide) / float64(max(p.area.Right, p.area.Bottom))
	pixels := func(length float32) int { return max(int(math.Round(float64(length)*scale)), 1) }
	return image.Pt(pixels(p.area.Right), pixels(p.area.Bottom))
}

// draw lends the address of the pixels of a part of the page. They are blue, green, red and an unused byte.
func (p *page) draw(size image.Point, part image.Rectangle, quarterTurns, flags int, use func(pixels int)) {
	bitmap := p.newBitmap(part.Dx(), part.Dy(), formatBGRx)
	defer p.call("FPDFBitmap_Destroy", bitmap)
	p.call("FPDFBitmap_FillRect", bitmap, 0, 0, part.Dx(), part.Dy(), opaqueWhite)
	p.call("FPDF_RenderPageBitmap", bitmap, p.handle, -part.Min.X, -part.Min.Y, size.X, size.Y, quarterTurns, flags)
	if p.hasForm {
		p.call("FPDF_FFLDraw", p.file.form, bitmap, p.handle, -part.Min.X, -part.Min.Y, size.X, size.Y, quarterTurns, flags)
	}
	if pixels := p.call("FPDFBitmap_GetBuffer", bitmap); pixels != 0 {
		use(pixels)
	}
}

// newBitmap returns a transparent one.
func (m *module) newBitmap(width, height, format int) int {
	bitmap := m.call("FPDFBitmap_CreateEx", width, height, format, 0, 0)
	if bitmap == 0 {
		m.fail(errMemory)
	}
	return bitmap
}

// encode makes a JPEG file of pixels in the module's memory, which it overwrites.
func (m *module) encode(pixels, width, height int) []byte {
	format, stride := encodeBGRA, 4*width
	if packGrey(m.view(pixels, stride*height)) {
		format, stride = encodeGrey, width
	}
	if !m.is("pdfium_jpeg_encode", pixels, width, height, stride, format, jpegQuality, 0, m.out, m.out+8) {
		m.fail(errors.New("its image cannot be encoded"))
	}
	file, size := m.outInt(0), m.outInt(2)
	defer m.call("pdfium_jpeg_free", file)
	return bytes.Clone(m.view(file, size))
}

// packGrey reports whether pixels of four bytes are all grey, and if so moves one byte of each to the front.
func packGrey(pixels []byte) bool {
	for rest := pixels; len(rest) >= 4; rest = rest[4:] {
		if rest[0] != rest[1] || rest[1] != rest[2] {
			return false
		}
	}
	for i := range len(pixels) / 4 {
		pixels[i] = pixels[4*i]
	}
	return true
}
