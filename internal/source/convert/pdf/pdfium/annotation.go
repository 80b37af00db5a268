package pdfium

import (
	"slices"
	"strings"

	"winnow/internal/source/convert/pdf/drawn"
)

// The kinds of annotation and their flags, from fpdf_annot.h.
const (
	outOfSight          = 0 // or of an unknown kind
	annotationFreeText  = 3
	annotationLine      = 4
	annotationSquare    = 5
	annotationCircle    = 6
	annotationPolygon   = 7
	annotationPolyline  = 8
	annotationStrikeOut = 12
	annotationStamp     = 13
	annotationInk       = 15
	annotationWidget    = 20
	annotationWatermark = 24

	flagHidden = 1 << 1
	flagNoView = 1 << 5
)

// annotations are what lies over a page's content. PDFium finds text only in
// the content, so the appearances that hold text are merged into it (flattened).
type annotations struct {
	entries  []entry
	isMerged bool
	// firstObject is the index at which the appearances follow the page's own objects.
	firstObject int
}

// An annotation is one that is open.
type annotation struct {
	handle, kind int
	area         drawn.Rect
	// appearance is the content stream that the file gives for it.
	appearance string
	// state names the appearance that is shown, if it has several.
	state     string
	isLayered bool
}

func (p *page) annotations() (found annotations) {
	var open []annotation
	for i := range p.call("FPDFPage_GetAnnotCount", p.handle) {
		if handle := p.call("FPDFPage_GetAnnot", p.handle, i); handle != 0 { // editors leave empty places in the list
			defer p.call("FPDFPage_CloseAnnot", handle)
			open = append(open, p.newAnnotation(handle))
		}
	}
	for i, a := range open {
		if p.isInHiddenLayer(a, open) {
			open[i].kind = outOfSight
		}
	}
	if slices.ContainsFunc(open, func(a annotation) bool { return a.kind == annotationWidget }) {
		p.loadForm()
	}
	merged := map[int]bool{}
	for _, a := range open {
		fields, merge := p.fieldsOf(a)
		for _, field := range fields {
			found.entries = append(found.entries, entry{field, merge})
		}
		merged[a.handle], found.isMerged = merge, found.isMerged || merge
	}
	if found.isMerged {
		found.firstObject = p.call("FPDFPage_CountObjects", p.handle)
		defer p.hide(open, func(a annotation) bool { return !merged[a.handle] })()
		p.flatten()
	}
	return found
}

func (p *page) newAnnotation(handle int) annotation {
	p.call("FPDFAnnot_GetRect", handle, p.out)
	a := annotation{handle: handle, area: p.display.bounds(p.outRect())}
	if p.call("FPDFAnnot_GetFlags", handle)&(flagHidden|flagNoView) != 0 || !meet(a.area, p.area) ||
		a.area.Left == a.area.Right && a.area.Top == a.area.Bottom {
		return a
	}
	a.kind, a.appearance = p.call("FPDFAnnot_GetSubtype", handle), p.appearanceOf(handle)
	a.state = p.text("FPDFAnnot_GetStringValue", handle, p.key("AS"))
	a.isLayered = a.appearance != "" && p.is("FPDFAnnot_HasKey", handle, p.key("OC"))
	return a
}

func (p *page) appearanceOf(annotation int) string { return p.text("FPDFAnnot_GetAP", annotation, 0) }

func (p *page) fieldsOf(a annotation) (fields []drawn.Field, merge bool) {
	switch a.kind {
	case annotationWidget:
		return p.widget(a)
	case annotationFreeText:
		return textField(a, p.text("FPDFAnnot_GetStringValue", a.handle, p.key("Contents"))), a.appearance != ""
	case annotationStrikeOut:
		return p.strikeOut(a), false
	case annotationWatermark:
		return nil, a.appearance != ""
	case annotationStamp:
		return []drawn.Field{{Rect: a.area, Kind: drawn.Drawing}}, a.appearance != ""
	case annotationInk, annotationLine, annotationSquare, annotationCircle, annotationPolygon, annotationPolyline:
		return []drawn.Field{{Rect: a.area, Kind: drawn.Drawing}}, false
	}
	return nil, false
}

func textField(a annotation, text string) []drawn.Field {
	if text = strings.TrimSpace(lineEnds.Replace(text)); text == "" {
		return nil
	}
	return []drawn.Field{{Rect: a.area, Kind: drawn.TextField, Text: text}}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\f", "\n", "\x00", "")

func (p *page) strikeOut(a annotation) (lines []drawn.Field) {
	for i := range p.call("FPDFAnnot_CountAttachmentPoints", a.handle) {
		p.call("FPDFAnnot_GetAttachmentPoints", a.handle, i, p.out)
		corners := union(p.outRect(), between(point{p.outFloat(4), p.outFloat(5)}, point{p.outFloat(6), p.outFloat(7)}))
		lines = append(lines, drawn.Field{Rect: p.display.bounds(corners), Kind: drawn.StrikeOut})
	}
	if lines == nil {
		return []drawn.Field{{Rect: a.area, Kind: drawn.StrikeOut}}
	}
	return lines
}

// hide hides some annotations until restore is called.
func (p *page) hide(all []annotation, chosen func(annotation) bool) (restore func()) {
	flags := map[int]int{}
	for _, a := range all {
		flags[a.handle] = p.call("FPDFAnnot_GetFlags", a.handle)
	}
	for _, a := range all {
		if chosen(a) {
			p.call("FPDFAnnot_SetFlags", a.handle, flagHidden)
		}
	}
	return func() {
		for _, a := range all {
			p.call("FPDFAnnot_SetFlags", a.handle, flags[a.handle])
		}
	}
}

func (p *page) flatten() {
	// Flattening would take a page that inherits its size for US Letter.
	for _, set := range []string{"FPDFPage_SetMediaBox", "FPDFPage_SetCropBox"} {
		p.call(set, p.handle, floatArg(p.box.Left), floatArg(p.box.Top), floatArg(p.box.Right), floatArg(p.box.Bottom))
	}
	p.call("FPDFPage_Flatten", p.handle, 0)
}
