// Package draft collects what a converter finds in a file, within the limits on one document.
package draft

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"winnow/internal/charset"
	"winnow/internal/content"
	"winnow/internal/llm"
	"winnow/internal/source/convert/limit"
)

// splitFactor is how many requests' worth of images a document may have if it is read in parts.
const splitFactor = 10

// Options says how a file is to be shown.
type Options struct {
	MaxTextBytes int
	// Pages is the task's setting, and SeesImages says that one of its models can be sent images.
	Pages      content.Pages
	SeesImages bool
	// Split says that the task reads long documents in parts.
	Split bool
}

// A Reader adds what it finds in a file to a draft. encoding is that of text which declares none, or "".
type Reader func(ctx context.Context, d *Draft, data []byte, encoding string) error

// A Draft is the content read so far. It cannot grow past the limits.
type Draft struct {
	Options
	text     bytes.Buffer
	pictures []content.Picture
	unread   []string
	words    content.Words

	images, imageBytes int               // of the pictures that are drawn
	letters            map[string]string // in the mark of each embedded picture, by its bytes
	looks              map[string]look   // of embedded pictures, by their bytes
	sights             int               // how many embedded pictures were met
	scans              []int             // the places of the embedded pictures that may be scans
	labelLetters       int               // how much of the text is not the document's own
}

// New returns an empty draft.
func New(options Options) *Draft {
	return &Draft{Options: options, letters: map[string]string{}, looks: map[string]look{}}
}

// Len is the length of the text so far, in bytes.
func (d *Draft) Len() int { return d.text.Len() }

// Write adds text.
func (d *Draft) Write(text string) error {
	if len(text) > d.MaxTextBytes-d.Len() {
		return limit.Errorf("the text is longer than the limit of %s", limit.Size(d.MaxTextBytes))
	}
	d.text.WriteString(text)
	return nil
}

// WriteWords adds text that is printed on a page. The words' ranges are of that text.
func (d *Draft) WriteWords(text string, words content.Words) error {
	for _, w := range words {
		d.words = append(d.words, content.Word{Start: d.Len() + w.Start, End: d.Len() + w.End, Box: w.Box})
	}
	return d.Write(text)
}

// NoteUnread lists something that a person sees in the file and no model can be shown.
func (d *Draft) NoteUnread(what string) {
	const most = 100 // the list goes with the result
	switch {
	case len(d.unread) > most, slices.Contains(d.unread, what):
	case len(d.unread) == most:
		d.unread = append(d.unread, "and more")
	default:
		d.unread = append(d.unread, what)
	}
}

// Draws reports whether any model will be sent images.
func (o Options) Draws() bool { return o.SeesImages && o.Pages != content.TextPages }

func (d *Draft) imageLimits() (count, bytes int) {
	if d.Split {
		return splitFactor * content.MaxImages, splitFactor * content.MaxImageBytes
	}
	return content.MaxImages, content.MaxImageBytes
}

// RoomForImages refuses a document that cannot do without so many more images.
func (d *Draft) RoomForImages(count int) error {
	if most, _ := d.imageLimits(); d.Draws() && d.images+count > most {
		return limit.Errorf("it has more than the limit of %d images or scanned pages", most)
	}
	return nil
}

// AddPicture adds a picture, and calls draw if a model will be sent it. Past the limits, an optional
// picture stays undrawn and any other is an error, so add the optional ones last where that can be done.
func (d *Draft) AddPicture(p content.Picture, draw func() (llm.Image, error)) error {
	if d.Draws() {
		image, err := d.drawWithinLimits(draw)
		if err != nil && (!p.Optional || !errors.Is(err, limit.ErrTooLong)) {
			return err
		}
		p.Image = image
	}
	if p.IsDrawn() || !p.Optional || p.Unread != "" {
		d.pictures = append(d.pictures, p)
	}
	return nil
}

func (d *Draft) drawWithinLimits(draw func() (llm.Image, error)) (llm.Image, error) {
	if err := d.RoomForImages(1); err != nil {
		return llm.Image{}, err
	}
	image, err := draw()
	if err != nil {
		return llm.Image{}, err
	}
	if _, most := d.imageLimits(); d.imageBytes+len(image.Data) > most {
		return llm.Image{}, limit.Errorf("its images or scanned pages are larger than the limit of %s", limit.Size(most))
	}
	d.images, d.imageBytes = d.images+1, d.imageBytes+len(image.Data)
	return image, nil
}

func (d *Draft) ownLetters() int { return countLetters(d.text.String()) - d.labelLetters }

// Content returns the finished draft.
func (d *Draft) Content() (content.Content, error) {
	if len(d.pictures) == 0 && strings.TrimSpace(d.text.String()) == "" {
		return content.Content{}, errors.New("the file holds no text")
	}
	if len(d.pictures) == 0 && len(d.unread) > 0 && d.ownLetters() == 0 {
		return content.Content{}, errors.New("the file holds no text, only what cannot be read: " + d.unread[0])
	}
	if err := d.requireScans(); err != nil {
		return content.Content{}, err
	}
	slices.SortStableFunc(d.pictures, func(a, b content.Picture) int { return cmp.Compare(a.At, b.At) })
	return content.Content{Text: d.text.String(), Pictures: d.pictures, Unread: d.unread, Words: d.words}, nil
}

// ErrBinary is the error for a file or a part of one that does not decode to text.
var ErrBinary = errors.New("the content is binary, not text")

// Decode returns data as UTF-8 text.
func Decode(data []byte, encoding string) ([]byte, error) {
	set, err := charset.Named(encoding)
	if err != nil {
		return nil, err
	}
	text, err := set.Decode(data)
	if err == nil && charset.IsBinary(text) {
		return nil, ErrBinary
	}
	return text, err
}
