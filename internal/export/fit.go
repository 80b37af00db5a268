package export

import (
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"
)

// cutMark ends a text that goes on.
const cutMark = "…[cut]"

// fitCell replaces what XML cannot hold, and cuts what a cell cannot.
func fitCell(text string) string { return cutAt(printable(text), excelize.TotalCellChars) }

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return '\uFFFD'
		}
		return r
	}, text)
}

// cutAt shortens a text to a limit, which spreadsheets count in UTF-16.
func cutAt(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	units, end := 0, 0
	for at, r := range text {
		if units <= limit-len(cutMark) {
			end = at
		}
		if units += utf16.RuneLen(r); units > limit {
			return text[:end] + cutMark
		}
	}
	return text
}
