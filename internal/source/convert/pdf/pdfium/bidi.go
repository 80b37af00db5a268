package pdfium

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"
)

// PDFium's text page is in what it takes for reading order: it reverses right-to-left text letter by letter,
// even within a ligature. This file puts the glyphs back as they are drawn.

func isRightToLeft(r rune) bool {
	const firstHebrew = 0x590
	if r < firstHebrew {
		return false
	}
	class := classOf(r)
	return class == bidi.R || class == bidi.AL
}

func isLeftToRight(r rune) bool { return r > 0 && classOf(r) == bidi.L }

func classOf(r rune) bidi.Class {
	properties, _ := bidi.LookupRune(r)
	return properties.Class()
}

// restoreOrder puts glyphs in the order of their places, and the letters of each in logical order.
func (r *run) restoreOrder() {
	if !slices.ContainsFunc(r.glyphs, func(g glyph) bool { return strings.TrimFunc(g.text, isLeftToRight) != "" }) {
		return
	}
	slices.SortStableFunc(r.glyphs, func(a, b glyph) int { return cmp.Compare(a.origin.dot(r.direction), b.origin.dot(r.direction)) })
	for i, g := range r.glyphs {
		if utf8.RuneCountInString(g.text) > 1 && strings.ContainsFunc(g.text, isRightToLeft) {
			r.glyphs[i].text = logicalOrder(g.text)
		}
	}
}

// logicalOrder is for the letters of one ligature. PDFium has reversed them if the font
// spells them out, but not if it names one of Unicode's presentation forms.
func logicalOrder(letters string) string {
	runes := []rune(letters)
	if classOf(runes[len(runes)-1]) == bidi.NSM {
		return letters // a vowel follows its letter
	}
	slices.Reverse(runes)
	if reversed := string(runes); !presentationForms()[letters] || presentationForms()[reversed] {
		return reversed
	}
	return letters
}

var presentationForms = sync.OnceValue(func() map[string]bool {
	forms := map[string]bool{}
	for form := '\uFB1D'; form <= '\uFEFC'; form++ {
		forms[norm.NFKC.String(string(form))] = true
	}
	return forms
})
