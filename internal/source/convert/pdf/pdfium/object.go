package pdfium

import (
	"image/color"

	"winnow/internal/source/convert/pdf/drawn"
)

// The kinds of page object, from fpdf_edit.h.
const (
	objectText    = 1
	objectPath    = 2
	objectImage   = 3
	objectShading = 4
	objectForm    = 5
)

// An object is a run of text, a path, an image or a shading, at least partly in sight.
type object struct {
	handle, kind int
	// root is the index of the page's own object that it is, or is part of.
	root         int
	within       *container
	bounds, clip drawn.Rect
	marks
}

// A container is the page, or a form XObject on it.
type container struct {
	handle  int
	parent  *container
	matrix  matrix // to the page as displayed
	clip    drawn.Rect
	opacity float32
	layers  int
}

// A walk collects the objects of a page.
type walk struct {
	*page
	objects []object
	// all has every object, including containers and what is out of sight.
	all    []int
	clips  map[int]drawn.Rect
	marks  map[int]mark
	layers map[nesting]int
	root   int
}

// objects lists what is in sight, in drawing order. The page cannot be drawn afterwards.
func (p *page) objects() []object {
	w := walk{page: p, clips: map[int]drawn.Rect{}, marks: map[int]mark{}, layers: map[nesting]int{}}
	top := &container{matrix: p.display, clip: p.area, opacity: 1}
	for w.root = range p.call("FPDFPage_CountObjects", p.handle) {
		w.visit(p.call("FPDFPage_GetObject", p.handle, w.root), top)
	}
	return w.withoutHiddenLayers()
}

// visit recurses no deeper than PDFium lets forms nest.
func (w *walk) visit(handle int, within *container) {
	if handle == 0 {
		return
	}
	w.all = append(w.all, handle)
	o := object{handle: handle, root: w.root, within: within, bounds: within.matrix.bounds(w.boundsOf(handle))}
	if o.kind, o.clip = w.call("FPDFPageObj_GetType", handle), w.clipOf(handle, within); !meet(o.bounds, o.clip) {
		return
	}
	o.marks = w.marksOf(&o)
	if o.kind != objectForm {
		w.objects = append(w.objects, o)
		return
	}
	form := &container{handle: handle, parent: within, matrix: w.matrixOf(&o), clip: o.clip, opacity: within.opacity, layers: o.layers}
	if w.is("FPDFPageObj_GetFillColor", handle, w.out, w.out+4, w.out+8, w.out+12) {
		form.opacity *= float32(w.outInt(3)) / 255
	}
	for i := range w.call("FPDFFormObj_CountObjects", handle) {
		w.visit(w.call("FPDFFormObj_GetObject", handle, i), form)
	}
}

// clipOf encloses the part of the page on which an object can paint.
func (w *walk) clipOf(handle int, within *container) drawn.Rect {
	clip, paths := within.clip, w.call("FPDFPageObj_GetClipPath", handle)
	for i := range w.call("FPDFClipPath_CountPaths", paths) {
		first := w.call("FPDFClipPath_GetPathSegment", paths, i, 0)
		if first == 0 {
			continue
		}
		bounds, known := w.clips[first] // objects share their clipping paths
		if !known {
			start := w.pointOf(first)
			bounds = between(start, start)
			for j := range w.call("FPDFClipPath_CountPathSegments", paths, i) {
				bounds = drawn.Union(bounds, between(start, w.pointOf(w.call("FPDFClipPath_GetPathSegment", paths, i, j))))
			}
			w.clips[first] = bounds
		}
		if bounds.Left == bounds.Right || bounds.Top == bounds.Bottom {
			return nowhere
		}
		clip = drawn.Intersection(clip, within.matrix.bounds(bounds))
	}
	return clip
}

// nowhere meets no rectangle.
var nowhere = drawn.Rect{Left: 1, Top: 1}

// boundsOf is in the space of the object's container.
func (p *page) boundsOf(object int) drawn.Rect {
	p.call("FPDFPageObj_GetBounds", object, p.out, p.out+4, p.out+8, p.out+12)
	return p.outRect()
}

func (p *page) pointOf(segment int) point {
	p.call("FPDFPathSegment_GetPoint", segment, p.out, p.out+4)
	return point{p.outFloat(0), p.outFloat(1)}
}

// matrixOf maps an object's own space to the page as displayed.
func (p *page) matrixOf(o *object) matrix {
	p.call("FPDFPageObj_GetMatrix", o.handle, p.out)
	return matrix{p.outFloat(0), p.outFloat(1), p.outFloat(2), p.outFloat(3), p.outFloat(4), p.outFloat(5)}.then(o.within.matrix)
}

func (p *page) fillOf(o *object) color.NRGBA   { return p.colorOf("FPDFPageObj_GetFillColor", o) }
func (p *page) strokeOf(o *object) color.NRGBA { return p.colorOf("FPDFPageObj_GetStrokeColor", o) }

func (p *page) colorOf(function string, o *object) color.NRGBA {
	paint := color.NRGBA{A: 255}
	if p.is(function, o.handle, p.out, p.out+4, p.out+8, p.out+12) {
		paint = color.NRGBA{R: uint8(p.outInt(0)), G: uint8(p.outInt(1)), B: uint8(p.outInt(2)), A: uint8(p.outInt(3))}
	}
	paint.A = uint8(float32(paint.A) * o.within.opacity)
	return paint
}

func (p *page) setActive(object int, active bool) {
	value := 0
	if active {
		value = 1
	}
	p.call("FPDFPageObj_SetIsActive", object, value)
}
