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
	var edges []int
	for _, span := range spans {
		edges = append(edges, span.Start, span.End)
	}
	offsets := byteOffsets(document, edges)
	for i, span := range spans {
		start, end := offsets[span.Start], offsets[span.End]
		if pageEnd := strings.IndexByte(document[start:end], '\f'); pageEnd >= 0 {
			end = start + pageEnd // a box lies on one page
		}
		spans[i].Page, spans[i].Box = max(span.Page, 1), boxAround(words.Within(start, end))
	}
}

// PageBox is a box on a page, which counts from 1.
type PageBox struct {
	Page int         `json:"page"`
	Box  content.Box `json:"box"`
}

// addLineBoxes boxes each line of each place, since one box around two lines would take in other words too.
func addLineBoxes(locations []Location, document content.Content) {
	if len(document.Words) == 0 {
		return
	}
	var edges, breaks []int
	for _, l := range locations {
		for _, p := range l.Places {
			edges = append(edges, p.Start, p.End)
		}
	}
	offsets := byteOffsets(document.Text, edges)
	for i := range len(document.Text) {
		if document.Text[i] == '\f' {
			breaks = append(breaks, i)
		}
	}
	for _, l := range locations {
		for i, p := range l.Places {
			l.Places[i].Boxes = lineBoxes(document.Words.Within(offsets[p.Start], offsets[p.End]), breaks)
		}
	}
}

// lineBoxes joins each word to the box before it if that adds little blank paper, which holds for a line in any direction.
func lineBoxes(words content.Words, pageBreaks []int) (boxes []PageBox) {
	const slack = 1.35
	area := func(b content.Box) float32 { return (b[2] - b[0]) * (b[3] - b[1]) }
	for _, word := range words {
		before, _ := slices.BinarySearch(pageBreaks, word.Start)
		if n := len(boxes) - 1; n >= 0 && boxes[n].Page == before+1 {
			if joined := boxes[n].Box.Union(word.Box); area(joined) <= slack*(area(boxes[n].Box)+area(word.Box)) {
				boxes[n].Box = joined
				continue
			}
		}
		boxes = append(boxes, PageBox{before + 1, word.Box})
	}
	return boxes
}

// byteOffsets maps some offsets in a document from characters to bytes.
func byteOffsets(document string, edges []int) map[int]int {
	offsets := make(map[int]int, len(edges))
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
