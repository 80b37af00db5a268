package ooxml

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	firstSymbol = 0x20
	// Office stores the code of a symbol font's character either as it is, or added to privateUse.
	privateUse = 0xF000
)

// UnknownSymbol stands for a character that a font draws and no table here has.
const UnknownSymbol = utf8.RuneError

// otherSymbolFonts draw symbols in place of letters, and have no table here.
var otherSymbolFonts = []string{"marlett", "mt extra", "monotype sorts", "zapfdingbats", "zapf dingbats", "ms outlook", "bookshelf symbol 7"}

// Symbols returns what a font draws for a text.
func Symbols(font, text string) string {
	font = strings.ToLower(font)
	table, isKnown := symbolFonts[font]
	if !isKnown && !slices.Contains(otherSymbolFonts, font) {
		return text
	}
	return strings.Map(func(r rune) rune {
		code := r
		if IsSymbolCode(r) {
			code -= privateUse
		}
		switch {
		case code == ' ':
			return ' '
		case code < firstSymbol || code > unicode.MaxLatin1 || r == '\u00a0':
			return r
		case isKnown:
			return table[code-firstSymbol]
		}
		return UnknownSymbol
	}, text)
}

// IsSymbolCode reports whether a character has no meaning without its font.
func IsSymbolCode(r rune) bool { return r&^0xFF == privateUse }

// Bullet returns the mark for a list's bullet. Only a box, a tick, a cross, a plus or a word says more than a dash.
func Bullet(font, text string) string {
	drawn := strings.TrimSpace(Symbols(font, text))
	isStockSquare := text == "q" || text == "\uf071" // in Wingdings, and one of the bullets that Office offers
	if drawn == "" || strings.ContainsAny(drawn, "☐☑☒✓✔✗✘+") && !isStockSquare || utf8.RuneCountInString(drawn) > 1 {
		return drawn
	}
	return "-"
}
