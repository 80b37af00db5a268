package layout

import (
	"strings"
	"unicode/utf8"

	"winnow/internal/content"
	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/pdf/drawn"
)

// A char is a glyph of a cell, or a space between two.
type char struct {
	text string
	// glyph is nil for a space.
	glyph *glyph
	style draft.Style
}

func charsOf(chars []char, words []word) []char {
	for i := range words {
		w := &words[i]
		if i > 0 && !w.isJoined {
			chars = append(chars, char{text: " ", style: chars[len(chars)-1].style & w.styleOf(w.first())})
		}
		for j := range w.glyphs {
			chars = append(chars, char{w.glyphs[j].Text, &w.glyphs[j], w.styleOf(&w.glyphs[j])})
		}
	}
	return chars
}

func (w *word) styleOf(g *glyph) draft.Style {
	if g.isStruck {
		return w.script | draft.Struck
	}
	return w.script
}

func (w *writer) writeCell(c *cell) {
	w.chars = charsOf(w.chars[:0], c.words)
	toLogical(w.chars, w.frame.isRightToLeft)
	isStruck := false
	for rest := w.chars; len(rest) > 0; {
		style, length := rest[0].style, 1
		for length < len(rest) && rest[length].style == style {
			length++
		}
		if isStruck != (style&draft.Struck != 0) {
			isStruck, w.text = !isStruck, append(w.text, draft.StrikeMark...)
		}
		if style&^draft.Struck == 0 {
			w.writePlain(rest[:length])
		} else {
			w.writeScript(rest[:length], rest[length:])
		}
		rest = rest[length:]
	}
	if isStruck {
		w.text = append(w.text, draft.StrikeMark...)
	}
}

// writePlain gives each word a box, and each ideograph.
func (w *writer) writePlain(chars []char) {
	from, start := 0, len(w.text)
	for i, c := range chars {
		if c.text == "|" && w.inBars {
			w.text = append(w.text, '\\')
		}
		w.text = append(w.text, c.text...)
		switch {
		case c.glyph == nil:
			from, start = i+1, len(w.text)
		case i+1 == len(chars) || chars[i+1].glyph == nil || isIdeograph(c.text) || isIdeograph(chars[i+1].text):
			w.addWord(start, chars[from:i+1])
			from, start = i+1, len(w.text)
		}
	}
}

func (w *writer) writeScript(chars, next []char) {
	var text strings.Builder
	for _, c := range chars {
		text.WriteString(c.text)
	}
	before, _ := utf8.DecodeLastRune(w.text)
	after, start := ' ', len(w.text)
	if len(next) > 0 {
		after = firstRune(next[0].text)
	}
	w.text = append(w.text, chars[0].style.Spell(before, text.String(), after)...)
	w.addWord(start, chars)
}

// addWord notes where the text from start on is printed.
func (w *writer) addWord(start int, chars []char) {
	var first, last *glyph // along the line
	for _, c := range chars {
		if c.glyph != nil && (first == nil || c.glyph.left < first.left) {
			first = c.glyph
		}
		if c.glyph != nil && (last == nil || c.glyph.right > last.right) {
			last = c.glyph
		}
	}
	if first == nil {
		return
	}
	box := drawn.Union(extentOf(first.Glyph), extentOf(last.Glyph))
	share := func(length, of float32) float32 { return min(max(length/of, 0), 1) }
	w.words = append(w.words, content.Word{Start: start, End: len(w.text), Box: content.Box{
		share(box.Left, w.page.Width), share(box.Top, w.page.Height), share(box.Right, w.page.Width), share(box.Bottom, w.page.Height),
	}})
}
