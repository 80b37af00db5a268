package pdfium

import "winnow/internal/source/convert/pdf/drawn"

// dropOverprinted keeps one copy of text that is drawn several times in nearly
// one place: to make it bold, to give it a shadow, or once for each cell that it runs over.
func dropOverprinted(runs []run) {
	const lookBack = 32 // runs with the same codes
	last, previous := make(map[uint32]int, len(runs)), make([]int, len(runs))
	for i := range runs {
		r := &runs[i]
		previous[i], last[r.checksum] = last[r.checksum]-1, i+1
		for j, n := previous[i], 0; j >= 0 && n < lookBack; j, n = previous[j], n+1 {
			if kept, dropped := r, &runs[j]; r.repeats(dropped) {
				if kept.color.A < dropped.color.A {
					kept, dropped = dropped, kept
				}
				kept.clip, dropped.glyphs = drawn.Union(kept.clip, dropped.clip), nil
				break
			}
		}
	}
}

func (r *run) repeats(earlier *run) bool {
	const (
		shift    = 0.2  // ems
		parallel = 0.99 // a cosine
	)
	n := len(r.glyphs)
	if n == 0 || n != len(earlier.glyphs) || r.direction.dot(earlier.direction) < parallel {
		return false
	}
	// Two narrow letters in a row are close too.
	reach := min(shift*r.size*r.font.scale(), (r.glyphs[n-1].offset+r.advanceOf(r.glyphs[n-1]))/2)
	for i, g := range r.glyphs {
		if other := earlier.glyphs[i]; !(r.originOf(g).minus(earlier.originOf(other)).length() <= reach) || g.text != other.text {
			return false
		}
	}
	return true
}
