package layout

import "slices"

// runningShare is the part of a page, at its top and at its foot, in which its header and footer stand.
const runningShare = 0.2

// isNearEnd reports whether a line is at the foot of the page, or at its top if step is negative.
func (f *frame) isNearEnd(l *line, step int) bool {
	return float32(step)*(l.base-centre(f.bounds).y) > (0.5-runningShare)*height(f.bounds)
}

// isRunning reports whether a line that a table reaches is the page's header or footer: it is one
// of the outermost, is set off by its size or by a gap, and has no amount in any of the columns.
func (g *growth) isRunning(at, step int) bool {
	const outermost, mostCells, looser, rows = 2, 3, 1.25, 6
	l, inner := &g.lines[at], &g.lines[at-step]
	if beyond := at + outermost*step; 0 <= beyond && beyond < len(g.lines) || !g.frame.isNearEnd(l, step) ||
		len(l.cells) > min(mostCells, len(g.columns)-1) || g.hasAmount(at) || g.hasAmount(at+step) {
		return false
	}
	var widest float32
	for i := at - step; (at-i)*step <= rows && 0 <= i-step && i-step < len(g.lines); i -= step {
		widest = max(widest, abs(g.lines[i].base-g.lines[i-step].base))
	}
	isSmall := l.size < smallType*inner.size && len(l.cells) > 1
	return isSmall || abs(l.base-inner.base) > max(looser*widest, tight*l.size)
}

// hasAmount passes over a figure that is alone on its line, as a page's number is, unless it has cents.
func (g *growth) hasAmount(at int) bool {
	if at < 0 || at >= len(g.lines) {
		return false
	}
	l := &g.lines[at]
	return (len(l.cells) > 1 || l.endsWithCents()) && slices.ContainsFunc(l.cells, g.isAmount)
}

func (g *growth) isAmount(c cell) bool {
	const currency = 3 // letters
	from, to := overlapped(g.columns, c.span)
	return to-from == 1 && g.columns[from].isAligned(&c) && c.isFigure() && c.letters <= currency &&
		!slices.ContainsFunc(c.words[0].glyphs, func(g glyph) bool { return g.Text == "/" })
}
