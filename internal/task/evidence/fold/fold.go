// Package fold removes from a text the differences of case, width, typography and notation that
// do not change what it says, and describes the words, lines and cells of the result. It is pure.
package fold

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Text returns the folded form of text.
func Text(text string) string {
	out := make([]byte, 0, len(text))
	f := folder{text: text}
	for i := 0; i < len(text); {
		if c := plainBytes[text[i]]; c != 0 {
			out, i = append(out, c), i+1
			continue
		}
		piece, size := f.pieceAt(i)
		out, i = append(out, piece...), i+size
	}
	return string(out)
}

// Undo turns ranges of bytes in Text(document) into ranges of characters in document. Folding again
// is cheaper than keeping an offset for every byte of a large document.
func Undo(document string, ranges []Range) {
	type edge struct {
		at     int // the first or the last folded byte of a range
		target *int
		isEnd  bool
	}
	edges := make([]edge, 0, 2*len(ranges))
	for i, r := range ranges {
		edges = append(edges, edge{r.Start, &ranges[i].Start, false}, edge{r.End - 1, &ranges[i].End, true})
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })

	f := folder{text: document}
	for i, folded, character := 0, 0, 0; len(edges) > 0; {
		size, foldedSize, characters := 1, 1, 1
		if plainBytes[document[i]] == 0 {
			var piece string
			piece, size = f.pieceAt(i)
			foldedSize, characters = len(piece), utf8.RuneCountInString(document[i:i+size])
		}
		for folded += foldedSize; len(edges) > 0 && edges[0].at < folded; edges = edges[1:] {
			if *edges[0].target = character; edges[0].isEnd {
				*edges[0].target += characters
			}
		}
		i, character = i+size, character+characters
	}
}

type folder struct {
	text  string
	known map[rune]string
}

// plainBytes holds the folded form of each byte that has one whatever stands around it, and otherwise 0.
var plainBytes = func() (folded [256]byte) {
	for c := ' '; c <= '~'; c++ {
		if !strings.ContainsRune(notationMarks, c) {
			folded[c] = byte(unicode.ToLower(c))
		}
	}
	folded[Tab], folded[LineBreak] = Tab, LineBreak
	return folded
}()

// pieceAt folds the character or the piece of notation at i.
func (f *folder) pieceAt(i int) (piece string, size int) {
	before, rest := f.text[:i], f.text[i:]
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case (r == '-' || r == '‐') && breaksWordInCell(before, rest[size:]):
		return "-" + string(ThinSpace), size + 1
	case r < utf8.RuneSelf && strings.IndexByte(notationMarks, byte(r)) >= 0:
		if piece, size := notation(before, rest); size > 0 {
			return piece, size
		}
		return rest[:1], 1
	case 0x4E00 <= r && r <= 0x9FFF: // ideographs have no other form
		return rest[:size], size
	case r == '−' && strings.HasPrefix(rest[size:], " ") && !EndsCell(rest[size:]) && !IsDigit(LastRune(strings.TrimSuffix(before, " "))):
		return "-", size + 1 // unlike a dash, a real minus is one across a space
	}
	if piece, ok := inContext(before, r, rest[size:]); ok {
		return piece, size
	}
	piece, ok := f.known[r]
	if !ok {
		if f.known == nil {
			f.known = map[rune]string{}
		}
		piece = alone(r)
		f.known[r] = piece
	}
	return piece, size
}

// inContext folds the characters whose meaning depends on their neighbours.
func inContext(before string, r rune, after string) (piece string, ok bool) {
	const softHyphen = '\u00AD'
	switch {
	case r == '\r' && strings.HasPrefix(after, "\n"):
		return "", true
	case r == softHyphen:
		return "-", EndsCell(after) || strings.HasPrefix(after, "\r") // only there is it printed
	case r == '，':
		previous := LastRune(before)
		return ", ", previous < '０' || previous > '９' // it groups only full-width digits
	case r == 'º':
		return "°", !unicode.IsLetter(LastRune(before))
	case '¼' <= r && r <= '¾', '⅐' <= r && r <= '⅞': // the separator after it shows that it was one character
		if piece = Text(norm.NFKD.String(string(r))) + string(Separator); unicode.IsDigit(LastRune(before)) {
			piece = string(Separator) + piece
		}
		return piece, true
	case isSuperscript(r):
		if piece = Text(norm.NFKD.String(string(r))); !isSuperscript(LastRune(before)) {
			piece = "^" + piece
		}
		return piece, true
	}
	return "", false
}

func isSuperscript(r rune) bool {
	return r == '¹' || r == '²' || r == '³' || r == '⁰' || '⁴' <= r && r <= '⁻' || r == '™' || r == '℠'
}

func alone(r rune) string {
	switch {
	case strings.ContainsRune("\u00A0\u2007\u2009\u202F٬", r):
		return string(ThinSpace)
	case r == PageBreak:
		return string([]byte{PageBreak, LineBreak})
	case strings.ContainsRune("\r\u0085\u2028\u2029", r):
		return string(LineBreak)
	case unicode.IsSpace(r), unicode.IsControl(r):
		return string(Separator)
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return "" // soft hyphens, zero-width spaces and the like
	case r == '—', r == '―':
		return "-" + string(Separator) // a long dash is never a minus
	case r == '〜':
		return "~"
	case strings.ContainsRune("−˗➖₋", r), unicode.Is(unicode.Pd, r):
		return "-"
	case strings.ContainsRune("‘’‚′ʼ`´׳", r):
		return "'"
	case strings.ContainsRune("“”„″״", r):
		return `"`
	case r == 'İ', r == 'ı':
		return "i"
	case r == '٫':
		return "."
	case r == '٪':
		return "%"
	case r == '⁄':
		return "/"
	case unicode.IsDigit(r):
		return string('0' + digitValue(r))
	case unicode.Is(unicode.No, r) && (r < '₀' || r > '₉'):
		return string(r) // spelt out, ① would join the digits beside it
	}
	return norm.NFKD.String(cases.Fold().String(norm.NFKD.String(string(r))))
}

// digitValue relies on Unicode keeping each script's digits in a row, from zero.
func digitValue(r rune) rune {
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return (r - zero) % 10
}
