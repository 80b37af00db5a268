package pdfium

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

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

func (w *walk) withoutHiddenLayers() []object {
	if !slices.ContainsFunc(w.objects, func(o object) bool { return o.layers != "" }) {
		return w.objects
	}
	for _, handle := range w.all {
		w.setActive(handle, false)
	}
	hidden := w.hiddenLayers()
	for _, handle := range w.all {
		w.setActive(handle, true)
	}
	return slices.DeleteFunc(w.objects, func(o object) bool {
		w.setActive(o.handle, !hidden[o.layers])
		return hidden[o.layers]
	})
}

// hiddenLayers needs every object to be inactive.
func (w *walk) hiddenLayers() map[string]bool {
	hidden, tries, probes := map[string]bool{}, map[string]int{}, 0
	for i := 0; i < len(w.objects) && probes < maxProbes; i++ {
		o := &w.objects[i]
		if o.layers == "" || tries[o.layers] == probesPerLayer || !w.hasPaint(o) {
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
	area := intersection(o.bounds, o.clip)
	switch o.kind {
	case objectText:
		return area.Left < area.Right && area.Top < area.Bottom && p.inkOf(o).A > 0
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
	return p.paints(intersection(o.bounds, o.clip), 0)
}

// paints reports whether drawing the page leaves a mark within an area.
func (p *page) paints(area drawn.Rect, flags int) bool {
	// With a margin, a line has an area too.
	scale := probeSide / (max(area.Right-area.Left, area.Bottom-area.Top) + 2)
	arguments := p.view(p.out, outSize)
	if arguments == nil {
		return false
	}
	for i, value := range []float32{scale, 0, 0, scale, (1 - area.Left) * scale, (1 - area.Top) * scale, 0, 0, probeSide, probeSide} {
		binary.LittleEndian.PutUint32(arguments[4*i:], math.Float32bits(value))
	}
	bitmap := p.newBitmap(probeSide, probeSide, formatBGRA)
	defer p.call("FPDFBitmap_Destroy", bitmap)
	p.call("FPDF_RenderPageBitmapWithMatrix", bitmap, p.handle, p.out, p.out+6*4, flags)
	pixels := p.view(p.call("FPDFBitmap_GetBuffer", bitmap), 4*probeSide*probeSide)
	return slices.ContainsFunc(pixels, func(value byte) bool { return value != 0 })
}
