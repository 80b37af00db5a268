package layout

import (
	"slices"
	"unicode"

	"winnow/internal/source/convert/draft"
)

// Gaps between glyphs, in ems.
const (
	// wordGap is more than kerning adds, and less than the thinnest space.
	wordGap = 0.14
	// spacedGap is enough where the file also draws a space or a rule.
	spacedGap = 0.03
	// narrowestSeam is the least between two cells that have no padding.
	narrowestSeam = 0.08
	// widestTracking is the most that is put between the letters of a spaced heading.
	widestTracking = 0.6
	// deepestKern is the most by which the glyphs of a word overlap.
	deepestKern = 0.35
	// sameBaseline is how far apart two baselines may be and still be one.
	sameBaseline = 0.08
)

// A word is a run of glyphs of one size, drawn one after another with no gap.
type word struct {
	glyphs []glyph
	span
	base, size float32
	// isJoined says that no space stands between it and the word on its left.
	isJoined bool
	// isFollowed says that the borders at the two sides of the gap on its left have been followed.
	isFollowed [2]bool
	script     draft.Style
}

func (w *word) first() *glyph { return &w.glyphs[0] }
func (w *word) last() *glyph  { return &w.glyphs[len(w.glyphs)-1] }

// is reports whether the word is one glyph with one of some texts.
func (w *word) is(texts ...string) bool {
	return len(w.glyphs) == 1 && slices.Contains(texts, w.first().Text)
}

func (w *word) isFigure() bool { return isDigit(w.first().Text) || isDigit(w.last().Text) }

// words goes by drawing order, so that two texts that are printed over each other are not shuffled together.
func (f *frame) words() []word {
	words := make([]word, 0, len(f.glyphs)/4)
	var tracking float32
	for rest := f.glyphs; len(rest) > 0; {
		length := 1
		for length < len(rest) && continues(&rest[length-1], &rest[length]) {
			length++
		}
		run, start := rest[:length], 0
		if len(words) == 0 || words[len(words)-1].base != run[0].base {
			tracking = 0
		}
		tracking = trackingOf(run, tracking)
		for i := 1; i <= length; i++ {
			if i == length || f.isSpaced(&run[i-1], &run[i], tracking) || f.drawsSpaces && gapBetween(&run[i-1], &run[i]) > tracking+narrowestSeam {
				run[i-1].right += tracking * run[i-1].Size
				words = append(words, word{glyphs: run[start:i], span: run[start].union(run[i-1].span), base: run[start].base, size: run[start].Size})
				start = i
			}
		}
		rest = rest[length:]
	}
	return words
}

func gapBetween(a, b *glyph) float32 { return (b.left - a.right) / max(a.Size, b.Size) }

func continues(a, b *glyph) bool {
	const sameSize = 0.05
	gap := gapBetween(a, b)
	return abs(a.base-b.base) < sameBaseline*a.Size && abs(a.Size-b.Size) < sameSize*a.Size &&
		b.left >= a.left && gap > -deepestKern && gap < widestTracking && !isMark(a.Glyph) && !isMark(b.Glyph)
}

// isSpaced reports whether a person sees a space between two glyphs that stand side by side.
func (f *frame) isSpaced(a, b *glyph, tracking float32) bool {
	gap := gapBetween(a, b)
	switch {
	case gap < -deepestKern, isMark(a.Glyph), isMark(b.Glyph):
		return true
	case a.spaceAfter:
		return gap > spacedGap || a.Invisible // OCR stretches each word up to the next
	case gap <= spacedGap:
		return false
	case isIdeograph(a.Text) && isIdeograph(b.Text):
		return gap > tracking+1.5*wordGap || f.rules.parts(a, b)
	}
	return gap > tracking+wordGap || isDigit(b.Text) && f.rules.parts(a, b)
}

// trackingOf returns the gap that is put between all the letters of a run. Spaced digits may be separate
// figures, unless they have the tracking of the run before them on the line.
func trackingOf(run []glyph, before float32) float32 {
	const fewest, narrowSpace = 2, 0.2
	var buffer [64]float32
	gaps, pairs, letters := buffer[:0], 0, 0
	for i := 1; i < len(run); i++ {
		if run[i-1].spaceAfter {
			continue
		}
		pairs++
		if gap := gapBetween(&run[i-1], &run[i]); gap > spacedGap {
			if gaps = append(gaps, gap); unicode.IsLetter(firstRune(run[i].Text)) {
				letters++
			}
		}
	}
	if len(gaps) == 0 || 3*len(gaps) < 2*pairs {
		return 0
	}
	slices.Sort(gaps)
	median := gaps[(len(gaps)-1)/2]
	if abs(median-before) < spacedGap || len(gaps) >= fewest && (median < narrowSpace || 2*letters > len(gaps)) {
		return median
	}
	return 0
}
