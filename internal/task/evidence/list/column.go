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
	// isExcused says that it stands away from its item for a reason, as a heading does.
	isExcused bool
}

// place is where a value stands in its item: so many lines from the key, in such a cell.
type place struct{ lines, cell int }

// norm is what some rows show of where a field is printed.
type norm struct {
	// usual is the place of at least half of its values, if hasUsual, and example is a cell in that place.
	usual    place
	example  fold.Cell
	hasUsual bool
	// fullSize is the size of the rows that hold their value, if most do. Otherwise it is 0.
	fullSize int
}

// column is a field's values in the order of the text.
type column struct {
	*list
	entries []*entry
	// norms has one for each of the list's tables.
	norms        []norm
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

// learn lets each table show where it has the field. One that does not have it in its rows goes by the whole list.
func (c *column) learn() {
	transposed, tables := 0, make([][]*entry, c.tables)
	for _, e := range c.entries {
		if _, ok := c.inKeysColumn(e.row, e.value.Sought); ok {
			transposed++
		}
		tables[e.table] = append(tables[e.table], e)
	}
	c.isTransposed = transposed > 0 && 2*transposed >= len(c.entries)
	c.norms = slices.Repeat([]norm{c.vote(c.entries)}, len(tables))
	if len(tables) == 1 {
		return
	}
	for i, entries := range tables {
		if own := c.vote(entries); own.fullSize > 0 {
			c.norms[i] = own
		}
	}
}

// vote finds the field's usual place among some of its items.
func (c *column) vote(entries []*entry) (n norm) {
	votes, most := map[place]int{}, 0
	var sizes []int
	var places []place
	for _, e := range entries {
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
			if votes[p] > most || votes[p] == most && p.lines == 0 && n.usual.lines != 0 {
				most, n.usual, n.example = votes[p], p, cell
			}
		}
		if slices.ContainsFunc(places, func(p place) bool { return p.lines == 0 }) {
			sizes = append(sizes, c.rowSize(e.row))
		}
	}
	n.hasUsual = most > 1 && 2*most >= len(entries)
	if len(sizes) > 0 && 2*len(sizes) >= len(entries) && (!n.hasUsual || n.usual.lines == 0) {
		slices.Sort(sizes)
		if n.fullSize = sizes[len(sizes)/2]; !c.isTable { // names hold numbers too
			n.fullSize = max(1, sizes[len(sizes)/4])
		}
	}
	return n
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
	full := c.norms[r.table].fullSize
	return r.isAlone && full > 0 && c.rowSize(r) >= full
}
