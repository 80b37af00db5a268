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

	encodeBGRA = 2
	encodeGrey = 3
)

const (
	opaqueWhite = -1
	jpegQuality = 85
)

// Draw returns a page as a viewer shows it, turned clockwise by some quarters, with the longer side in pixels.
func (d *Document) Draw(index, longerSide, quarterTurns int) (llm.Image, error) {
	drawn := llm.Image{MediaType: "image/jpeg"}
	err := d.render(index, longerSide, quarterTurns, func(pixels, width, height int) { drawn.Data = d.encode(pixels, width, height) })
	return drawn, err
}

// Pixels is like Draw, for an image that is to be examined and not sent.
func (d *Document) Pixels(index, longerSide int) (drawn *image.RGBA, err error) {
	err = d.render(index, longerSide, 0, func(pixels, width, height int) {
		drawn = image.NewRGBA(image.Rect(0, 0, width, height))
		copy(drawn.Pix, d.view(pixels, len(drawn.Pix)))
		for rest := drawn.Pix; len(rest) >= 4; rest = rest[4:] {
			rest[0], rest[2], rest[3] = rest[2], rest[0], math.MaxUint8
		}
	})
	return drawn, err
}

// A pixelUser is lent the address of an image, whose pixels are blue, green, red and an unused byte.
type pixelUser func(pixels, width, height int)

func (d *Document) render(index, longerSide, quarterTurns int, use pixelUser) error {
	d.watchdog.Reset(d.pageTime)
	defer d.watchdog.Stop()
	if d.shown == nil {
		d.shown = d.parse()
	}
	page := d.load(d.shown, index)
	page.draw(longerSide, quarterTurns&3, use)
	page.close()
	return d.damage(index)
}

func (p *page) draw(longerSide, quarterTurns int, use pixelUser) {
	scale := float64(longerSide) / float64(max(p.area.Right, p.area.Bottom))
	width, height := max(int(math.Round(float64(p.area.Right)*scale)), 1), max(int(math.Round(float64(p.area.Bottom)*scale)), 1)
	if quarterTurns%2 == 1 {
		width, height = height, width
	}
	if p.call("FPDFPage_GetAnnotCount", p.handle) > 0 {
		p.loadForm()
	}
	bitmap := p.newBitmap(width, height, formatBGRx)
	defer p.call("FPDFBitmap_Destroy", bitmap)
	p.call("FPDFBitmap_FillRect", bitmap, 0, 0, width, height, opaqueWhite)
	p.call("FPDF_RenderPageBitmap", bitmap, p.handle, 0, 0, width, height, quarterTurns, renderAnnotations)
	if p.hasForm {
		p.call("FPDF_FFLDraw", p.file.form, bitmap, p.handle, 0, 0, width, height, quarterTurns, renderAnnotations)
	}
	if pixels := p.call("FPDFBitmap_GetBuffer", bitmap); pixels != 0 {
		use(pixels, width, height)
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
