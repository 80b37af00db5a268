package draft

import (
	"context"
	"errors"
	"fmt"

	"winnow/internal/content"
	"winnow/internal/llm"
	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/raster"
)

// ReadImage is the [Reader] of a file that is an image, or several pages of them.
func ReadImage(ctx context.Context, d *Draft, data []byte, _ string) error {
	most, _ := d.imageLimits()
	pages, err := raster.Pages(data, most+1)
	if err := errors.Join(err, d.RoomForImages(len(pages))); err != nil {
		return err
	}
	for i, draw := range pages {
		p := content.Picture{Name: "the image", At: d.Len(), Unread: "the file is an image"}
		if len(pages) > 1 {
			p.Name = fmt.Sprint("page ", i+1)
		}
		if err := errors.Join(ctx.Err(), d.AddPicture(p, draw)); err != nil {
			return err
		}
	}
	return nil
}

// An Embedded is a picture that stands among a file's text.
type Embedded struct {
	Data []byte
	// Width and Height are the size at which it is displayed, in points, or 0 if the file does not say.
	Width, Height float64
	// InMargin says that it is in a header, a footer or a signature.
	InMargin bool
}

// Picture marks a picture's place in the text, and adds the picture. It leaves out a logo.
func (f *Flow) Picture(e Embedded) {
	if f.err != nil || e.isDecoration() {
		return
	}
	d := f.draft
	letters := pictureLetters(d.lettered)
	d.lettered++
	f.Words(" [Picture " + letters + "] ")
	name := "picture " + letters
	pages, err := raster.Pages(e.Data, 1)
	if err == nil {
		err = d.AddPicture(content.Picture{Name: name, At: d.Len() - 1, Optional: true, Unread: name}, func() (llm.Image, error) { return pages[0]() })
	}
	if err != nil && !errors.Is(err, limit.ErrTooLong) {
		d.NoteUnread(fmt.Sprintf("%s: %v", name, err))
	}
}

func (e Embedded) isDecoration() bool { return e.InMargin || raster.IsSmall(e.Data) }

// pictureLetters counts A to Z, AA and so on. A number in a mark could pass for evidence of a value.
func pictureLetters(n int) string {
	if n < 26 {
		return string(rune('A' + n))
	}
	return pictureLetters(n/26-1) + pictureLetters(n%26)
}
