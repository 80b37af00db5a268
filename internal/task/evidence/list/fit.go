package list

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// fit says how well an occurrence of a value stands with an item.
type fit uint8

const (
	elsewhere fit = iota
	// nearItem is between the item's neighbours, in a longer token of its row, or stated once for several items.
	nearItem
	// inRow is in the item's row or, in a transposed table, its column.
	inRow
	// inUsualPlace is where most items have that field.
	inUsualPlace
)

// bestFit returns the occurrence of a value that stands best with an item.
func (c *column) bestFit(r *row, v *Sought) (best fold.Occurrence, f fit) {
	if o, ok := c.inKeysColumn(r, v); ok {
		return o, inRow
	}
	for _, o := range v.around(r.anchor, r.bounds) {
		if next := c.fitOf(r, v, o); next > f || next == f && f > elsewhere && isBetter(o, best, r) {
			best, f = o, next
		}
	}
	return best, f
}

// isBetter prefers a whole token, and then the nearer.
func isBetter(a, b fold.Occurrence, r *row) bool {
	distance := func(o fold.Occurrence) int { return max(r.anchor.Start-o.End, o.Start-r.anchor.End) }
	return a.Whole && !b.Whole || a.Whole == b.Whole && distance(a) < distance(b)
}

func (c *column) fitOf(r *row, v *Sought, o fold.Occurrence) fit {
	n := c.norms[r.table]
	p, cell := c.placeOf(r, o)
	isDistinct := c.isDistinct(r, o)
	switch {
	case n.hasUsual && r.isAlone && p.lines == n.usual.lines && c.isUsualCell(n, p, cell) && (isDistinct || c.isTable && !c.isInKey(r, o.Range)):
		return inUsualPlace
	case c.isTransposed && !r.isAlone, v.IsNumber && c.contradicts(r, o, p):
		return elsewhere
	case p.lines != 0:
		return c.fitOutsideRow(r, v, o, p.lines)
	case isDistinct:
		return inRow
	case v.IsNumber && c.isTable && c.isFull(r) && c.isInKey(r, o.Range): // the others have it in a cell of its own
		return elsewhere
	default:
		return nearItem
	}
}

func (c *column) isUsualCell(n norm, p place, cell fold.Cell) bool {
	return cell.IsInColumnOf(n.example) && c.isTable || p.cell == n.usual.cell && !cell.IsDelimited()
}

// contradicts reports whether an item has another number in the field's usual place, and
// the occurrence is in another column of a row like the others, or on the wrong side of the key.
func (c *column) contradicts(r *row, o fold.Occurrence, p place) bool {
	n := c.norms[r.table]
	if !c.hasNumberInUsualPlace(r) {
		return false
	}
	if n.usual.lines != 0 {
		return p.lines*n.usual.lines < 0
	}
	return p.lines == 0 && c.isTable && (c.rowSize(r) == n.fullSize || !c.isDistinct(r, o))
}

func (c *column) hasNumberInUsualPlace(r *row) bool {
	n := c.norms[r.table]
	if !n.hasUsual || !r.isAlone {
		return false
	}
	line := r.last + n.usual.lines
	if n.usual.lines <= 0 {
		line = r.first + n.usual.lines
	}
	if n.usual.lines < 0 && !c.line(line).isSetLike(c.line(c.lineAt(n.example.Start))) {
		return false // the end of the item above, where the others have a heading
	}
	cell, ok := c.line(line).cellUnder(n.example)
	return ok && cell.Overlaps(r.bounds) && !c.isInKey(r, cell.Range) && strings.ContainsAny(c.of(cell.Range), "123456789")
}

// fitOutsideRow judges an occurrence that is between an item's row and its neighbour's, or the end of the text.
// Any number is likely to be somewhere in a letterhead or among the totals, so numbers must stand close.
func (c *column) fitOutsideRow(r *row, v *Sought, o fold.Occurrence, lines int) fit {
	n := c.norms[r.table]
	const longestContinuation = 3
	if !c.isRegular || len(c.rows) == 1 || v.isText() {
		return nearItem
	}
	lines = max(lines, -lines)
	switch {
	case c.isFull(r) && lines > min(c.widestGap, longestContinuation),
		c.isFull(r) && n.fullSize > 1 && c.size(c.lineAt(o.Start)) >= n.fullSize, // a row that the record leaves out
		v.IsNumber && n.fullSize > 0 && lines > 2*longestContinuation,
		v.IsNumber && !o.Overlaps(c.extent) && lines > longestContinuation*c.widestGap+1,
		v.IsNumber && c.isPieceOfCode(o):
		return elsewhere
	default:
		return nearItem
	}
}

// isPieceOfCode reports whether an occurrence is joined to more digits, as the parts of a date are.
func (c *column) isPieceOfCode(o fold.Occurrence) bool {
	const joiners = "-/.:"
	before, after := c.text[:o.Start], c.text[o.End:]
	return !o.Whole && (fold.IsDigit(fold.LastRune(strings.TrimRight(before, joiners))) || fold.IsDigit(fold.FirstRune(strings.TrimLeft(after, joiners))))
}
