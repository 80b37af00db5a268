package pdfium

import (
	"regexp"
	"strings"
	"unicode"

	"winnow/internal/source/convert/ooxml"
)

// unknown is the text of a glyph whose font does not say what it is.
const unknown = "\uFFFD"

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

// spell returns what a code point looks like. Programs leave the codes of Office's symbol
// fonts as they are, in the private use area; those of the fonts of pictures also as letters.
func spell(code rune, symbolFont string) string {
	switch {
	case unicode.IsSpace(code):
		return " "
	case unicode.IsControl(code) || code == '\uFFFE' || code == '\uFFFF':
		return unknown
	case symbolFont != "" && (symbolFont != "symbol" || ooxml.IsSymbolCode(code)):
		return ooxml.Symbols(symbolFont, string(code))
	}
	return string(code)
}
