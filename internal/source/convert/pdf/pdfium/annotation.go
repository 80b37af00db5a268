package pdfium

import (
	"slices"
	"strings"

	"winnow/internal/source/convert/pdf/drawn"
)

// The kinds of annotation and their flags, from fpdf_annot.h.
const (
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
	state string
}

func (p *page) annotations() (found annotations) {
	var open []annotation
	for i := range p.call("FPDFPage_GetAnnotCount", p.handle) {
		if handle := p.call("FPDFPage_GetAnnot", p.handle, i); handle != 0 { // editors leave empty places in the list
			defer p.call("FPDFPage_CloseAnnot", handle)
			open = append(open, p.newAnnotation(handle))
		}
	}
	if slices.ContainsFunc(open, func(a annotation) bool { return a.kind == annotationWidget }) {
		p.loadForm()
	}
	var unmerged []int
	for _, a := range open {
		fields, merge := p.fieldsOf(a)
		for _, field := range fields {
			found.entries = append(found.entries, entry{field, merge})
		}
		if !merge {
			unmerged = append(unmerged, a.handle)
		}
	}
	if found.isMerged = len(unmerged) < len(open); found.isMerged {
		found.firstObject = p.call("FPDFPage_CountObjects", p.handle)
		p.mergeAllBut(unmerged)
	}
	return found
}

// newAnnotation gives one that is out of sight no kind.
func (p *page) newAnnotation(handle int) annotation {
	p.call("FPDFAnnot_GetRect", handle, p.out)
	a := annotation{handle: handle, area: p.display.bounds(p.outRect())}
	if p.call("FPDFAnnot_GetFlags", handle)&(flagHidden|flagNoView) != 0 || !meet(a.area, p.area) ||
		a.area.Left == a.area.Right && a.area.Top == a.area.Bottom {
		return a
	}
	a.kind, a.appearance = p.call("FPDFAnnot_GetSubtype", handle), p.appearanceOf(handle)
	a.state = p.text("FPDFAnnot_GetStringValue", handle, p.key("AS"))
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
		corners := drawn.Union(p.outRect(), between(point{p.outFloat(4), p.outFloat(5)}, point{p.outFloat(6), p.outFloat(7)}))
		lines = append(lines, drawn.Field{Rect: p.display.bounds(corners), Kind: drawn.StrikeOut})
	}
	if lines == nil {
		return []drawn.Field{{Rect: a.area, Kind: drawn.StrikeOut}}
	}
	return lines
}

func (p *page) mergeAllBut(unmerged []int) {
	for _, handle := range unmerged {
		defer p.call("FPDFAnnot_SetFlags", handle, p.call("FPDFAnnot_GetFlags", handle)) // other pages may share it
		p.call("FPDFAnnot_SetFlags", handle, flagHidden)
	}
	// Flattening would take a page that inherits its size for US Letter.
	for _, set := range []string{"FPDFPage_SetMediaBox", "FPDFPage_SetCropBox"} {
		p.call(set, p.handle, floatArg(p.box.Left), floatArg(p.box.Top), floatArg(p.box.Right), floatArg(p.box.Bottom))
	}
	p.call("FPDFPage_Flatten", p.handle, 0)
}
