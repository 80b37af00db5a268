package list

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

var quantityNames = fold.Set("qty quantity menge anzahl quantité qté cantidad quantità aantal")

// contradictsHeader judges the only item of a list, which has no others to be compared with. It reports whether the
// item's row lacks a number, and has another under the header that bears the field's name.
func (c *column) contradictsHeader(e *entry) bool {
	if len(c.items) > 1 || !e.value.IsNumber || e.value.fit >= inRow {
		return false
	}
	header, row := c.line(e.first-1), c.line(e.first)
	if header.filled == 0 { // a rule
		header = c.line(e.first - 2)
	}
	name := lettersOf(fold.Text(e.value.Field))
	for _, title := range header.cells {
		if text := lettersOf(c.of(title.Range)); text == name || quantityNames[text] && quantityNames[name] {
			cell, ok := row.cellUnder(title)
			return ok && name != "" && header.hasCells() && header.edges == row.edges && strings.ContainsAny(c.of(cell.Range), "123456789")
		}
	}
	return false
}

func lettersOf(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !fold.IsLetter(r) }), "")
}
