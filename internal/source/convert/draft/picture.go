package draft

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"unicode"

	"winnow/internal/content"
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
		p := content.Picture{Name: content.ImageName, At: d.Len(), Unread: "the file is an image"}
		if len(pages) > 1 {
			p.Name = fmt.Sprint("page ", i+1)
			p.Unread = p.Name + " is an image"
		}
		if err := errors.Join(ctx.Err(), d.AddPicture(p, draw)); err != nil {
			return err
		}
	}
	return nil
}

// Picture marks a picture's place in the text, and adds the picture unless it was added before.
// It leaves out a logo, an icon, a rule or a banner.
func (f *Flow) Picture(e Embedded) {
	if f.err != nil {
		return
	}
	d := f.draft
	s := f.sightOf(e)
	if s.isDecoration() {
		return
	}
	if e.Missing != "" {
		f.Label("[Picture not shown]")
		d.NoteUnread(e.Missing)
		return
	}
	key := string(e.Data)
	if e.Crop != (raster.Margins{}) {
		key = fmt.Sprint(sha256.Sum256(e.Data), e.Crop)
	}
	if letters, isRepeat := d.letters[key]; isRepeat {
		f.Label("[Picture " + letters + "]")
		return
	}
	letters := pictureLetters(len(d.letters))
	d.letters[key] = letters
	f.Label("[Picture " + letters + "]")
	name := "picture " + letters
	p := content.Picture{Name: name, At: d.Len() - 1, Optional: true, Unread: name}
	pages, err := raster.Pages(e.Data, 1)
	if err == nil {
		err = d.AddPicture(p, pages[0].Cropped(e.Crop))
	}
	if err != nil {
		d.NoteUnread(fmt.Sprintf("%s: %v", name, err))
	} else if s.mayBeScan() {
		d.scans = append(d.scans, p.At)
	}
}

// lookOf decodes each picture only when it must, and only so many of them. height is the one at which it is displayed.
func (d *Draft) lookOf(data []byte, height float64) look {
	const most = 200
	found, seen := d.looks[string(data)]
	if seen {
		return found
	} else if len(d.looks) == most {
		data = nil // which is never left out
	}
	found = look{raster.LookOf(data), sync.OnceValue(func() raster.Lettering {
		return raster.LetteringOf(data, int(headline*float64(raster.Size(data).Y)/height))
	})}
	if data != nil {
		d.looks[string(data)] = found
	}
	return found
}

// requireScans marks the pictures that the document cannot do without: large ones, if it has
// little more text than their captions, and all of them, if it has none.
func (d *Draft) requireScans() error {
	const coverNote, caption = 60, 20 // in letters and digits
	if len(d.letters) == 0 {
		return nil
	}
	own := d.ownLetters()
	if own > coverNote+caption*len(d.scans) {
		return nil
	}
	for i, p := range d.pictures {
		if own > 0 && !slices.Contains(d.scans, p.At) {
			continue
		}
		if d.Draws() && !p.IsDrawn() {
			count, size := d.imageLimits()
			return limit.Errorf("it has more than the limit of %d images or scanned pages, or of %s of them", count, limit.Size(size))
		}
		d.pictures[i].Optional = false
	}
	return nil
}

func countLetters(text string) (count int) {
	for _, r := range text {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hangul):
			count += 3 // it says about as much
		case isLetterOrDigit(r):
			count++
		}
	}
	return count
}

// pictureLetters counts A to Z, AA and so on. A number in a mark could pass for evidence of a value.
func pictureLetters(n int) string {
	if n < 26 {
		return string(rune('A' + n))
	}
	return pictureLetters(n/26-1) + pictureLetters(n%26)
}
