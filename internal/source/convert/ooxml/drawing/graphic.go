package drawing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/raster"
)

// Graphic writes a picture, a chart, a SmartArt diagram or an embedded object, displayed at a size.
func (w *Writer) Graphic(part *ooxml.Part, n *ooxml.Node, size Rect) {
	switch n.Name() {
	case "pic", "blipFill":
		properties := n.Find("cNvPr")
		picture := draft.Embedded{Name: cmp.Or(properties.Attr("descr"), properties.Attr("name")), Crop: cropOf(n.Find("srcRect"))}
		w.Picture(part, n.Find("blip").Attr("r:embed"), size, picture)
	case "chart":
		w.related(part, n.Attr("r:id"), "a chart", w.chart)
	case "relIds":
		w.related(part, n.Attr("r:dm"), "a diagram", w.diagram)
	case "oleObj":
		w.Object(part, n.Attr("progId"), n.Find("blip").Attr("r:embed"), size)
	default:
		w.Unread("a drawing", errors.New("its kind is not supported"))
	}
}

func (w *Writer) related(part *ooxml.Part, id, what string, write func(*ooxml.Part)) {
	if related, err := part.Part(id); related == nil {
		w.Unread(what, cmp.Or(err, ooxml.ErrMissing))
	} else {
		write(related)
	}
}

// drawingFormats are those that only Office can draw.
var drawingFormats = []string{".emf", ".wmf", ".emz", ".wmz", ".pict", ".pct", ".eps", ".svg"}

// Picture writes the picture that a relationship's id refers to.
func (w *Writer) Picture(part *ooxml.Part, id string, size Rect, picture draft.Embedded) {
	picture.Width, picture.Height, picture.InMargin, picture.Aside = size.Width, size.Height, w.InMargin, w.Aside
	var err error
	if extension := part.Extension(id); slices.Contains(drawingFormats, extension) {
		err = fmt.Errorf("the format %s is not supported", strings.ToUpper(extension[1:]))
	} else {
		picture.Data, err = part.Data(id)
	}
	if errors.Is(err, limit.ErrTooLong) {
		w.Fail(err)
	} else if err != nil {
		picture.Missing = "a picture: " + err.Error()
	}
	w.Flow.Picture(picture)
}

// cropOf passes over a trim of the edges, which is not worth encoding the picture again.
func cropOf(srcRect *ooxml.Node) raster.Margins {
	const trim = 0.05
	side := func(name string) float64 { return max(fraction(srcRect.Attr(name)), 0) }
	m := raster.Margins{Left: side("l"), Top: side("t"), Right: side("r"), Bottom: side("b")}
	if max(m.Left, m.Top, m.Right, m.Bottom) < trim {
		return raster.Margins{}
	}
	return m
}

// Object writes an object of another program: as the picture that stands for it, if a model can be shown that.
// In a margin it is a logo.
func (w *Writer) Object(part *ooxml.Part, program, pictureID string, size Rect) {
	if extension := part.Extension(pictureID); w.InMargin || extension != "" && !slices.Contains(drawingFormats, extension) {
		w.Picture(part, pictureID, size, draft.Embedded{})
		return
	}
	const longestName = 40
	w.Unread("an embedded object", fmt.Errorf("only %.*s can show it", longestName, cmp.Or(program, "its own program")))
}

// diagram writes the text of a SmartArt diagram as the outline that it was made from.
func (w *Writer) diagram(part *ooxml.Part) {
	type link struct {
		to    string
		order int
	}
	below, isBelow := map[string][]link{}, map[string]bool{}
	for c := range part.Root().All("cxn") {
		if kind := c.Attr("type"); kind == "" || kind == "parOf" {
			from, to, order := c.Attr("srcId"), c.Attr("destId"), c.Int("srcOrd", 0)
			for _, id := range []string{c.Attr("parTransId"), to, c.Attr("sibTransId")} { // with the labels on its arrows
				below[from], isBelow[id] = append(below[from], link{id, order}), true
			}
		}
	}
	unwritten := map[string]*ooxml.Node{}
	for point := range part.Root().All("pt") {
		unwritten[point.Attr("modelId")] = point
	}
	var write func(id string, level int)
	write = func(id string, level int) {
		const deepest = 100
		point := unwritten[id]
		if point == nil || level > deepest {
			return
		}
		delete(unwritten, id)
		if text := plainText(point.Child("t")); text != "" {
			w.Separate(draft.LineGap)
			w.Item(level, "-")
			w.Text(text, 0)
		}
		if point.Attr("type") != "doc" {
			level++
		}
		slices.SortStableFunc(below[id], func(a, b link) int { return cmp.Compare(a.order, b.order) })
		for _, l := range below[id] {
			write(l.to, level)
		}
	}
	for point := range part.Root().All("pt") {
		if id := point.Attr("modelId"); !isBelow[id] {
			write(id, 0)
		}
	}
}
