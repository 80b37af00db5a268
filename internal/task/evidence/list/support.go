package list

import "winnow/internal/task/evidence/fold"

// support says how many of an item's values stand by an occurrence of its key.
type support struct {
	points int
	// lacking counts the values that do not, and isFull says that no occurrence could have more points.
	lacking int
	isFull  bool
}

// The points for a value in the key's row or column, for one in the lines beside it, and for a key that is a whole token.
const (
	rowPoints   = 4
	blockPoints = 2
	wholePoints = 1
)

func (a *anchoring) supportFor(item *Item, key fold.Occurrence) support {
	lines := a.linesRange(a.lineAt(key.Start), a.lineAt(key.End-1))
	previous, next := 0, len(a.text)
	if i := firstFrom(a.stops, key.Start); i > 0 {
		previous = min(a.stops[i-1].End, key.Start)
	}
	if i := firstFrom(a.stops, key.End); i < len(a.stops) {
		next = a.stops[i].Start
	}
	own := fold.Range{Start: max(lines.Start, previous), End: min(lines.End, next)}
	block := fold.Range{Start: own.Start, End: next}
	if a.side == before {
		block = fold.Range{Start: previous, End: own.End}
	}
	sharesLine := own != lines
	if sharesLine && a.side == after && own.Start > lines.Start {
		own.Start, block.Start = key.Start, key.Start
	} else if sharesLine && a.side == before && own.End < lines.End {
		own.End, block.End = key.End, key.End
	}

	s := support{isFull: key.Whole}
	if key.Whole {
		s.points = wholePoints
	}
	for _, v := range item.Values {
		if v == item.Key || len(v.Occurrences) == 0 || len(a.items) > 1 && a.claims[claim{v.Field, v.Sought}] == len(a.items) && a.isShared(v) {
			continue
		}
		points := 0
		for _, o := range v.around(key.Range, fold.Range{End: len(a.text)}) {
			switch {
			case o.Overlaps(own) && o.Whole, a.isShared(v) && o.Overlaps(lines), sharesLine && a.inOneColumn(key.Start, o.Start):
				points = rowPoints
			case o.Overlaps(block):
				points = max(points, blockPoints)
			}
			if points == rowPoints {
				break
			}
		}
		s.points, s.isFull = s.points+points, s.isFull && points == rowPoints
		if points == 0 {
			s.lacking++
		}
	}
	return s
}
