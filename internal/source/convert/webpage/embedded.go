package webpage

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"winnow/internal/source/convert/draft"
)

// embedded writes a picture, a frame or the like.
func (w *writer) embedded(b *box) {
	if b.is(atom.Svg) {
		defer w.children(b)
	} else {
		w.unwritten -= b.length
	}
	if b.Invisible || b.attribute("width") == "0" || b.attribute("height") == "0" {
		return
	}
	e := draft.Embedded{
		Width:  draft.PointsPerPixel * cmp.Or(b.Width, dimension(b.attribute("width"))),
		Height: draft.PointsPerPixel * cmp.Or(b.Height, dimension(b.attribute("height"))),
	}
	switch {
	case b.is(atom.Img):
		w.image(b, e)
	case b.is(atom.Svg):
		const smallestChart = 120 // points
		if e.Missing = "the shapes of an SVG drawing"; min(e.Width, e.Height) >= smallestChart {
			w.Picture(e)
		}
	case b.is(atom.Canvas):
		e.Missing = "a drawing that a script makes"
		w.Picture(e)
	default:
		e.Missing = "a frame or an embedded object, which is not opened"
		w.Picture(e)
	}
}

func dimension(attribute string) float64 {
	pixels, _ := strconv.ParseUint(strings.TrimSuffix(strings.TrimSpace(attribute), "px"), 10, 16)
	return float64(pixels)
}

func (w *writer) image(b *box, e draft.Embedded) {
	address, description := strings.TrimSpace(b.attribute("src")), strings.TrimSpace(b.attribute("alt"))
	if later := b.attribute("data-src"); later != "" { // a script puts it in the place of a blank
		address = later
	}
	var file string
	if strings.HasPrefix(address, "data:") {
		e.Data = dataAt(address)
	} else if e.Data, file = w.files(address); e.Data == nil {
		location, _, _ := strings.Cut(address, "?")
		file, e.Missing = path.Base(location), "pictures that are linked, and not in the file"
	}
	e.Name = strings.Join([]string{file, description}, " ")
	e.Aside, e.InSignature = w.unwritten <= 0 && e.Data != nil, isInLinkOrSignature(b.node)
	e.FillsCell = w.inBareCell && description == ""
	if address != "" {
		w.Picture(e)
	}
	if description != "" {
		w.Label("[image: " + description + "]")
	}
}

// answerClass finds a tick or a cross among the classes of icon fonts, such as fa-check.
var answerClass = regexp.MustCompile(`(?i)(?:^|[ _-])(check|checkmark|tick|yes|cross|times|xmark|x-lg|x-circle|minus|dash)(?:$|[ _-])`)

// icon names what a font, a sheet or an SVG drawing shows in a cell that has no text. It reports whether it found anything.
func (w *writer) icon(b *box) bool {
	if b.node == nil || b.Invisible || b.is(atom.A, atom.Button, atom.Img, atom.Input, atom.Select) {
		return false
	}
	if b.is(atom.I, atom.Span, atom.Svg) && !slices.ContainsFunc(b.children, func(c *box) bool { return c.is(atom.Input, atom.Img) }) {
		name := cmp.Or(b.attribute("aria-label"), b.attribute("title"))
		if match := answerClass.FindStringSubmatch(b.attribute("class")); name == "" && match != nil {
			name = match[1]
		}
		if name != "" {
			w.Label("[image: " + name + "]")
			return true
		}
	}
	return slices.ContainsFunc(b.children, w.icon)
}

// dataAt returns the content of a data: address, as far as it is valid.
func dataAt(address string) []byte {
	kind, text, _ := strings.Cut(address, ",")
	if unescaped, err := url.PathUnescape(text); err == nil {
		text = unescaped
	}
	if !strings.HasSuffix(kind, ";base64") {
		return []byte(text)
	}
	data, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(text), ""), "="))
	return data
}

func isInLinkOrSignature(image *html.Node) bool {
	for n := range image.Ancestors() {
		if n.DataAtom == atom.A || n.DataAtom == atom.Footer || n.DataAtom == atom.Nav ||
			strings.Contains(strings.ToLower(attribute(n, "class")+attribute(n, "id")), "signature") {
			return true
		}
	}
	return false
}
