package pdfium

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// marks are what the marked content around an object says of it.
type marks struct {
	// layers is the same for objects that are shown or hidden together, and is empty outside any layer.
	layers string
	// actualText is the outermost mark that gives a replacement for the object's text, or 0.
	actualText int
}

const stringObject = 3 // from fpdfview.h

func (p *page) marksOf(o *object) marks {
	found := marks{layers: o.within.layers}
	if o.kind == objectForm && p.hasLayeredForms {
		found.layers += fmt.Sprint("/", o.handle)
	}
	for i := range p.call("FPDFPageObj_CountMarks", o.handle) {
		mark := p.call("FPDFPageObj_GetMark", o.handle, i)
		if p.isLayer(mark) {
			found.layers += p.layerOf(mark)
		} else if found.actualText == 0 && p.call("FPDFPageObjMark_GetParamValueType", mark, p.key("ActualText")) == stringObject {
			found.actualText = mark
		}
	}
	return found
}

func (p *page) isLayer(mark int) bool {
	const name = "O\x00C\x00\x00\x00"
	return p.is("FPDFPageObjMark_GetName", mark, p.out+4, len(name), p.out) &&
		p.outInt(0) == len(name) && string(p.view(p.out+4, len(name))) == name
}

func (p *page) layerOf(mark int) string {
	if name := p.parameter(mark, "Name"); name != "" {
		return fmt.Sprintf("/%.80q", name)
	}
	return fmt.Sprint("/", mark)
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
