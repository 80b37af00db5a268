package convert

import (
	"context"
	"errors"
	"fmt"
	"image"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"winnow/internal/llm"
	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/pdf"
	"winnow/internal/source/convert/raster"
)

const (
	// mostOpen bounds the files that are being drawn, and again those that are kept open. Each has a PDFium of its own.
	mostOpen = 4
	// keepOpen is longer than a reader takes over a page.
	keepOpen = 2 * time.Minute
	// mostDrawn is how many drawn pages are kept. A browser keeps none, and asks again for each value that is judged.
	mostDrawn = 32
	// mostImagePages is far more than a model is ever shown of a TIFF.
	mostImagePages = 5000
)

// ErrNoSuchPage is the error for a page that a file does not have.
var ErrNoSuchPage = errors.New("the file has no such page")

// HasPages reports whether a [Viewer] can draw files of a type.
func HasPages(mediaType string) bool {
	return strings.HasPrefix(mediaType, PDF) || strings.HasPrefix(mediaType, "image/")
}

// A Viewer draws the pages of PDFs and image files for people. It keeps the latest
// files open, so that turning a page costs only its drawing. It is safe for concurrent use.
// [IsFilesFault] applies to its errors too.
type Viewer struct {
	// slots are not those of Read, so that no page waits for a long conversion.
	slots *semaphore.Weighted
	drawn *lru.Cache[pageOf, llm.Image]

	mutex sync.Mutex
	// idle holds the open files that are not in use, the oldest first.
	idle []*idleFile
}

// File is a file to draw. Load is called only if no file with its Key is open.
type File struct {
	Key  string
	Load func() ([]byte, error)
}

type pageOf struct {
	file string
	page int
}

// pages is an open file.
type pages interface {
	Count() int
	Sizes() ([]image.Point, error)
	Draw(index int) (llm.Image, error)
	Close()
}

type idleFile struct {
	pages
	key    string
	expiry *time.Timer
}

// NewViewer returns one with no file open.
func NewViewer() *Viewer {
	drawn, _ := lru.New[pageOf, llm.Image](mostDrawn) // the size is positive
	return &Viewer{slots: semaphore.NewWeighted(int64(min(mostOpen, runtime.GOMAXPROCS(0)))), drawn: drawn}
}

// Sizes has the proportions of each page, or zeros where they are not known. Those of an image file are a guess.
func (v *Viewer) Sizes(ctx context.Context, file File) (sizes []image.Point, err error) {
	err = v.use(ctx, file, func(p pages) (err error) {
		sizes, err = p.Sizes()
		return err
	})
	return sizes, err
}

// Draw draws a page as it is displayed. Pages count from 1.
func (v *Viewer) Draw(ctx context.Context, file File, page int) (drawn llm.Image, err error) {
	if kept, ok := v.drawn.Get(pageOf{file.Key, page}); ok {
		return kept, nil
	}
	err = v.use(ctx, file, func(p pages) (err error) {
		if page < 1 || page > p.Count() {
			return ErrNoSuchPage
		}
		drawn, err = p.Draw(page - 1)
		return err
	})
	if err == nil {
		v.drawn.Add(pageOf{file.Key, page}, drawn)
	}
	return drawn, err
}

// Close closes the files that are kept open.
func (v *Viewer) Close() {
	for v.discard(func(*idleFile) bool { return true }) {
	}
}

// use lends an open file. One that has failed is closed, so a damaged page does not spoil the others.
func (v *Viewer) use(ctx context.Context, file File, do func(pages) error) (err error) {
	if err := v.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer v.slots.Release(1)
	defer limit.Recover(&err)

	open := v.take(func(f *idleFile) bool { return f.key == file.Key })
	if open == nil {
		if open, err = openPages(context.WithoutCancel(ctx), file); err != nil { // it outlives the request
			return err
		}
	}
	isSound := false
	defer func() { // also after a panic
		if isSound {
			v.keep(file.Key, open)
		} else {
			open.Close()
		}
	}()
	err = do(open)
	isSound = err == nil || errors.Is(err, ErrNoSuchPage)
	return err
}

// take removes the oldest idle file that matches, and returns it or nil.
func (v *Viewer) take(matches func(*idleFile) bool) pages {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	i := slices.IndexFunc(v.idle, matches)
	if i < 0 {
		return nil
	}
	f := v.idle[i]
	f.expiry.Stop()
	v.idle = slices.Delete(v.idle, i, i+1)
	return f.pages
}

func (v *Viewer) discard(matches func(*idleFile) bool) (found bool) {
	open := v.take(matches)
	if open != nil {
		open.Close()
	}
	return open != nil
}

func (v *Viewer) keep(key string, open pages) {
	f := &idleFile{pages: open, key: key}
	v.mutex.Lock()
	f.expiry = time.AfterFunc(keepOpen, func() { v.discard(func(other *idleFile) bool { return other == f }) })
	v.idle = append(v.idle, f)
	v.mutex.Unlock()
	v.discard(func(*idleFile) bool { return len(v.idle) > mostOpen })
}

func openPages(ctx context.Context, file File) (pages, error) {
	data, err := file.Load()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", limit.ErrUnavailable, err)
	}
	if !strings.HasPrefix(TypeOfContent(data), "image/") {
		return pdf.OpenPages(ctx, data)
	}
	all, err := raster.Pages(data, mostImagePages)
	return imagePages{all, raster.Size(data)}, err
}

// imagePages is an open image file.
type imagePages struct {
	all   []raster.Page
	first image.Point
}

func (p imagePages) Count() int { return len(p.all) }

// Sizes goes by the first page, since only decoding tells the others' and which way up each is.
func (p imagePages) Sizes() ([]image.Point, error) {
	return slices.Repeat([]image.Point{p.first}, len(p.all)), nil
}

func (p imagePages) Draw(index int) (llm.Image, error) { return p.all[index]() }

func (imagePages) Close() {}
