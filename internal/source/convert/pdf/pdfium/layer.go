package pdfium

import (
	"bytes"
	"slices"
	"strconv"

	"winnow/internal/source/convert/pdf/drawn"
)

// PDFium does not say which layers (optional content) are hidden, but it does not draw them.
// So a few objects of each layer are drawn alone, to see whether they leave a mark.
const (
	probesPerLayer = 8
	maxProbes      = 2000 // for a page, since each passes over all its objects; further layers count as shown
	probeSide      = 48   // pixels
)

// namesLayer reports whether a file may have a stream with an OC entry. The dictionary of a stream is never compressed.
func namesLayer(data []byte) bool {
	for {
		var found bool
		if _, data, found = bytes.Cut(data, []byte("/OC")); !found || len(data) == 0 {
			return false
		}
		if data[0] <= ' ' || data[0] == '<' {
			return true
		}
	}
}

// A nesting is a layer within others.
type nesting struct {
	outer int
	name  string
}

// nested numbers each nesting, from 1.
func (w *walk) nested(outer int, name string) int {
	key := nesting{outer, name}
	if w.layers[key] == 0 {
		w.layers[key] = len(w.layers) + 1
	}
	return w.layers[key]
}

func unnamedLayer(handle int) string { return "\x00" + strconv.Itoa(handle) }

func (w *walk) withoutHiddenLayers() []object {
	if len(w.layers) == 0 {
		return w.objects
	}
	for _, handle := range w.all {
		w.setActive(handle, false)
	}
	hidden := w.hiddenLayers()
	return slices.DeleteFunc(w.objects, func(o object) bool { return hidden[o.layers] })
}

// hiddenLayers needs every object to be inactive.
func (w *walk) hiddenLayers() map[int]bool {
	hidden, tries, probes := map[int]bool{}, map[int]int{}, 0
	for i := 0; i < len(w.objects) && probes < maxProbes; i++ {
		o := &w.objects[i]
		if o.layers == 0 || tries[o.layers] == probesPerLayer || !w.hasPaint(o) {
			continue
		}
		probes++
		tries[o.layers]++
		if hidden[o.layers] = !w.leavesMark(o); !hidden[o.layers] {
			tries[o.layers] = probesPerLayer
		}
	}
	return hidden
}

// hasPaint reports whether an object would leave a mark in a layer that is shown.
func (p *page) hasPaint(o *object) bool {
	switch o.kind {
	case objectText: // it may be invisible, or in a font that is not here
		bitmap := p.call("FPDFTextObj_GetRenderedBitmap", p.file.document, p.handle, o.handle, floatArg(probeScale(p.boundsOf(o.handle))))
		defer p.call("FPDFBitmap_Destroy", bitmap)
		return bitmap != 0 && !p.isBlank(bitmap)
	case objectPath:
		fill, stroke := p.paintOf(o)
		return fill.A > 0 || stroke.A > 0
	default:
		return true
	}
}

func (p *page) leavesMark(o *object) bool {
	activate := func(active bool) {
		p.setActive(o.handle, active)
		for form := o.within; form.parent != nil; form = form.parent {
			p.setActive(form.handle, active)
		}
	}
	activate(true)
	defer activate(false)
	return p.paints(drawn.Intersection(o.bounds, o.clip))
}

// paints reports whether drawing the page leaves a mark within an area.
func (p *page) paints(area drawn.Rect) bool {
	scale := probeScale(area)
	bitmap := p.newBitmap(probeSide, probeSide, formatBGRA)
	defer p.call("FPDFBitmap_Destroy", bitmap)
	matrix := p.putOut(scale, 0, 0, scale, (1-area.Left)*scale, (1-area.Top)*scale, 0, 0, probeSide, probeSide)
	clip := matrix + 6*4
	p.call("FPDF_RenderPageBitmapWithMatrix", bitmap, p.handle, matrix, clip, 0)
	return !p.isBlank(bitmap)
}

// probeScale leaves a margin of one unit, so that a line has an area too.
func probeScale(area drawn.Rect) float32 {
	return probeSide / (max(area.Right-area.Left, area.Bottom-area.Top) + 2)
}

func (m *module) isBlank(bitmap int) bool {
	size := m.call("FPDFBitmap_GetStride", bitmap) * m.call("FPDFBitmap_GetHeight", bitmap)
	return !slices.ContainsFunc(m.view(m.call("FPDFBitmap_GetBuffer", bitmap), size), func(value byte) bool { return value != 0 })
}
