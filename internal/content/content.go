// Package content is what a model is shown of a file, and what it is not shown. It is pure.
package content

import (
	"strconv"
	"strings"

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

// The limits on the images of one request, scanned pages included.
const (
	MaxImages     = 50
	MaxImageBytes = 20 << 20 // of all of them together
)

// A Picture is a page or a picture that only a model that sees images can be shown.
type Picture struct {
	// Image is empty if the picture was not drawn: no model would have been sent it, or a limit was reached.
	llm.Image
	// Name is what a model and a person are told that it is, such as "page 2" or "picture B".
	Name string `json:"name,omitempty"`
	// At is its place in the text, in bytes. For a page, that is where the page starts.
	At int `json:"at,omitempty"`
	// Length is how many bytes of the text from At it shows as well. For a page, that is the page's text.
	Length int `json:"length,omitempty"`
	// Optional says that the document is worth reading without it. That does not hold for a scan.
	Optional bool `json:"optional,omitempty"`
	// Unread says what a model misses without it, such as "page 2 has a picture". It is empty if the text has all of it.
	Unread string `json:"unread,omitempty"`
}

// ImageName is the name of the picture of a file that is one image.
const ImageName = "the image"

// Page is the number of the file's own page that the picture shows, or 0 if it is no such page.
func (p Picture) Page() int {
	if p.Name == ImageName {
		return 1
	}
	n, _ := strconv.Atoi(strings.TrimPrefix(p.Name, "page "))
	return n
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

// SeparatePages puts a blank line for each form feed. Few programs show one, so "Page 2" and "450.00" would read as "Page 2450.00".
func SeparatePages(text string) string { return strings.ReplaceAll(text, "\f", "\n\n") }

// Images returns the pictures that are drawn, under their names.
func Images(pictures []Picture) (images []llm.Image) {
	for _, p := range pictures {
		if p.IsDrawn() {
			images = append(images, llm.Image{MediaType: p.MediaType, Data: p.Data, Caption: p.Name})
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

// NotShown lists all that a person sees in the file and a model is not sent.
func (c Content) NotShown() (unread []string) {
	for _, p := range c.Pictures {
		if !p.IsDrawn() && p.Unread != "" {
			unread = append(unread, p.Unread)
		}
	}
	return append(unread, c.Unread...)
}
