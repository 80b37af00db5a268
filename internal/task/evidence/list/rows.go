package list

import (
	"cmp"
	"slices"
	"strings"

	"winnow/internal/task/evidence/fold"
)

// row is an item that was found in the text.
type row struct {
	*Item
	anchor fold.Range
	// isSure says that it was found as the others were, and by a full search. Only then are its values judged.
	isSure bool
	// first and last are the lines of its anchor.
	first, last int
	// own is those lines or, if they hold other items too, the part between them. isAlone says that they do not.
	own     fold.Range
	isAlone bool
	// bounds reaches to the items on either side, or to the ends of the text.
	bounds fold.Range
	// table is the same for rows that have the same columns. It counts from 0.
	table int
}

// layout describes a list's rows as a whole.
type layout struct {
	// isTable says that the rows have cells, and isRegular that they have those or all begin or end alike, as the lines of prose do not.
	isTable, isRegular bool
	// tables counts the tables with different columns that the rows are in. It is at least 1.
	tables int
	// areEnclosed says that each is an element of XML or JSON.
	areEnclosed bool
	// areParagraphs says that blank lines part them.
	areParagraphs bool
	// widestGap is the most lines that stand between two rows.
	widestGap int
	// extent reaches from the first row to the last.
	extent fold.Range
}

// arrange sorts the rows, and divides the text among them.
func (l *list) arrange() {
	slices.SortStableFunc(l.rows, func(a, b *row) int { return cmp.Compare(a.anchor.Start, b.anchor.Start) })
	for _, r := range l.rows {
		r.first, r.last = l.lineAt(r.anchor.Start), l.lineAt(r.anchor.End-1)
		r.own, r.isAlone, r.bounds = l.linesRange(r.first, r.last), true, fold.Range{End: len(l.text)}
	}
	l.layout = layout{extent: fold.Range{Start: l.rows[0].own.Start, End: l.rows[len(l.rows)-1].own.End}}
	for i, r := range l.rows[1:] {
		previous := l.rows[i]
		previous.bounds.End, r.bounds.Start = max(r.anchor.Start, previous.anchor.End), min(previous.anchor.End, r.anchor.Start)
		if previous.last >= r.first {
			previous.own.End, r.own.Start = previous.bounds.End, r.bounds.Start
			previous.isAlone, r.isAlone = false, false
		}
		l.widestGap = max(l.widestGap, r.first-previous.last-1)
	}
	l.describe()
	l.tables = l.numberTables()
	for i, r := range l.rows[1:] {
		if previous := l.rows[i]; l.isRegular && previous.last < r.first {
			previous.bounds.End, r.bounds.Start = r.own.Start, previous.own.End
		}
	}
	l.areEnclosed = l.enclose()
	l.areParagraphs = !l.areEnclosed && l.divideAtBlankLines()
}

func (l *list) describe() {
	const longestLead = 400
	withCells, withAmount, commonest := 0, 0, 0
	leads := map[int]int{} // the rows by the number of words before their key
	for _, r := range l.rows {
		if l.line(r.first).hasCells() || l.line(r.last).hasCells() {
			withCells++
		}
		if r.isAlone && r.anchor.End < r.own.End && endsInAmount(l.of(r.own)) {
			withAmount++
		}
		if lead := l.text[r.own.Start:r.anchor.Start]; r.isAlone && len(lead) <= longestLead {
			words := len(strings.Fields(lead))
			leads[words]++
			commonest = max(commonest, leads[words])
		}
	}
	l.isTable = 2*withCells > len(l.rows)
	l.isRegular = l.isTable || 5*commonest >= 4*len(l.rows) || len(l.rows) > 2 && 5*withAmount >= 4*len(l.rows)
}

func endsInAmount(line string) bool {
	point := len(line) - len(".00")
	return point > 0 && fold.DigitsAt(line, point+1) == 2 && (line[point] == '.' || line[point] == ',')
}

// divideAtBlankLines ends each item's text at a blank line, if just one stands between each two items.
func (l *list) divideAtBlankLines() bool {
	const fewestItems = 3 // two may be so by chance
	if len(l.rows) < fewestItems {
		return false
	}
	var cuts []int
	for i, r := range l.rows[1:] {
		from := l.rows[i].own.End
		between := l.text[from:max(from, r.own.Start)]
		first, rest, ok := strings.Cut(between, "\n\n")
		if !ok || strings.Contains(strings.TrimLeft(rest, "\n"), "\n\n") {
			return false
		}
		cuts = append(cuts, from+len(first))
	}
	for i, cut := range cuts {
		l.rows[i].bounds.End, l.rows[i+1].bounds.Start = cut, cut
	}
	return true
}

// size says how much a line holds, for comparison with the other rows: its filled cells, or else its numbers.
func (l *list) size(line int) int {
	if l.isTable {
		return l.line(line).filled
	}
	return l.line(line).numbers
}

func (l *list) rowSize(r *row) int {
	return max(l.size(r.first), l.size((r.first+r.last)/2), l.size(r.last))
}

// rowAt returns the row whose own text holds an offset, or nil.
func (l *list) rowAt(offset int) *row {
	i, _ := slices.BinarySearchFunc(l.rows, offset+1, func(r *row, end int) int { return cmp.Compare(r.own.End, end) })
	if i < len(l.rows) && l.rows[i].own.Start <= offset {
		return l.rows[i]
	}
	return nil
}

// linesFrom counts the lines from a row to an offset. They are negative above it.
func (l *list) linesFrom(r *row, offset int) int {
	if r.own.Start <= offset && offset < r.own.End {
		return 0
	}
	line := l.lineAt(offset)
	return min(line-r.first, 0) + max(line-r.last, 0)
}
