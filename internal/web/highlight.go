package web

import (
	"cmp"
	"slices"

	"winnow/internal/task/evidence"
)

// passage is a stretch of a document, with the paths of the values that stand in it.
type passage struct {
	Text  string
	Paths []string
}

// highlight cuts a document at its spans, which count code points. Spans that overlap become one passage.
func highlight(document string, spans []evidence.Span) []passage {
	text := []rune(document)
	spans = slices.DeleteFunc(spans, func(s evidence.Span) bool { return s.Start < 0 || s.Start >= s.End || s.End > len(text) })
	slices.SortStableFunc(spans, func(a, b evidence.Span) int { return cmp.Compare(a.Start, b.Start) })

	var passages []passage
	done := 0
	for len(spans) > 0 {
		start, end := spans[0].Start, spans[0].End
		var paths []string
		for ; len(spans) > 0 && spans[0].Start < end; spans = spans[1:] {
			end, paths = max(end, spans[0].End), append(paths, spans[0].Path)
		}
		passages = append(passages, passage{Text: string(text[done:start])}, passage{string(text[start:end]), paths})
		done = end
	}
	return append(passages, passage{Text: string(text[done:])})
}
