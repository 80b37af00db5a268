package evidence

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Folded text has three blanks, because they mean different things between digits.
const (
	space      = ' '  // may group thousands, or separate two numbers
	thinSpace  = '\v' // a no-break or thin space, which groups thousands
	otherBlank = '\n' // any other, which separates two numbers
)

func isBlank(c byte) bool { return c == space || c == thinSpace || c == otherBlank }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// fold removes the differences of case, width and typography from text.
func fold(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for piece := range folded(text) {
		out.WriteString(piece)
	}
	return out.String()
}

// unfold turns ranges of bytes in fold(document) into ranges of characters in document. Folding again
// is cheaper than keeping an offset for every byte of a large document.
func unfold(document string, ranges []*byteRange) {
	type edge struct {
		byteIndex int  // of the first or the last folded byte of a range
		target    *int // receives the index of that byte's character, plus past
		past      int
	}
	var edges []edge
	for _, p := range ranges {
		edges = append(edges, edge{p.start, &p.start, 0}, edge{p.end - 1, &p.end, 1})
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.byteIndex, b.byteIndex) })

	var size, character int
	for piece := range folded(document) {
		size += len(piece)
		for ; len(edges) > 0 && edges[0].byteIndex < size; edges = edges[1:] {
			*edges[0].target = character + edges[0].past
		}
		if len(edges) == 0 {
			return
		}
		character++
	}
}

// folded yields the folded form of each character of text; it may be empty.
func folded(text string) iter.Seq[string] {
	const lower = "abcdefghijklmnopqrstuvwxyz"
	return func(yield func(string) bool) {
		known := map[rune]string{}
		var previous rune
		for i, r := range text {
			var piece string
			switch {
			case 'A' <= r && r <= 'Z':
				piece = lower[r-'A':][:1]
			case ' ' <= r && r <= '~':
				piece = text[i : i+1]
			case 0x4E00 <= r && r <= 0x9FFF: // ideographs have no other form
				piece = text[i : i+3]
			case r == '，' && (previous < '０' || previous > '９'):
				piece = ", " // it separates the items of a list, except among full-width digits
			default:
				var ok bool
				if piece, ok = known[r]; !ok {
					piece = foldRune(r)
					known[r] = piece
				}
			}
			if previous = r; !yield(piece) {
				return
			}
		}
	}
}

func foldRune(r rune) string {
	switch {
	case strings.ContainsRune("\u00A0\u2007\u2009\u202F", r):
		return string(thinSpace)
	case unicode.IsSpace(r), unicode.IsControl(r):
		return string(otherBlank)
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return "" // soft hyphens, zero-width spaces and the like
	case r == '—', r == '―':
		return "- " // a long dash is never a minus
	case r == '−', unicode.Is(unicode.Pd, r):
		return "-"
	case strings.ContainsRune("‘’‚′ʼ`´", r):
		return "'"
	case strings.ContainsRune("“”„″", r):
		return `"`
	case r == 'İ', r == 'ı':
		return "i"
	case r == '٫':
		return "."
	case r == '٬':
		return string(thinSpace)
	case unicode.IsDigit(r):
		return string('0' + digitValue(r))
	case unicode.Is(unicode.No, r), strings.ContainsRune("™℠", r):
		return string(r) // spelt out, they would turn 10² into 102 and Acme™ into acmetm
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

// isMark reports whether r only completes the character before it. Folding takes
// Hangul syllables apart, so their vowels and finals count too.
func isMark(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.IsMark(r) || 0x1160 <= r && r <= 0x11FF)
}

// isUnspaced reports whether r is of a script that has no spaces between words.
func isUnspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || r == 0x3099 || r == 0x309A || unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan))
}

// isLetter reports whether r is part of a word in a script that has spaces between words.
func isLetter(r rune) bool {
	return (unicode.IsLetter(r) || isMark(r)) && !isUnspaced(r)
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}
