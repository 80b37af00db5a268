package list

import (
	"cmp"
	"slices"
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

// entry is one item's value in a field.
type entry struct {
	*row
	value *Value
	fit   fit
	// isExcused says that it stands away from its item for a reason, as a heading does.
	isExcused bool
}

// place is where a value stands in its item: so many lines from the key, in such a cell.
type place struct{ lines, cell int }

// column is a field's values in the order of the text, and what they show of where that field is printed.
type column struct {
	*list
	entries []*entry
	// usual is the place of at least half of them, if hasUsual, and example is a cell in that place.
	usual    place
	example  fold.Cell
	hasUsual bool
	// fullSize is the size of the rows that hold their value, if most do. Otherwise it is 0.
	fullSize     int
	isTransposed bool
}

func (l *list) newColumn(f *field) *column {
	c := &column{list: l}
	for i, item := range f.items {
		if item.row != nil {
			c.entries = append(c.entries, &entry{row: item.row, value: f.values[i]})
		}
	}
	slices.SortStableFunc(c.entries, func(a, b *entry) int { return cmp.Compare(a.anchor.Start, b.anchor.Start) })
	c.learn()
	return c
}

// learn finds the field's usual place by a vote of its items.
func (c *column) learn() {
	votes, most, transposed := map[place]int{}, 0, 0
	var sizes []int
	var places []place
	for _, e := range c.entries {
		if _, ok := c.inKeysColumn(e.row, e.value.Sought); ok {
			transposed++
		}
		if !e.isAlone || !c.isRegular {
			continue
		}
		places = places[:0]
		for _, o := range e.value.around(e.anchor, e.bounds) {
			p, cell := c.placeOf(e.row, o)
			if !c.isDistinct(e.row, o) || slices.Contains(places, p) {
				continue
			}
			places = append(places, p)
			votes[p]++
			if votes[p] > most || votes[p] == most && p.lines == 0 && c.usual.lines != 0 {
				most, c.usual, c.example = votes[p], p, cell
			}
		}
		if slices.ContainsFunc(places, func(p place) bool { return p.lines == 0 }) {
			sizes = append(sizes, c.rowSize(e.row))
		}
	}
	c.hasUsual = most > 1 && 2*most >= len(c.entries)
	c.isTransposed = transposed > 0 && 2*transposed >= len(c.entries)
	if len(sizes) > 0 && 2*len(sizes) >= len(c.entries) && (!c.hasUsual || c.usual.lines == 0) {
		slices.Sort(sizes)
		if c.fullSize = sizes[len(sizes)/2]; !c.isTable { // names hold numbers too
			c.fullSize = max(1, sizes[len(sizes)/4])
		}
	}
}

func (c *column) placeOf(r *row, o fold.Occurrence) (place, fold.Cell) {
	cell, index := c.line(c.lineAt(o.Start)).cellAt(o.Start)
	if cell.IsDelimited() {
		index = cell.Column()
	}
	if o.Overlaps(r.own) {
		return place{0, index}, cell
	}
	return place{c.linesFrom(r, o.Start), index}, cell
}

// isDistinct reports whether an occurrence is a token of its own, and no piece of the item's key.
func (c *column) isDistinct(r *row, o fold.Occurrence) bool {
	return o.Whole && (o.Range == r.anchor || !o.Overlaps(r.anchor))
}

// inKeysColumn looks for a value above or below the key of an item that shares its line with others.
func (c *column) inKeysColumn(r *row, v *Sought) (best fold.Occurrence, ok bool) {
	if r.isAlone || !c.line(r.first).hasCells() {
		return best, false
	}
	for _, o := range v.around(r.anchor, fold.Range{End: len(c.text)}) {
		if c.inOneColumn(r.anchor.Start, o.Start) && (!ok || isBetter(o, best, r)) {
			best, ok = o, true
		}
	}
	return best, ok
}

// isFull reports whether a row holds as much as those that hold their value, so that nothing of it can have moved to another line.
func (c *column) isFull(r *row) bool {
	return r.isAlone && c.fullSize > 0 && c.rowSize(r) >= c.fullSize
}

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
	p, cell := c.placeOf(r, o)
	isDistinct := c.isDistinct(r, o)
	switch {
	case c.hasUsual && r.isAlone && p.lines == c.usual.lines && c.isUsualCell(p, cell) && (isDistinct || c.isTable && !o.Overlaps(r.anchor)):
		return inUsualPlace
	case c.isTransposed && !r.isAlone, v.IsNumber && c.contradicts(r, o, p):
		return elsewhere
	case p.lines != 0:
		return c.fitOutsideRow(r, v, o, p.lines)
	case isDistinct:
		return inRow
	default:
		return nearItem
	}
}

func (c *column) isUsualCell(p place, cell fold.Cell) bool {
	return cell.IsInColumnOf(c.example) && c.isTable || p.cell == c.usual.cell && !cell.IsDelimited()
}

// contradicts reports whether an item has another number in the field's usual place, and
// the occurrence is in another column of a row like the others, or on the wrong side of the key.
func (c *column) contradicts(r *row, o fold.Occurrence, p place) bool {
	if !c.hasNumberInUsualPlace(r) {
		return false
	}
	if c.usual.lines != 0 {
		return p.lines*c.usual.lines < 0
	}
	return p.lines == 0 && c.isTable && (c.rowSize(r) == c.fullSize || !c.isDistinct(r, o))
}

func (c *column) hasNumberInUsualPlace(r *row) bool {
	if !c.hasUsual || !r.isAlone {
		return false
	}
	line := r.last + c.usual.lines
	if c.usual.lines <= 0 {
		line = r.first + c.usual.lines
	}
	cell, ok := c.line(line).cellUnder(c.example)
	return ok && cell.Overlaps(r.bounds) && !cell.Overlaps(r.anchor) && strings.ContainsAny(c.of(cell.Range), "123456789")
}

// fitOutsideRow judges an occurrence that is between an item's row and its neighbour's, or the end of the text.
// Any number is likely to be somewhere in a letterhead or among the totals, so numbers must stand close.
func (c *column) fitOutsideRow(r *row, v *Sought, o fold.Occurrence, lines int) fit {
	const longestContinuation = 3
	if !c.isRegular || len(c.rows) == 1 || !v.IsNumber && !v.IsDate {
		return nearItem
	}
	lines = max(lines, -lines)
	switch {
	case c.isFull(r) && lines > min(c.widestGap, longestContinuation),
		c.isFull(r) && c.fullSize > 1 && c.size(c.lineAt(o.Start)) >= c.fullSize, // a row that the record leaves out
		v.IsNumber && c.fullSize > 0 && lines > 2*longestContinuation,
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
