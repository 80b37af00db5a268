package layout

import (
	"image"
	"image/draw"
	"slices"
	"sync"

	"winnow/internal/source/convert/raster"
)

// Pixels draws a part of the page, or returns nil. The whole page's longer side is [PixelSide].
// Drawing is slow, so it is called only where the list of what is drawn leaves doubt.
type Pixels func(part image.Rectangle, onlyImages bool) *image.RGBA

// PixelSide is the longer side of an image that shows enough: small print is six pixels high.
const PixelSide = 1000

// contrast is the least difference, of 255, between a stroke and the pixel before it.
const contrast = 40

// A canvas is a part of a page that is drawn when it is first looked at.
type canvas struct {
	bounds rect
	pixels func() *image.RGBA
}

func canvasOf(bounds rect, pixels Pixels, part rect, onlyImages bool) *canvas {
	c := &canvas{bounds: bounds}
	c.pixels = sync.OnceValue(func() *image.RGBA { return pixels(c.inPixels(part), onlyImages) })
	return c
}

// crop returns a part of the page, or nil.
func (c *canvas) crop(r rect) *image.RGBA {
	if !(width(r) > 0 && height(r) > 0) || c.pixels() == nil || !c.inPixels(r).Overlaps(c.pixels().Rect) {
		return nil
	}
	return c.pixels().SubImage(c.inPixels(r)).(*image.RGBA)
}

func (c *canvas) inPixels(r rect) image.Rectangle {
	scale := PixelSide / max(width(c.bounds), height(c.bounds))
	return image.Rect(int(r.Left*scale), int(r.Top*scale), int(r.Right*scale)+1, int(r.Bottom*scale)+1)
}

// rowOf returns four bytes for each pixel of one row of a part.
func rowOf(picture *image.RGBA, part image.Rectangle, y int) []byte {
	return picture.Pix[picture.PixOffset(part.Min.X, y):][:4*part.Dx()]
}

func lumaOf(pixel []byte) int { return (3*int(pixel[0]) + 6*int(pixel[1]) + int(pixel[2])) / 10 }

// isDark reports whether a part of the page is much darker than a line of print.
func (c *canvas) isDark(r rect) bool {
	const lightest, samples = 178, 8 // of 255; samples are taken along each side
	part := c.crop(r)
	if part == nil {
		return false
	}
	sum := 0
	for i := range samples * samples {
		at := part.Rect.Min.Add(image.Pt(i%samples*part.Rect.Dx()/samples, i/samples*part.Rect.Dy()/samples))
		sum += lumaOf(part.Pix[part.PixOffset(at.X, at.Y):])
	}
	return sum < lightest*samples*samples
}

func (c *canvas) lookOf(r rect) raster.Look {
	if part := c.crop(r); part != nil {
		return raster.LookAt(part)
	}
	return raster.Print
}

// lettersBeside estimates how many letters are seen within a part of the page, apart from those in some places.
func (c *canvas) lettersBeside(within rect, places []rect) int {
	const strokesPerLetter = 10 // in all the rows of pixels that it has
	all := 0
	for _, strokes := range c.strokesOf(within, places) {
		all += strokes
	}
	return all / strokesPerLetter
}

// linesOfPrint counts the lines of print in a part of the page. They are small, or several and alike.
// A barcode, a signature or a logo has none, or a tall one too.
func (c *canvas) linesOfPrint(within rect) int {
	const lowest, small, tallest = 3, 18, 30 // pixels
	var heights []int
	height := 0
	for _, strokes := range append(c.strokesOf(within, nil), 0) {
		if strokes == 0 && height >= lowest {
			heights = append(heights, height)
		}
		height = (height + 1) * oneIf(strokes > 0)
	}
	if len(heights) == 0 {
		return 0
	}
	most := slices.Max(heights)
	areAlike := len(heights) > 1 && most <= tallest && 4*slices.Min(heights) >= 3*most
	return len(heights) * oneIf(most <= small || areAlike)
}

// strokesOf counts the dark strokes that each row of pixels crosses outside some places, if they are enough for a word.
func (c *canvas) strokesOf(within rect, places []rect) (rows []int) {
	const fewest = 6 // a frame or a watermark has fewer
	part := c.crop(within)
	if part == nil {
		return nil
	}
	edges := edgesOf(part)
	for _, r := range places {
		draw.Draw(edges, c.inPixels(r), image.Transparent, image.Point{}, draw.Src)
	}
	for row := range slices.Chunk(edges.Pix, edges.Stride) {
		strokes := 0
		for _, edge := range row {
			strokes += int(edge)
		}
		rows = append(rows, strokes*oneIf(strokes >= fewest))
	}
	return rows
}

// edgesOf has a 1 where a dark stroke starts, unless it runs down the whole picture, as a table's rules do.
func edgesOf(picture *image.RGBA) *image.Alpha {
	const shortestRule, mostRules = 20, 12 // letters have fewer pixels, and a barcode has more bars
	edges, size := image.NewAlpha(picture.Rect), picture.Rect.Size()
	inColumn := make([]int, size.X)
	for y := range size.Y {
		row, last, wasEdge := rowOf(picture, picture.Rect, picture.Rect.Min.Y+y), 0, false
		for x := range size.X {
			level := lumaOf(row[4*x:])
			isEdge := last-level > contrast
			if isEdge && !wasEdge {
				edges.Pix[y*size.X+x] = 1
				inColumn[x]++
			}
			last, wasEdge = level, isEdge
		}
	}
	var rules []int
	for x, count := range inColumn {
		if count > shortestRule && 4*count > 3*size.Y {
			rules = append(rules, x)
		}
	}
	for _, x := range rules[:min(len(rules), mostRules)] {
		for y := range size.Y {
			edges.Pix[y*size.X+x] = 0
		}
	}
	return edges
}
