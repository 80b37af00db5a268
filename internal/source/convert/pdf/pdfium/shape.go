package pdfium

import (
	"image/color"

	"winnow/internal/source/convert/pdf/drawn"
)

// The kinds of segment, from fpdf_edit.h. A curve has three segments, one for each of its points.
const (
	segmentCurve = 1
	segmentMove  = 2
)

// straightness is how far, in points, a line may lean and still be horizontal or vertical.
const straightness = 0.25

// maxSegments is how much of a page's paths is looked into. Each further path is one shape, as only a map has so many.
const maxSegments = 500_000

// shadingColor stands for the many colours of a gradient.
var shadingColor = color.NRGBA{R: 128, G: 128, B: 128, A: 128}

func (p *page) shapes(o *object) (shapes []drawn.Shape) {
	if o.kind == objectShading {
		return []drawn.Shape{{Rect: drawn.Intersection(o.bounds, o.clip), Kind: drawn.Rectangle, Fill: shadingColor, Segments: 4}}
	}
	fill, stroke := p.paintOf(o)
	if fill.A == 0 && stroke.A == 0 {
		return nil
	}
	segments := p.call("FPDFPath_CountSegments", o.handle)
	if p.segments += segments; p.segments > maxSegments {
		return []drawn.Shape{{Rect: drawn.Intersection(o.bounds, o.clip), Kind: drawn.Curved, Fill: fill, Stroke: stroke, Segments: int32(segments)}}
	}
	for _, piece := range p.subpaths(o, segments) {
		if shape := piece.shape(); shape.Segments > 0 && meet(shape.Rect, o.clip) {
			shape.Rect, shape.Fill, shape.Stroke = drawn.Intersection(shape.Rect, o.clip), fill, stroke
			shapes = append(shapes, shape)
		}
	}
	return shapes
}

func (p *page) paintOf(path *object) (fill, stroke color.NRGBA) {
	p.call("FPDFPath_GetDrawMode", path.handle, p.out, p.out+4)
	isFilled, isStroked := p.outInt(0) != 0, p.outInt(1) != 0
	if isFilled {
		fill = p.fillOf(path)
	}
	// A highlighter's colour is opaque, but is blended with what lies under it.
	if fill.A == 255 && p.is("FPDFPageObj_HasTransparency", path.handle) {
		fill.A /= 2
	}
	if isStroked {
		stroke = p.strokeOf(path)
	}
	return fill, stroke
}

func (p *page) subpaths(o *object, segments int) (pieces []subpath) {
	matrix := p.matrixOf(o)
	for i := range segments {
		segment := p.call("FPDFPath_GetPathSegment", o.handle, i)
		to := matrix.apply(p.pointOf(segment))
		if kind := p.call("FPDFPathSegment_GetType", segment); kind == segmentMove || i == 0 {
			pieces = append(pieces, subpath{bounds: between(to, to), start: to, end: to})
		} else {
			pieces[len(pieces)-1].extend(to, kind == segmentCurve)
		}
	}
	return pieces
}

// A subpath is a connected piece of a path.
type subpath struct {
	bounds                      drawn.Rect
	start, end                  point
	level, slanted, curvePoints int32
}

func (s *subpath) extend(to point, isCurve bool) {
	switch step := to.minus(s.end); {
	case isCurve:
		s.curvePoints++
	case step == point{}:
	case min(abs(step.x), abs(step.y)) <= straightness:
		s.level++
	default:
		s.slanted++
	}
	s.bounds, s.end = drawn.Union(s.bounds, between(to, to)), to
}

func (s *subpath) shape() drawn.Shape {
	shape := drawn.Shape{Rect: s.bounds, Kind: drawn.Slanted, Segments: s.level + s.slanted + s.curvePoints/3}
	gap := s.end.minus(s.start)
	switch isThin := min(s.bounds.Right-s.bounds.Left, s.bounds.Bottom-s.bounds.Top) <= straightness; {
	case s.curvePoints > 0:
		shape.Kind = drawn.Curved
	case s.slanted > 0:
	case s.level == 4 && gap.length() <= straightness, s.level == 3 && !isThin && min(abs(gap.x), abs(gap.y)) <= straightness:
		shape.Kind = drawn.Rectangle // filling closes the fourth side
	case isThin:
		shape.Kind = drawn.Line
	}
	return shape
}
