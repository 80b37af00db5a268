// Package raster turns image files into images that providers take.
package raster

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // registers a format
	"image/jpeg"
	_ "image/png" // registers a format
	"io"
	"math"

	"github.com/bep/imagemeta"
	_ "golang.org/x/image/bmp" // registers a format
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	"golang.org/x/image/tiff"
	_ "golang.org/x/image/webp" // registers a format

	"winnow/internal/llm"
	"winnow/internal/source/convert/limit"
)

const (
	maxPixels = 64_000_000 // of an image that is decoded; the largest phone cameras give 50 million

	// What the strictest providers take: 5 MB once it is in base64, and this many pixels a side.
	maxSentBytes = 3_750_000
	maxSentSide  = 8000

	// drawnPixels is the area of an image that has to be drawn again: an A4 page at 200 dpi.
	drawnPixels = 4_000_000
	jpegQuality = 85
)

var errImageFormat = errors.New("the content is not a PNG, JPEG, GIF, WebP, TIFF or BMP image: save it as PNG or JPEG")

// A Page decodes one image of a file, and returns it in a form that every provider takes.
type Page func() (llm.Image, error)

// Pages checks the start of an image file, and returns at most so many of its pages. Only a TIFF
// has several. It goes by the content, since pictures are often saved under the wrong extension.
func Pages(data []byte, most int) ([]Page, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, errImageFormat
	case format == "tiff":
		return pagesOfTIFF(data, most)
	}
	if err := checkPixels(config, err); err != nil {
		return nil, err
	}
	return []Page{func() (llm.Image, error) { return prepare(data) }}, nil
}

func prepare(data []byte) (llm.Image, error) {
	// A provider would refuse a damaged one too, but at a price and in vaguer words.
	picture, format, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return llm.Image{}, damagedImage(err)
	}
	turn := upright
	if format == "jpeg" {
		turn = orientationOf(data, imagemeta.JPEG)
	}
	taken := format == "png" || format == "jpeg" || format == "webp" // a GIF only if it is not animated
	if size := picture.Bounds().Size(); taken && turn == upright && len(data) <= maxSentBytes && max(size.X, size.Y) <= maxSentSide {
		return llm.Image{MediaType: "image/" + format, Data: data}, nil
	}
	return JPEG(redraw(picture, turn))
}

func pagesOfTIFF(data []byte, most int) (pages []Page, _ error) {
	for _, page := range tiffPages(data, most) {
		pages = append(pages, func() (llm.Image, error) {
			file := bytes.Clone(data)
			page.putFirst(file) // the decoder knows only of the first
			if err := checkPixels(tiff.DecodeConfig(bytes.NewReader(file))); err != nil {
				return llm.Image{}, err
			}
			picture, err := tiff.Decode(bytes.NewReader(file))
			if err != nil {
				return llm.Image{}, damagedImage(err)
			}
			return JPEG(redraw(picture, orientationOf(file, imagemeta.TIFF)))
		})
	}
	if pages == nil {
		return nil, damagedImage(io.ErrUnexpectedEOF)
	}
	return pages, nil
}

func checkPixels(config image.Config, err error) error {
	switch pixels := int64(config.Width) * int64(config.Height); {
	case err != nil:
		return damagedImage(err)
	case pixels <= 0:
		return errors.New("the image has no pixels")
	case pixels > maxPixels:
		return limit.Errorf("the image has %d by %d pixels, more than the limit of %d million", config.Width, config.Height, maxPixels/1_000_000)
	}
	return nil
}

func damagedImage(err error) error {
	return fmt.Errorf("the image is damaged, or of a variety that is not supported: %w", err)
}

// redraw turns a picture upright on white, and shrinks it to what a model can use.
func redraw(picture image.Image, turn orientation) *image.RGBA {
	bounds := picture.Bounds()
	width, height := float64(bounds.Dx()), float64(bounds.Dy())
	if turn.swapsSides() {
		width, height = height, width
	}
	scale := min(1, math.Sqrt(drawnPixels/(width*height)), maxSentSide/max(width, height))
	canvas := image.NewRGBA(image.Rect(0, 0, max(1, int(width*scale)), max(1, int(height*scale))))
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)

	var sampler draw.Transformer = draw.NearestNeighbor
	if scale < 1 {
		sampler = draw.BiLinear
	}
	m := turn.matrix()
	transform := f64.Aff3{
		scale * m[0], scale * m[1], scale * m[2] * width,
		scale * m[3], scale * m[4], scale * m[5] * height,
	}
	sampler.Transform(canvas, transform, picture, bounds, draw.Over, nil)
	return canvas
}

// JPEG encodes an opaque picture for a model.
func JPEG(picture image.Image) (llm.Image, error) {
	var encoded bytes.Buffer
	err := jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: jpegQuality})
	return llm.Image{MediaType: "image/jpeg", Data: encoded.Bytes()}, err
}

// OnWhite returns a picture without its transparency.
func OnWhite(picture image.Image) *image.RGBA { return redraw(picture, upright) }
