// Package symbol tells which characters fonts such as Symbol and Wingdings draw in place of letters.
package symbol

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	firstCode = 0x20
	// Office stores the code of a symbol font's character either as it is, or added to privateUse.
	privateUse = 0xF000
)

// Unknown stands for a character that a font draws and no table here has.
const Unknown = utf8.RuneError

// otherFonts draw symbols in place of letters, and have no table here.
var otherFonts = []string{"marlett", "mt extra", "monotype sorts", "zapfdingbats", "zapf dingbats", "ms outlook", "bookshelf symbol 7"}

// Drawn returns what a font draws for a text.
func Drawn(font, text string) string {
	font = strings.ToLower(font)
	table, isKnown := fonts[font]
	if !isKnown && !slices.Contains(otherFonts, font) {
		return text
	}
	return strings.Map(func(r rune) rune {
		code := r
		if IsCode(r) {
			code -= privateUse
		}
		switch {
		case code == ' ':
			return ' '
		case code < firstCode || code > unicode.MaxLatin1 || r == '\u00a0':
			return r
		case isKnown:
			return table[code-firstCode]
		}
		return Unknown
	}, text)
}

// IsCode reports whether a character has no meaning without its font.
func IsCode(r rune) bool { return r&^0xFF == privateUse }

// Bullet returns the mark for a list's bullet. Only a box, a tick, a cross, a plus or a word says more than a dash.
func Bullet(font, text string) string {
	drawn := strings.TrimSpace(Drawn(font, text))
	isStockSquare := text == "q" || text == "\uf071" // in Wingdings, and one of the bullets that Office offers
	if drawn == "" || strings.ContainsAny(drawn, "☐☑☒✓✔✗✘+") && !isStockSquare || utf8.RuneCountInString(drawn) > 1 {
		return drawn
	}
	return "-"
}
