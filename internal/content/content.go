// Package content is what a model is shown of a file, and what it is not shown. It is pure.
package content

import (
	"cmp"
	"slices"

	"winnow/internal/llm"
)

// Content is a file as a model sees it.
type Content struct {
	// Text is valid UTF-8. In a file with pages, a form feed stands between each two pages and nowhere else.
	Text string
	// Pictures are in the order of their places in Text.
	Pictures []Picture
	// Unread names each thing in the file that no model can be shown, and the cause.
	Unread []string
	// Words says where Text is printed, in a file with pages.
	Words Words
}

// A Picture is a page or a picture that only a model that sees images can be shown.
type Picture struct {
	// Image is empty if the picture was not drawn: no model would have been sent it, or a limit was reached.
	llm.Image
	// Name is what a model and a person are told that it is, such as "page 2" or "picture B".
	Name string `json:"name,omitempty"`
	// At is its place in the text, in bytes. For a page, that is where the page starts.
	At int `json:"at,omitempty"`
	// Optional says that the document is worth reading without it. That does not hold for a scan.
	Optional bool `json:"optional,omitempty"`
	// Unread says what a model misses without it, such as "page 2 has a picture". It is empty if the text has all of it.
	Unread string `json:"unread,omitempty"`
}

// IsDrawn reports whether the picture can be sent.
func (p Picture) IsDrawn() bool { return len(p.Data) > 0 }

// Pages is a task's choice of which pages and pictures go to a model as images.
type Pages string

// The choices. The zero value is the default, which the config calls auto.
const (
	// AutoPages sends those of which the text is not the whole story.
	AutoPages Pages = ""
	// TextPages sends none.
	TextPages Pages = "text"
	// ImagePages sends every page of a PDF too.
	ImagePages Pages = "images"
)

// A Box is a rectangle on a page as it is displayed: its left, top, right and bottom edges,
// as fractions of the page's width and height, from the top left corner.
type Box [4]float32

// Union returns the smallest box around both.
func (b Box) Union(other Box) Box {
	return Box{min(b[0], other[0]), min(b[1], other[1]), max(b[2], other[2]), max(b[3], other[3])}
}

// A Word is a range of a text's bytes, and where it is printed on its page.
type Word struct {
	Start, End int
	Box        Box
}

// Words are in the order of their text, and do not overlap.
type Words []Word

// Within returns the words that overlap a range of bytes.
func (w Words) Within(start, end int) Words {
	first, _ := slices.BinarySearchFunc(w, start+1, func(word Word, at int) int { return cmp.Compare(word.End, at) })
	last, _ := slices.BinarySearchFunc(w, end, func(word Word, at int) int { return cmp.Compare(word.Start, at) })
	return w[first:max(first, last)]
}

// Images returns the pictures that are drawn.
func Images(pictures []Picture) (images []llm.Image) {
	for _, p := range pictures {
		if p.IsDrawn() {
			images = append(images, p.Image)
		}
	}
	return images
}

// Scans returns images as pictures that a document cannot do without.
func Scans(images []llm.Image) (pictures []Picture) {
	for _, image := range images {
		pictures = append(pictures, Picture{Image: image})
	}
	return pictures
}
