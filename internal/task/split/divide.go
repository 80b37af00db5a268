// Package split cuts a long document into parts that overlap, and merges the records
// that the parts give. It is pure.
package split

import (
	"sort"
	"strings"
	"unicode/utf8"

	"winnow/internal/content"
	"winnow/internal/llm"
)

// Part is a stretch of a document.
type Part struct {
	Text string
	// Shared is how many bytes at its start also end the part before.
	Shared int
	// Header is the header of the table that Text goes on with, if that stands in an earlier part.
	Header string
	// Pictures are those that are drawn, with their places in Text. No other part has them.
	Pictures []content.Picture
}

// boundaries are the places to cut after, best first.
var boundaries = [][]string{{"\f"}, {"\n\n", "\n\r\n"}, {"\n"}, {". ", "? ", "! ", "。", "？", "！"}, {"; ", ", ", "；", "，"}, {" "}}

// Divide cuts a document into parts of at most size tokens, each of which starts with up to overlap
// tokens of the one before. Only an image, with the text that goes with it, can make a part larger.
// Stored attempts name their parts by number alone, so the same arguments must give the same parts in every release.
func Divide(text string, pictures []content.Picture, size, overlap int) []Part {
	var (
		parts  []Part
		ranges []span
	)
	rest := blocksOf(text, pictures)
	for start, shared := 0, 0; ; {
		taken, end := takeBlocks(text, span{start, start + shared}, rest, size)
		rest = rest[len(taken):]
		if end < len(text) && (len(rest) == 0 || end < rest[0].from) {
			end = cutBefore(text, max(start+max((end-start)/2, shared+1), endOf(taken)-1), end)
		}
		parts = append(parts, Part{Text: text[start:end], Shared: shared, Pictures: picturesOf(taken, start)})
		ranges = append(ranges, span{start, end})
		if end == len(text) && len(rest) == 0 {
			break
		}
		textTokens := max(size-len(taken)*llm.TypicalImageTokens, min(size, 2*overlap), 1)
		if start = end - (end-start)*overlap/textTokens; len(taken) > 0 && start <= endOf(taken) {
			start = endOf(taken)
		} else {
			start = cutAfter(text, start, end)
		}
		shared = end - start
	}
	addHeaders(parts, ranges, text, size)
	return parts
}

// span is a range of a document's bytes. to is exclusive.
type span struct{ from, to int }

func (s span) meets(other span) bool { return max(s.from, other.from) < min(s.to, other.to) }

// prefixLength is the length in bytes of the longest start of text that has at most so many tokens.
func prefixLength(text string, tokens int) int {
	const maxBytesPerToken = 16
	window := text[:min(len(text), tokens*maxBytesPerToken)]
	if llm.EstimateTokens(window) <= tokens {
		return runeStart(text, len(window))
	}
	return runeStart(text, sort.Search(len(window), func(n int) bool {
		return llm.EstimateTokens(window[:runeStart(window, n+1)]) > tokens
	}))
}

// cutBefore returns the last of the best boundaries between from and to, or else to.
func cutBefore(text string, from, to int) int {
	from = min(from, to)
	for _, marks := range boundaries {
		best := -1
		for _, mark := range marks {
			if i := strings.LastIndex(text[from:to], mark); i >= 0 {
				best = max(best, from+i+len(mark))
			}
		}
		if best >= 0 {
			return best
		}
	}
	return to
}

// cutAfter returns the first of the best boundaries that leaves at least half of
// what is between from and to, or else from.
func cutAfter(text string, from, to int) int {
	for _, marks := range boundaries {
		best := to
		for _, mark := range marks {
			if i := strings.Index(text[from:(from+to)/2], mark); i >= 0 {
				best = min(best, from+i+len(mark))
			}
		}
		if best < to {
			return best
		}
	}
	return runeStart(text, from)
}

// runeStart moves a position back to the start of the character that it is in.
func runeStart(text string, at int) int {
	for least := at - utf8.UTFMax; at > max(0, least) && at < len(text) && !utf8.RuneStart(text[at]); {
		at--
	}
	return at
}
