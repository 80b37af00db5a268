package layout

import (
	"image"
	"image/color"
	"image/draw"

	"winnow/internal/source/convert/raster"
)

// Pixels returns the page as it is displayed, or nil. Drawing is slow, so it is called
// only where the list of what is drawn leaves doubt, and it should keep its result.
type Pixels func() *image.RGBA

// PixelSide is the longer side of an image that shows enough: small print is six pixels high.
const PixelSide = 1000

// A canvas is a page that can be drawn.
type canvas struct {
	bounds rect
	pixels Pixels
}

// crop returns a part of the page, or nil.
func (c canvas) crop(r rect) *image.RGBA {
	whole := c.pixels()
	if whole == nil {
		return nil
	}
	return whole.SubImage(c.inPixels(r)).(*image.RGBA)
}

func (c canvas) inPixels(r rect) image.Rectangle {
	scale := float32(c.pixels().Rect.Dx()) / width(c.bounds)
	return image.Rect(int(r.Left*scale), int(r.Top*scale), int(r.Right*scale)+1, int(r.Bottom*scale)+1)
}

// isDark reports whether a part of the page is much darker than a line of print.
func (c canvas) isDark(r rect) bool {
	const dark, samples = 0.3, 8 // samples are taken along each side
	part := c.crop(r)
	if part == nil || part.Rect.Empty() {
		return false
	}
	var sum float32
	for i := range samples * samples {
		at := part.Rect.Min.Add(image.Pt(i%samples*part.Rect.Dx()/samples, i/samples*part.Rect.Dy()/samples))
		sum += darkness(color.NRGBA(part.RGBAAt(at.X, at.Y)))
	}
	return sum > dark*samples*samples
}

func (c canvas) lookOf(r rect) raster.Look {
	if part := c.crop(r); part != nil {
		return raster.LookAt(part)
	}
	return raster.Print
}

// lettersBeside estimates how many letters are seen within a part of the page, apart from those in some places.
func (c canvas) lettersBeside(within rect, places []rect) int {
	const strokesPerLetter = 10 // in all the rows of pixels that it has
	all := 0
	for _, strokes := range c.strokesOf(within, places) {
		all += strokes
	}
	return all / strokesPerLetter
}

// linesOfPrint counts the lines of small print in a part of the page. A barcode, a signature or a logo has none, or taller ones too.
func (c canvas) linesOfPrint(within rect) (lines int) {
	const lowest, tallest = 3, 18 // pixels
	height := 0
	for _, strokes := range append(c.strokesOf(within, nil), 0) {
		switch {
		case strokes > 0:
			height++
			continue
		case height > tallest:
			return 0
		case height >= lowest:
			lines++
		}
		height = 0
	}
	return lines
}

// strokesOf counts the dark strokes that each row of pixels crosses outside some places, if they are enough for a word.
func (c canvas) strokesOf(within rect, places []rect) (rows []int) {
	const contrast, fewest = 0.16, 6 // a frame or a watermark has fewer
	part := c.crop(within)
	if part == nil || !(width(within) > 0 && height(within) > 0) {
		return nil
	}
	known := image.NewAlpha(part.Rect)
	for _, r := range places {
		draw.Draw(known, c.inPixels(r), image.Opaque, image.Point{}, draw.Src)
	}
	for y := part.Rect.Min.Y; y < part.Rect.Max.Y; y++ {
		strokes, wasEdge := 0, false
		for x := part.Rect.Min.X + 1; x < part.Rect.Max.X; x++ {
			step := darkness(color.NRGBA(part.RGBAAt(x, y))) - darkness(color.NRGBA(part.RGBAAt(x-1, y)))
			isEdge := step > contrast && known.AlphaAt(x, y).A == 0
			if isEdge && !wasEdge {
				strokes++
			}
			wasEdge = isEdge
		}
		if strokes < fewest {
			strokes = 0
		}
		rows = append(rows, strokes)
	}
	return rows
}
