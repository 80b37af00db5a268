package sheet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A merge is a range of cells that are shown as one. Its columns count from 0, and its rows from 1.
type merge struct{ top, bottom, left, right int }

func parseMerge(ref string) (merge, bool) {
	from, to, _ := strings.Cut(ref, ":")
	left, top, err := excelize.CellNameToCoordinates(from)
	right, bottom, toErr := excelize.CellNameToCoordinates(to)
	return merge{top, bottom, left - 1, right - 1}, cmp.Or(err, toErr) == nil && top <= bottom && left <= right
}

// A merger applies a sheet's merges to its rows, which come in order.
type merger struct {
	sheet   *Sheet
	waiting []merge
	open    []openMerge // from the left
}

type openMerge struct {
	merge
	value Cell
}

// apply gives each merged cell's value to the first of its columns that is not hidden, and empties the others.
func (m *merger) apply(line int, cells []Cell) []Cell {
	m.open = slices.DeleteFunc(m.open, func(o openMerge) bool { return o.bottom < line })
	for ; len(m.waiting) > 0 && m.waiting[0].top <= line; m.waiting = m.waiting[1:] {
		m.start(m.waiting[0], line, cells)
	}
	for _, o := range m.open {
		clear(cells[min(o.left, len(cells)):min(o.right+1, len(cells))])
		at := o.left
		for at < o.right && m.sheet.HidesColumn(at) {
			at++
		}
		cells = extended(cells, at+1)
		cells[at] = o.value
		cells[at].Columns, cells[at].FromAbove = o.right+1-at, o.top < line
	}
	return cells
}

// start opens a merge, unless it overlaps another, as it can only in a damaged file.
func (m *merger) start(next merge, line int, cells []Cell) {
	at, _ := slices.BinarySearchFunc(m.open, next.left, func(o openMerge, left int) int { return o.right - left })
	if next.bottom < line || at < len(m.open) && m.open[at].left <= next.right {
		return
	}
	opened := openMerge{merge: next}
	if next.top == line && next.left < len(cells) {
		opened.value = cells[next.left]
	}
	m.open = slices.Insert(m.open, at, opened)
}

// extended returns a slice that has at least so many elements.
func extended[E any](s []E, length int) []E { return append(s, make([]E, max(length-len(s), 0))...) }
