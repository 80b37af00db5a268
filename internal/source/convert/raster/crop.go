package raster

import (
	"bytes"
	"image"
	"image/draw"

	"winnow/internal/llm"
)

// Margins are what is cut off each side of a picture, as fractions of its width or height.
type Margins struct{ Left, Top, Right, Bottom float64 }

// Cropped returns the page without its margins.
func (p Page) Cropped(m Margins) Page {
	if m == (Margins{}) {
		return p
	}
	return func() (llm.Image, error) {
		whole, err := p()
		if err != nil {
			return llm.Image{}, err
		}
		picture, _, err := image.Decode(bytes.NewReader(whole.Data))
		if err != nil {
			return llm.Image{}, damagedImage(err)
		}
		width, height := float64(picture.Bounds().Dx()), float64(picture.Bounds().Dy())
		kept := image.Rect(int(m.Left*width), int(m.Top*height), int((1-m.Right)*width), int((1-m.Bottom)*height)).Intersect(picture.Bounds())
		if kept.Empty() {
			return whole, nil
		}
		part := image.NewRGBA(image.Rectangle{Max: kept.Size()})
		draw.Draw(part, part.Rect, picture, kept.Min, draw.Src)
		return JPEG(OnWhite(part))
	}
}
