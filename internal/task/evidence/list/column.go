package list

import (
	"cmp"
	"slices"

	"winnow/internal/task/evidence/fold"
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
	return o.Whole && (o.Range == r.anchor || !c.isInKey(r, o.Range))
}

// isInKey allows for a key that wraps, and so has the other cells of its row between its lines.
func (c *column) isInKey(r *row, at fold.Range) bool {
	if r.first == r.last || !at.Overlaps(r.anchor) {
		return at.Overlaps(r.anchor)
	}
	key, _ := c.line(r.first).cellAt(r.anchor.Start)
	cell, _ := c.line(c.lineAt(at.Start)).cellAt(at.Start)
	return cell.IsInColumnOf(key)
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
