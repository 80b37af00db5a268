package split

import (
	"slices"
	"strings"
	"unicode"

	"winnow/internal/content"
	"winnow/internal/llm"
)

// A block is a picture and the text that goes with it: a page's own text, or the line that has a picture's mark.
// It is never cut, and never in an overlap, since nothing could tell which items two parts both read from an image.
type block struct {
	span
	picture content.Picture
}

// lineAroundMark is the most bytes on each side of a picture's mark that stay with it, as a table's row should.
const lineAroundMark = 400

// blocksOf returns a block for each picture that is drawn, in order.
func blocksOf(text string, pictures []content.Picture) []block {
	drawn := slices.DeleteFunc(slices.Clone(pictures), func(p content.Picture) bool { return !p.IsDrawn() })
	blocks, previous := make([]block, len(drawn)), 0
	for i, p := range drawn {
		at, next := min(max(p.At, previous), len(text)), len(text)
		if i+1 < len(drawn) {
			next = min(max(drawn[i+1].At, at), len(text))
		}
		blocks[i] = block{textOf(text[:next], previous, at, p.Length), p}
		previous = blocks[i].to
	}
	return blocks
}

// textOf returns the text that goes with a picture, none of which is before least.
func textOf(text string, least, at, length int) span {
	s := span{at, min(at+length, len(text))}
	if length == 0 {
		around := span{runeStart(text, max(least, at-lineAroundMark)), runeStart(text, min(at+lineAroundMark, len(text)))}
		s = span{around.from + strings.LastIndexAny(text[around.from:at], "\n\f") + 1, around.to}
		if n := strings.IndexAny(text[at:around.to], "\n\f"); n >= 0 {
			s.to = at + n
		}
	}
	// The blanks that follow go with it, so that they never make a part of their own.
	blanks := text[s.to : len(text)-len(strings.TrimLeftFunc(text[s.to:], unicode.IsSpace))]
	s.to += strings.LastIndexAny(blanks, "\n\f") + 1
	return s
}

// takeBlocks returns the first of the blocks that a part has room for, and where it ends at the latest.
// shared is the part's overlap with the one before, at which it starts.
func takeBlocks(text string, shared span, blocks []block, size int) (taken []block, end int) {
	endWith := func(images int) int {
		return shared.from + prefixLength(text[shared.from:], max(0, size-images*llm.TypicalImageTokens))
	}
	bytes, held := 0, shared.to
	for i, b := range blocks {
		fits := (i+1)*llm.TypicalImageTokens <= size && b.to <= endWith(i+1) &&
			i < content.MaxImages && bytes+len(b.picture.Data) <= content.MaxImageBytes
		// An image that does not fit must still go somewhere, and a few words before it are not worth a call.
		comesFirst := i == 0 && b.from <= shared.to+prefixLength(text[shared.to:], fewTokens)
		if !fits && !comesFirst {
			return blocks[:i], max(held, min(b.from, endWith(i)))
		}
		bytes, held = bytes+len(b.picture.Data), b.to
	}
	return blocks, max(held, endWith(len(blocks)))
}

// fewTokens is about a heading.
const fewTokens = 25

// endOf returns where the last of some blocks ends, or 0.
func endOf(blocks []block) int {
	if len(blocks) == 0 {
		return 0
	}
	return blocks[len(blocks)-1].to
}

// picturesOf returns the pictures of blocks, with their places in the part that begins at start.
func picturesOf(blocks []block, start int) (pictures []content.Picture) {
	for _, b := range blocks {
		b.picture.At = max(0, b.picture.At-start)
		pictures = append(pictures, b.picture)
	}
	return pictures
}
