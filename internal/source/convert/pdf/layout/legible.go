package layout

import (
	"cmp"
	"strings"
	"unicode"

	"winnow/internal/source/convert/pdf/drawn"
)

// legibility tells text from the noise that comes of fonts which do not say, or say wrongly, what their letters are.
func legibility(glyphs []drawn.Glyph) Lack {
	const enough = 50 // to judge by the share of symbols
	var all, unnamed, inWords, symbols int
	for i := range glyphs {
		g := &glyphs[i]
		if g.Text == " " {
			continue
		}
		all++
		follows := i > 0 && glyphs[i-1].Text != " " && isNear(&glyphs[i-1], g)
		if strings.HasPrefix(g.Text, unknown) {
			unnamed++
			if follows { // one that starts a word is a bullet or an icon
				inWords++
			}
		} else if follows && g.Text != glyphs[i-1].Text && isRareSymbol(g.Text[0]) {
			symbols++
		}
	}
	switch {
	case 3*inWords > all, all > enough && 3*symbols > all, unnamed > 0 && unnamed == all:
		return Garbled
	case inWords > 0:
		return Characters
	}
	return None
}

func isRareSymbol(c byte) bool { return c < 'a' && strings.IndexByte(`!"#$%&'*+;<=>?@\^`, c) >= 0 }

// hasUnnamedSymbols reports whether the body of a page has symbols with no name that may mean something,
// as ticks do: they stand within a line, or are not all the same. Others are bullets and icons.
func hasUnnamedSymbols(glyphs []drawn.Glyph, bounds rect) bool {
	var bullet string
	var before *drawn.Glyph
	for i := range glyphs {
		g := &glyphs[i]
		if len(g.Text) > 2 && (g.Text == unknown || unicode.Is(unicode.Co, firstRune(g.Text))) && !isInMargin(g.Y, bounds.Top, bounds.Bottom) {
			if bullet = cmp.Or(bullet, g.Text); g.Text != bullet || before != nil && abs(before.Y-g.Y) < g.Size/2 && before.X < g.X {
				return true
			}
		}
		if g.Text != " " {
			before = g
		}
	}
	return false
}
