package raster

import "encoding/binary"

// A tiffPage is the place of one page's table of tags in a TIFF file.
type tiffPage struct {
	order  binary.ByteOrder
	offset uint32
}

// tiffPages follows the chain of pages. A page that lies past the end of a
// truncated file is listed too, so that decoding it fails.
func tiffPages(file []byte, limit int) (pages []tiffPage) {
	const headerSize, tagSize = 8, 12
	if len(file) < headerSize {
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
			if end := start + tagSize*int64(order.Uint16(file[page.offset:])); end+4 <= int64(len(file)) {
				next = order.Uint32(file[end:])
			}
		}
		pages = append(pages, page)
	}
	return pages
}

func (p tiffPage) putFirst(file []byte) { p.order.PutUint32(file[4:], p.offset) }
