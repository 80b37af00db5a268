package pdfium

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// marks are what the marked content around an object says of it.
type marks struct {
	// layers is the same for objects that are shown or hidden together, and is 0 outside any layer.
	layers int
	// actualText is the outermost mark that gives a replacement for the object's text, or 0.
	actualText int
}

// A mark is the start of some marked content, and is shared by the objects in it.
type mark struct {
	layer         string
	hasActualText bool
}

const stringObject = 3 // from fpdfview.h

func (w *walk) marksOf(o *object) marks {
	found := marks{layers: o.within.layers}
	if o.kind == objectForm && w.hasLayeredForms {
		found.layers = w.nested(found.layers, unnamedLayer(o.handle))
	}
	for i := range w.call("FPDFPageObj_CountMarks", o.handle) {
		handle := w.call("FPDFPageObj_GetMark", o.handle, i)
		m, known := w.marks[handle]
		if !known {
			m = w.readMark(handle)
			w.marks[handle] = m
		}
		if m.layer != "" {
			found.layers = w.nested(found.layers, m.layer)
		}
		if m.hasActualText && found.actualText == 0 {
			found.actualText = handle
		}
	}
	return found
}

func (p *page) readMark(handle int) mark {
	if p.isLayer(handle) {
		return mark{layer: cmp.Or(p.parameter(handle, "Name"), unnamedLayer(handle))}
	}
	return mark{hasActualText: p.call("FPDFPageObjMark_GetParamValueType", handle, p.key("ActualText")) == stringObject}
}

func (p *page) isLayer(mark int) bool {
	const name = "O\x00C\x00\x00\x00"
	return p.is("FPDFPageObjMark_GetName", mark, p.out+4, len(name), p.out) &&
		p.outInt(0) == len(name) && string(p.view(p.out+4, len(name))) == name
}

// parameter decodes a text string of a mark.
func (p *page) parameter(mark int, key string) string {
	data := p.bytes("FPDFPageObjMark_GetParamBlobValue", mark, p.key(key))
	if text, ok := bytes.CutPrefix(data, []byte("\xFE\xFF")); ok {
		return decodeUTF16(text, binary.BigEndian)
	}
	if text, ok := bytes.CutPrefix(data, []byte("\xEF\xBB\xBF")); ok {
		return strings.ToValidUTF8(string(text), unknown)
	}
	text, _ := charmap.ISO8859_1.NewDecoder().Bytes(data) // every byte is valid
	return strings.Map(fromPDFDocEncoding, string(text))
}

// fromPDFDocEncoding corrects the codes at which PDFDocEncoding differs from Latin-1.
func fromPDFDocEncoding(code rune) rune {
	if 0x80 <= code && code <= 0xA0 {
		return []rune("•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\uFFFD€")[code-0x80]
	}
	return code
}
