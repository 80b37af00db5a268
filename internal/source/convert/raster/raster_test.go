package raster_test

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/jpeg"
	"strings"
	"testing"

	"golang.org/x/image/bmp"

	"winnow/internal/content"
	"winnow/internal/source/convert/converttest"
	"winnow/internal/source/convert/sample"
)

func decoded(t *testing.T, sent content.Picture) image.Image {
	t.Helper()
	picture, format, err := image.Decode(bytes.NewReader(sent.Data))
	if err != nil || sent.MediaType != "image/"+format {
		t.Fatalf("%s holds %s: %v", sent.MediaType, format, err)
	}
	return picture
}

func isLight(picture image.Image, x, y int) bool {
	return color.GrayModel.Convert(picture.At(x, y)).(color.Gray).Y > 128
}

func TestAnImageThatProvidersTakeIsSentAsItIs(t *testing.T) {
	file := sample.PNG(30, 20)
	sent := converttest.Read(t, "image/jpeg", file).Pictures[0]
	if decoded(t, sent); string(sent.Data) != file {
		t.Error("the bytes have changed")
	}
}

func TestOtherImagesAreDrawnAgain(t *testing.T) {
	var bitmap strings.Builder
	if err := bmp.Encode(&bitmap, image.NewGray(image.Rect(0, 0, 30, 20))); err != nil {
		t.Fatal(err)
	}
	for file, size := range map[string]image.Point{bitmap.String(): {30, 20}, sample.PNG(16_000, 20): {8000, 10}} {
		sent := converttest.Read(t, "image/bmp", file).Pictures[0]
		if got := decoded(t, sent).Bounds().Size(); got != size || sent.MediaType != "image/jpeg" {
			t.Errorf("got %s of %v, want a JPEG of %v", sent.MediaType, got, size)
		}
	}
}

func TestAPhotoIsTurnedUpright(t *testing.T) {
	stored := image.NewGray(image.Rect(0, 0, 32, 16))
	for i := range 64 {
		stored.SetGray(i%8, i/8, color.Gray{Y: 255}) // the top left corner
	}
	var photo strings.Builder
	if err := jpeg.Encode(&photo, stored, nil); err != nil {
		t.Fatal(err)
	}
	for turn, corner := range map[byte]image.Point{2: {28, 3}, 3: {28, 12}, 4: {3, 12}, 5: {3, 3}, 6: {12, 3}, 7: {12, 28}, 8: {3, 28}} {
		exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(turn) + "\x00\x00\x00\x00\x00\x00"
		if sent := converttest.Read(t, "image/jpeg", photo.String()[:2]+exif+photo.String()[2:]); !isLight(decoded(t, sent.Pictures[0]), corner.X, corner.Y) {
			t.Errorf("orientation %d does not bring the corner to %v", turn, corner)
		}
	}
}

// fax is a TIFF file with one square page of each side.
func fax(sides ...uint32) string {
	le := binary.LittleEndian
	file := []byte("II*\x00")
	for _, side := range sides {
		file = le.AppendUint16(le.AppendUint32(file, uint32(len(file)+4)), 6)
		for _, tag := range [][2]uint32{{256, side}, {257, side}, {258, 8}, {262, 1}, {273, 0}, {279, side * side}} {
			file = le.AppendUint32(le.AppendUint32(le.AppendUint32(file, tag[0]|4<<16), 1), tag[1])
		}
	}
	return string(le.AppendUint32(file, 0))
}

func TestEveryPageOfATIFF(t *testing.T) {
	got := converttest.Read(t, "image/tiff", fax(4, 6))
	if converttest.Want(t, got, "", 2); decoded(t, got.Pictures[1]).Bounds().Dx() != 6 {
		t.Error("the second image is not the second page")
	}
}

func TestBadImages(t *testing.T) {
	whole := sample.PNG(300, 200)
	converttest.WantError(t, "image/png", whole[:len(whole)-30], "damaged", false)
	converttest.WantError(t, "image/heic", "....ftypheic", "PNG or JPEG", false)
	converttest.WantError(t, "image/tiff", fax(4, 6)[:100], "damaged", false)
	converttest.WantError(t, "image/tiff", fax(20_000), "pixels", true)
}
