package layout

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"winnow/internal/source/convert/pdf/drawn"
)

const unknown = "\uFFFD"

// spell gives glyphs the text that a person would type for them. It drops them all if they are garbled.
func spell(glyphs []drawn.Glyph, bounds rect) ([]drawn.Glyph, Lack) {
	kept, hasSymbols := glyphs[:0], hasUnnamedSymbols(glyphs, bounds)
	for i := range glyphs {
		g := &glyphs[i]
		if len(g.Text) != 1 {
			g.Text = plainForm(g.Text)
		}
		if g.Text != "" && (len(kept) == 0 || !absorbs(&kept[len(kept)-1], g)) {
			kept = append(kept, *g)
		}
	}
	kept = withoutLeaders(kept)
	turnColumns(kept)
	lack := legibility(kept)
	if lack == Garbled {
		return nil, lack
	} else if hasSymbols {
		lack = Characters
	}
	return kept, lack
}

// printForms are ligatures, the joined forms of Arabic letters, and the radicals that fonts give for ideographs.
var printForms = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x2F00, Hi: 0x2FD5, Stride: 1}, {Lo: 0xFB00, Hi: 0xFDFB, Stride: 1}, {Lo: 0xFE70, Hi: 0xFEFC, Stride: 1},
}}

func plainForm(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case r == '\u00AD', r == '\u200B', r == '\uFEFF', unicode.Is(unicode.Bidi_Control, r):
			return -1
		case unicode.IsControl(r), unicode.Is(unicode.Co, r):
			return utf8.RuneError
		}
		return r
	}, text)
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(printForms, r) }) {
		text = norm.NFKC.String(text)
	}
	if len(text) > 1 {
		return strings.TrimSpace(text) // fonts name a full stop " .", and a vowel's own form is a space that carries it
	}
	return text
}

// accents has the combining form of each accent that is also a character of its own.
var accents = map[string]string{
	"`": "\u0300", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "¯": "\u0304", "˘": "\u0306", "˙": "\u0307",
	"¨": "\u0308", "˚": "\u030A", "˝": "\u030B", "ˇ": "\u030C", "¸": "\u0327", "˛": "\u0328",
}

// absorbs joins a glyph to the last one if it is that one again, to make it bold, or if one is the other's accent.
func absorbs(last, g *drawn.Glyph) bool {
	const overprint = 0.1 // ems
	if g.Text == last.Text {
		return abs(g.X-last.X)+abs(g.Y-last.Y) < min(overprint*g.Size, g.Advance/2)
	}
	switch {
	case len(g.Text) == 1 && len(last.Text) == 1 && g.Text != "`" && last.Text != "`":
		return false
	case accents[g.Text] != "" && isOver(g, last):
		last.Text = accented(last.Text, accents[g.Text])
	case accents[last.Text] != "" && isOver(last, g):
		g.Text = accented(g.Text, accents[last.Text])
		*last = *g
	case isCombining(last.Text) && unicode.IsLetter(firstRune(g.Text)):
		g.Text = accented(g.Text, last.Text)
		*last = *g
	case isCombining(g.Text) && unicode.IsLetter(firstRune(last.Text)) && isCarriedBy(g, last):
		last.Text = accented(last.Text, g.Text)
	default:
		return false
	}
	return true
}

func isOver(accent, letter *drawn.Glyph) bool {
	at := turnOf(letter.Angle).back().apply(point{accent.X - letter.X, accent.Y - letter.Y})
	middle := at.x + accent.Advance/2
	return unicode.IsLetter(firstRune(letter.Text)) && 0 < middle && middle < letter.Advance && abs(at.y) < letter.Size/2
}

// isCarriedBy tells whether a mark belongs to the letter before it. In right-to-left text it may be drawn ahead of its own.
func isCarriedBy(mark, letter *drawn.Glyph) bool {
	const edge = 0.9
	at := turnOf(letter.Angle).back().apply(point{mark.X - letter.X, mark.Y - letter.Y})
	return abs(at.y) < letter.Size && at.x > -letter.Size && (at.x < edge*letter.Advance || !isRightToLeft(letter.Text) && at.x < 2*letter.Size)
}

func isCombining(text string) bool { return unicode.Is(unicode.Mn, firstRune(text)) }

func accented(letter, accent string) string {
	return norm.NFC.String(strings.Replace(letter, "ı", "i", 1) + accent)
}

// withoutLeaders drops the rows of dots that lead to a figure, and the underscores on which a value is typed.
func withoutLeaders(glyphs []drawn.Glyph) []drawn.Glyph {
	kept := glyphs[:0]
	for len(glyphs) > 0 {
		length, count, text := 1, 1, glyphs[0].Text
		fewest := shortestLeader(text)
		for i := 1; fewest > 0 && i < len(glyphs) && i <= length+1 && isNear(&glyphs[i-1], &glyphs[i]); i++ {
			if glyphs[i].Text == text {
				length, count = i+1, count+1
			} else if glyphs[i].Text != " " {
				break
			}
		}
		if fewest == 0 || count < fewest {
			kept = append(kept, glyphs[:length]...)
		}
		glyphs = glyphs[length:]
	}
	return kept
}

// shortestLeader is 0 for a character of which no leader is made. Four dots may stand for a card's digits.
func shortestLeader(text string) int {
	switch text {
	case "_", "…":
		return 3
	case ".", "·":
		return 5
	}
	return 0
}

func isNear(a, b *drawn.Glyph) bool { return abs(a.X-b.X)+abs(a.Y-b.Y) < 1.5*a.Size }

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

// isIdeograph reports whether a glyph is of a script that puts no spaces between words.
func isIdeograph(text string) bool {
	r := firstRune(text)
	return 0x2E80 <= r && r <= 0x9FFF || 0xF900 <= r && r <= 0xFAFF || 0xFF00 <= r && r <= 0xFF9F
}

func isDigit(text string) bool { return unicode.IsDigit(firstRune(text)) }
