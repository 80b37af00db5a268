package evidence

import (
	"math"
	"slices"
	"strings"

	"winnow/internal/content"
)

// AddBoxes gives each span its page and its box, in a document whose words have places on pages.
func AddBoxes(spans []Span, document string, words content.Words) {
	if len(words) == 0 || len(spans) == 0 {
		return
	}
	offsets := byteOffsets(document, spans)
	for i, span := range spans {
		start, end := offsets[span.Start], offsets[span.End]
		if pageEnd := strings.IndexByte(document[start:end], '\f'); pageEnd >= 0 {
			end = start + pageEnd // a box lies on one page
		}
		spans[i].Page, spans[i].Box = max(span.Page, 1), boxAround(words.Within(start, end))
	}
}

// byteOffsets maps the starts and ends of spans from characters to bytes.
func byteOffsets(document string, spans []Span) map[int]int {
	offsets := make(map[int]int, 2*len(spans))
	var edges []int
	for _, span := range spans {
		edges = append(edges, span.Start, span.End)
	}
	slices.Sort(edges)
	character := 0
	for at := range document {
		for ; len(edges) > 0 && edges[0] == character; edges = edges[1:] {
			offsets[character] = at
		}
		character++
	}
	for _, edge := range edges {
		offsets[edge] = len(document)
	}
	return offsets
}

func boxAround(words content.Words) *content.Box {
	if len(words) == 0 {
		return nil
	}
	box := words[0].Box
	for _, word := range words[1:] {
		box = box.Union(word.Box)
	}
	const steps = 1e4 // finer than a pixel of any page that is shown
	for i, edge := range box {
		box[i] = float32(math.Round(float64(edge)*steps) / steps)
	}
	return &box
}
