package convert

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/image/math/f64"
)

// A tiffPage is the table of tags of one page of a TIFF file. A photo's Exif data has the same form.
type tiffPage struct {
	order  binary.ByteOrder
	offset uint32
	tags   []byte
}

const (
	tiffHeaderSize = 8
	tiffTagSize    = 12
)

// tiffPages follows the chain of pages. One that lies past the end of a cut
// file is listed with no tags, so that decoding it fails.
func tiffPages(file []byte, limit int) (pages []tiffPage) {
	if len(file) < tiffHeaderSize {
		return nil
	}
	var order binary.ByteOrder = binary.LittleEndian
	if file[0] == 'M' {
		order = binary.BigEndian
	}
	for next := order.Uint32(file[4:]); next != 0 && len(pages) < limit; {
		page := tiffPage{order: order, offset: next}
		next = 0
		if start := int64(page.offset) + 2; start <= int64(len(file)) {
			end := start + tiffTagSize*int64(order.Uint16(file[page.offset:]))
			if end+4 <= int64(len(file)) {
				page.tags, next = file[start:end], order.Uint32(file[end:])
			}
		}
		pages = append(pages, page)
	}
	return pages
}

func (p tiffPage) putFirst(file []byte) { p.order.PutUint32(file[4:], p.offset) }

// exifOf returns a JPEG's tags, which are among its first segments if it has any.
func exifOf(jpeg []byte) tiffPage {
	const segmentSize = 64 << 10
	_, exif, _ := bytes.Cut(jpeg[:min(len(jpeg), 2*segmentSize)], []byte("Exif\x00\x00"))
	if pages := tiffPages(exif, 1); len(pages) > 0 {
		return pages[0]
	}
	return tiffPage{}
}

// An orientation says how a camera was held, as one of Exif's eight numbers.
type orientation uint16

const upright orientation = 1

func (p tiffPage) orientation() orientation {
	const orientationTag = 0x112
	for tag := p.tags; len(tag) > 0; tag = tag[tiffTagSize:] {
		if o := orientation(p.order.Uint16(tag[8:])); p.order.Uint16(tag) == orientationTag && 1 <= o && o <= 8 {
			return o
		}
	}
	return upright
}

func (o orientation) swapsSides() bool { return o >= 5 }

// matrix turns a picture upright. Its shifts are in widths and heights of the result.
func (o orientation) matrix() f64.Aff3 {
	return [...]f64.Aff3{
		1: {1, 0, 0, 0, 1, 0},
		2: {-1, 0, 1, 0, 1, 0},
		3: {-1, 0, 1, 0, -1, 1},
		4: {1, 0, 0, 0, -1, 1},
		5: {0, 1, 0, 1, 0, 0},
		6: {0, -1, 1, 1, 0, 0},
		7: {0, -1, 1, -1, 0, 1},
		8: {0, 1, 0, -1, 0, 1},
	}[o]
}
