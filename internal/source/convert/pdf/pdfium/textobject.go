package pdfium

import (
	"encoding/binary"
	"errors"
	"math"
)

// PDFium's API gives glyphs only through its text page, which takes as long again as parsing, reorders
// and mirrors right-to-left text, and drops some glyphs. So two vectors are read from the text object itself.
// These are their offsets in CPDF_TextObject, in the build that go-pdfium embeds. Another build fails every test.
const (
	codesOffset     = 104 // char_codes_
	positionsOffset = 128 // char_positions_
)

// A textObject has a code and a position for each glyph. It is valid until the next call of the module.
type textObject struct{ codes, positions []byte }

func (m *module) textObject(handle int) textObject {
	t := textObject{m.vector(handle + codesOffset), m.vector(handle + positionsOffset)}
	if len(t.codes) != len(t.positions) {
		m.fail(errors.New("PDFium's text objects are not laid out as expected"))
		return textObject{}
	}
	return t
}

// vector returns the elements of a std::vector.
func (m *module) vector(address int) []byte {
	begin, _ := m.memory.ReadUint32Le(uint32(address))
	end, _ := m.memory.ReadUint32Le(uint32(address + 4))
	return m.view(int(begin), int(end-begin))
}

func (t textObject) len() int { return len(t.codes) / 4 }

func (t textObject) code(index int) uint32 { return binary.LittleEndian.Uint32(t.codes[4*index:]) }

// position is along the line of writing, in the object's own space.
func (t textObject) position(index int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(t.positions[4*index:]))
}
