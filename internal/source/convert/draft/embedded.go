package draft

import (
	"cmp"
	"image"
	"math"

	"winnow/internal/source/convert/raster"
)

// An Embedded is a picture that stands among a file's text.
type Embedded struct {
	Data []byte
	// Missing is what to list as unread if the file only refers to the picture.
	Missing string
	// Name is its file's name or its description, if it has one.
	Name string
	// Width and Height are the size at which it is displayed, in points, or 0 if the file does not say.
	Width, Height float64
	// Crop is what is not displayed of it.
	Crop raster.Margins
	// InMargin says that it is in a header or a footer.
	InMargin bool
	// InSignature says that it is in a signature or a link, where it is seldom more than a banner and never a scan.
	InSignature bool
	// Aside says that it comes before or after all the text.
	Aside bool
	// FillsCell says that it is all that a cell of a table holds.
	FillsCell bool
}

// PointsPerPixel is the size of a pixel on a screen.
const PointsPerPixel = 0.75

// displayed fills in the size that the file does not give, as far as the pixels tell it.
func (e Embedded) displayed(pixels image.Point) (width, height float64) {
	if e.Width > 0 && e.Height > 0 || pixels.X == 0 || pixels.Y == 0 {
		return cmp.Or(e.Width, e.Height), cmp.Or(e.Height, e.Width)
	}
	shape := float64(pixels.X) / float64(pixels.Y)
	width = cmp.Or(e.Width, e.Height*shape, min(PointsPerPixel*float64(pixels.X), max(pageWidth, 2*ruleThickness*shape)))
	return width, width / shape
}

// IsScannedPage reports whether an image has the size and proportions of a sheet of A4 or Letter paper, which no camera gives.
func IsScannedPage(data []byte) bool {
	const narrowest, a4, letter, tolerance = 590, math.Sqrt2, 11 / 8.5, 0.025 // 590 pixels are A4 at 72 dpi
	pixels := raster.Size(data)
	shape := float64(pixels.Y) / float64(max(pixels.X, 1))
	return pixels.X >= narrowest && min(math.Abs(shape-a4), math.Abs(shape-letter)) < tolerance
}
