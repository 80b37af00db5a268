package convert

import (
	"errors"
	"fmt"
	"strings"

	"winnow/internal/llm"
)

// The limits on one document's images, scanned pages included.
const (
	MaxImages     = 50
	MaxImageBytes = 20 << 20 // of all of them together
)

// ErrTooLong is wrapped by every error that is about size.
var ErrTooLong = errors.New("the document is too long")

var errNoText = errors.New("the file holds no text")

// A sizeError is ErrTooLong in words that name the limit.
type sizeError string

func (e sizeError) Error() string { return string(e) }
func (sizeError) Unwrap() error   { return ErrTooLong }

func tooLong(format string, args ...any) error { return sizeError(fmt.Sprintf(format, args...)) }

func textTooLong(limit int) error {
	return tooLong("the text is longer than the limit of %s", size(limit))
}

func size[N int | int64](bytes N) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}

// A draft is the content read so far. It cannot grow past the limits.
type draft struct {
	maxText    int
	text       strings.Builder
	images     []llm.Image
	imageBytes int
	omitted    []string
}

func (d *draft) room() int { return d.maxText - d.text.Len() }

func (d *draft) write(text string) error {
	if len(text) > d.room() {
		return textTooLong(d.maxText)
	}
	d.text.WriteString(text)
	return nil
}

func (d *draft) roomForImages(count int) error {
	if len(d.images)+count > MaxImages {
		return tooLong("it has more than the limit of %d images or scanned pages", MaxImages)
	}
	return nil
}

func (d *draft) show(image llm.Image) error {
	if err := d.roomForImages(1); err != nil {
		return err
	}
	if d.imageBytes += len(image.Data); d.imageBytes > MaxImageBytes {
		return tooLong("its images or scanned pages are larger than the limit of %s", size(MaxImageBytes))
	}
	d.images = append(d.images, image)
	return nil
}

func (d *draft) content() (Content, error) {
	if len(d.images) == 0 && strings.TrimSpace(d.text.String()) == "" {
		return Content{}, errNoText
	}
	return Content{Text: d.text.String(), Images: d.images, Omitted: d.omitted}, nil
}
