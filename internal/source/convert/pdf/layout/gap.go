package layout

// isSeam reports whether two words are set each on its own: the file draws its spaces, and has none between them.
func (f *frame) isSeam(a, b *word) bool {
	const mostSpaces = 8
	next := b.first().Order - a.last().Order
	if isRightToLeft(a.last().Text) || isRightToLeft(b.first().Text) { // such words are drawn in either order
		return false
	}
	return f.drawsSpaces && (!a.last().spaceAfter || next < 0 || next > mostSpaces) && a.script == 0 && b.script == 0 &&
		!a.last().Invisible && !isMark(a.last().Glyph) && !isMark(b.first().Glyph) && gapBetween(a.last(), b.first()) > narrowestSeam
}

// isSpace reports whether only a drawn space of the usual width stands between two words that may be of one cell.
func (f *frame) isSpace(a, b *word) bool {
	const widest = 0.35 // ems
	return a.last().spaceAfter && !f.isSeam(a, b) && gapBetween(a.last(), b.first()) < widest && !areAmounts(a, b)
}

// areAmounts reports whether two words are figures that cannot be one, as "1 250.00" can.
func areAmounts(a, b *word) bool {
	const group = len("250.00")
	return isDigit(a.last().Text) && b.hasCents() && (a.hasCents() || len(b.glyphs) != group)
}

func (w *word) hasCents() bool {
	n := len(w.glyphs)
	return n > 3 && isDigit(w.last().Text) && (w.glyphs[n-3].Text == "." || w.glyphs[n-3].Text == ",") && isDigit(w.glyphs[n-4].Text)
}
