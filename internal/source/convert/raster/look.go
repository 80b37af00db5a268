package raster

import (
	"bytes"
	"image"
)

// Size returns an image's width and height in pixels without decoding it, or zeros if its format is not known.
func Size(data []byte) image.Point {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return image.Point{}
	}
	return image.Pt(config.Width, config.Height)
}

// A Look is what the pixels of a picture suggest that it is.
type Look int

// The looks.
const (
	// Print has a line of letters on a white, pale, grey or black ground, as a screenshot has.
	Print Look = iota
	// ColouredPrint has several lines of letters on or beside strong colours, as a banner or a screenshot of an app has.
	ColouredPrint
	// Artwork has less detail than that, and only on or beside strong colours, as a logo has.
	Artwork
	// Blank has no detail: it is a fill, a gradient or one plain shape.
	Blank
)

// LookOf decodes a picture. One that is large or cannot be decoded counts as [Print], so that it is not left out.
func LookOf(data []byte) Look {
	if picture := decodeSmall(data); picture != nil {
		return LookAt(picture)
	}
	return Print
}

func decodeSmall(data []byte) *image.RGBA {
	const mostPixels = 2_000_000
	if size := Size(data); size.X*size.Y > mostPixels {
		return nil
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	return OnWhite(decoded)
}

// LookAt judges a picture that is decoded.
func LookAt(picture *image.RGBA) Look {
	const (
		detailEdges = 4 // in one row of pixels; a plain shape has two
		printEdges  = 8 // three letters have about as many
		printRows   = 4 // the height of the smallest letters
	)
	look, width := Blank, picture.Rect.Dx()
	plainRows, lineHeight, lines := 0, 0, 0
	for y := range picture.Rect.Dy() {
		edges, coloured := measureRow(picture.Pix[y*picture.Stride:][:4*width])
		if edges >= detailEdges {
			look = Artwork
		}
		if edges < printEdges {
			lineHeight = 0
			continue
		}
		if lineHeight++; lineHeight == printRows {
			lines++
		}
		if coloured < width/10 {
			plainRows++
		}
	}
	switch {
	case plainRows >= printRows:
		return Print
	case lines > 1:
		return ColouredPrint
	}
	return look
}

// measureRow counts the sharp changes between light and dark in a row of RGBA pixels, and the pixels in areas of strong colour.
func measureRow(row []byte) (edges, coloured int) {
	const (
		contrast   = 40  // between pixels that are two apart, of 255
		saturation = 60  // between the strongest and the weakest of red, green and blue
		pale       = 200 // a highlighted cell is at least this light
		stroke     = 3   // coloured letters, and the fringes of smoothed ones, are no wider
	)
	slope, run := 0, 0
	for at := 8; at < len(row); at += 4 {
		next := min(max((luma(row[at:])-luma(row[at-8:]))/contrast, -1), 1)
		if next != 0 && next != slope {
			edges++
		}
		slope = next
		r, g, b := row[at], row[at+1], row[at+2]
		if run++; max(r, g, b)-min(r, g, b) < saturation || luma(row[at:]) >= pale {
			run = 0
		}
		if run > stroke {
			coloured++
		}
	}
	return edges, coloured
}

func luma(pixel []byte) int { return (3*int(pixel[0]) + 6*int(pixel[1]) + int(pixel[2])) / 10 }
