package raster

import (
	"bytes"

	"github.com/bep/imagemeta"
	"golang.org/x/image/math/f64"
)

// An orientation says how a camera was held, as one of Exif's eight numbers.
type orientation uint16

const upright orientation = 1

func orientationOf(file []byte, format imagemeta.ImageFormat) orientation {
	found := upright
	// Damaged metadata is no reason to reject a picture.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(file), ImageFormat: format, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Namespace == "IFD0" && tag.Tag == "Orientation" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			if value, _ := tag.Value.(uint16); 1 <= value && value <= 8 {
				found = orientation(value)
			}
			return imagemeta.ErrStopWalking
		},
	})
	return found
}

func (o orientation) swapsSides() bool { return o >= 5 }

// matrix turns a picture upright. Its shifts are in widths and heights of the result.
func (o orientation) matrix() f64.Aff3 {
	return [...]f64.Aff3{
		1: {1, 0, 0, 0, 1, 0},
		2: {-1, 0, 1, 0, 1, 0},
		3: {-1, 0, 1, 0, -1, 1},
		4: {1, 0, 0, 0, -1, 1},
		5: {0, 1, 0, 1, 0, 0},
		6: {0, -1, 1, 1, 0, 0},
		7: {0, -1, 1, -1, 0, 1},
		8: {0, 1, 0, -1, 0, 1},
	}[o]
}
