package pdfium

import (
	"errors"
	"hash/crc32"
	"math"
	"slices"

	"winnow/internal/source/convert/pdf/drawn"
)

// A page is a loaded page.
type page struct {
	*Document
	file   *handle
	handle int
	// box is the visible part in the page's own space, and area is the same as displayed.
	box, area drawn.Rect
	display   matrix
	hasForm   bool
	// These count what has been read of it.
	glyphs, segments, imageBytes int
}

func (d *Document) load(file *handle, index int) *page {
	d.fetched = 0
	p := &page{Document: d, file: file, handle: d.call("FPDF_LoadPage", file.document, index)}
	if p.handle == 0 {
		d.fail(errors.New("it cannot be loaded"))
	}
	d.call("FPDF_GetPageBoundingBox", p.handle, d.out)
	p.box = d.outRect()
	p.display = displayMatrix(p.box, d.call("FPDFPage_GetRotation", p.handle))
	p.area = p.display.bounds(p.box)
	return p
}

// loadForm readies the page's form fields, and makes the appearances that the file leaves to the viewer.
func (p *page) loadForm() {
	if p.file.form == 0 {
		callbacks := p.allocate(p.call("FPDF_FORMFILLINFO_Size"))
		p.memory.WriteUint32Le(uint32(callbacks), 1) // the version; every callback is left out
		p.file.form = p.call("FPDFDOC_InitFormFillEnvironment", p.file.document, callbacks)
	}
	p.call("FORM_OnAfterLoadPage", p.handle, p.file.form)
	p.hasForm = true
}

func (p *page) close() {
	if p.hasForm {
		p.call("FORM_OnBeforeClosePage", p.handle, p.file.form)
	}
	p.call("FPDF_ClosePage", p.handle)
}

func (p *page) content(annotations annotations) drawn.Page {
	content := drawn.Page{Width: p.area.Right, Height: p.area.Bottom}
	objects := p.objects()
	runs := p.runs(objects)
	content.Glyphs = slices.Grow(content.Glyphs, min(p.glyphs, maxGlyphs))
	firstMerged := int32(math.MaxInt32)
	var order int32
	for i := range objects {
		object := &objects[i]
		if annotations.isMerged && object.root >= annotations.firstObject {
			firstMerged = min(firstMerged, order)
		}
		switch object.kind {
		case objectText:
			from := len(content.Glyphs)
			content.Glyphs, runs = runs[0].appendTo(content.Glyphs, order), runs[1:]
			order += int32(len(content.Glyphs) - from)
		case objectImage:
			content.Images, order = append(content.Images, p.image(object, order)), order+1
		default:
			for _, shape := range p.shapes(object) {
				shape.Order, order = order, order+1
				content.Shapes = append(content.Shapes, shape)
			}
		}
	}
	annotations.addTo(p.ctx, &content, firstMerged)
	return content
}

func (p *page) image(o *object, order int32) drawn.Image {
	image := drawn.Image{Rect: drawn.Intersection(o.bounds, o.clip), Checksum: p.checksumOf(o), Order: order}
	if p.is("FPDFImageObj_GetImagePixelSize", o.handle, p.out, p.out+4) {
		image.PixelWidth, image.PixelHeight = int32(p.outInt(0)), int32(p.outInt(1))
	}
	return image
}

func (p *page) checksumOf(image *object) uint32 {
	const mostBytes = 8 << 20 // for one page; bounds the time
	if p.imageBytes > mostBytes {
		return 0
	}
	size := p.call("FPDFImageObj_GetImageDataRaw", image.handle, 0, 0)
	if p.imageBytes += size; p.imageBytes > mostBytes {
		return 0
	}
	data := p.allocate(size)
	defer p.free(data)
	p.call("FPDFImageObj_GetImageDataRaw", image.handle, data, size)
	return crc32.ChecksumIEEE(p.view(data, size))
}

// outRect returns two opposite corners in out as a rectangle.
func (m *module) outRect() drawn.Rect {
	return between(point{m.outFloat(0), m.outFloat(1)}, point{m.outFloat(2), m.outFloat(3)})
}
