package pdfium

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"

	"winnow/internal/source/convert/symbol"
)

// unknown is the text of a glyph whose font does not say what it is.
const unknown = "\uFFFD"

const softHyphen = "\u00AD"

// symbolFontName matches names such as ABCDEF+Wingdings-Regular and SymbolMT.
var symbolFontName = regexp.MustCompile(`(?i)^(?:[a-z]{6}\+)?(symbol|webdings|wingdings)[ _-]?([23]?)`)

// symbolFont returns the name by which Office knows a font of symbols, or "".
func symbolFont(baseName []byte) string {
	match := symbolFontName.FindSubmatch(baseName)
	if match == nil {
		return ""
	}
	return strings.ToLower(strings.TrimSpace(string(match[1]) + " " + string(match[2])))
}

// lamAlef corrects the programs that name this ligature's letters from the left. No font joins them the other way.
var lamAlef = map[string]string{"ال": "لا", "أل": "لأ", "إل": "لإ", "آل": "لآ"}

// spell returns what the code points that name a glyph look like.
func spell(name []rune, symbolFont string) string {
	var text string
	for _, code := range name {
		text += spellOne(code, symbolFont)
	}
	return cmp.Or(lamAlef[text], strings.Trim(text, " "), text, unknown)
}

// spellOne knows that programs leave the codes of Office's symbol fonts as they
// are, in the private use area; those of the fonts of pictures also as letters.
func spellOne(code rune, symbolFont string) string {
	switch {
	case unicode.IsSpace(code):
		return " "
	case unicode.IsControl(code) || code == '\uFFFE' || code == '\uFFFF':
		return unknown
	case symbolFont != "" && (symbolFont != "symbol" || symbol.IsCode(code)):
		return symbol.Drawn(symbolFont, string(code))
	}
	return string(code)
}

func isRightToLeft(r rune) bool {
	properties, _ := bidi.LookupRune(r)
	return properties.Class() == bidi.R || properties.Class() == bidi.AL
}
