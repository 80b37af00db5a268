// Package convert turns one file's bytes into what a model can be shown: text
// and images. It opens no other file and no URL, whatever the bytes refer to.
package convert

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"path"
	"runtime"
	"strings"

	"winnow/internal/charset"
	"winnow/internal/llm"
)

// The media types that Read takes, besides those of images.
const (
	PDF   = "application/pdf"
	Word  = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	Email = "message/rfc822"
	HTML  = "text/html"
)

// TypeOf returns the media type that a file's name stands for, or "" if Read does not take such files.
func TypeOf(name string) string {
	switch ext := strings.ToLower(path.Ext(name)); ext {
	case ".pdf":
		return PDF
	case ".docx", ".docm", ".dotx":
		return Word
	case ".eml":
		return Email
	case ".html", ".htm", ".xhtml":
		return HTML
	case ".png", ".jpg", ".jpeg", ".jfif", ".gif", ".webp", ".bmp", ".tif", ".tiff":
		return "image/" + ext[1:]
	default:
		return ""
	}
}

// Content is a document as a model sees it. It has text, images, or both.
type Content struct {
	// Text is valid UTF-8. In that of a PDF, a form feed stands between each two pages and nowhere else.
	Text   string
	Images []llm.Image
	// Omitted names each attachment that could not be read, and the cause. Text says so too, in its place.
	Omitted []string
}

// Parallel is the most calls of Read that work at a time. The others wait, which bounds memory.
const Parallel = 4

// No more work than there are processors, since time that a PDF spends waiting for one counts against it.
var slots = make(chan struct{}, min(Parallel, runtime.GOMAXPROCS(0)))

// A reader adds what it finds in a file to a draft. encoding is the media type's charset, if it has one.
type reader func(ctx context.Context, d *draft, data []byte, encoding string) error

func readerOf(mediaType string) (read reader, encoding string) {
	name, parameters, _ := mime.ParseMediaType(mediaType) // a broken parameter leaves the name
	switch {
	case name == PDF:
		read = readPDF
	case name == Word:
		read = readWord
	case name == Email:
		read = readEmail
	case name == HTML:
		read = readHTML
	case strings.HasPrefix(name, "image/"):
		read = readImage
	}
	return read, parameters["charset"]
}

// Reads reports whether Read takes a media type, which may have parameters.
func Reads(mediaType string) bool {
	read, _ := readerOf(mediaType)
	return read != nil
}

// Read converts a file. It is safe for concurrent use.
//
// An error that wraps ErrTooLong means that the file passes a limit. If ctx has
// ended, the error is its own and says nothing of the file. Any other means
// that the file is unreadable, and names the cause.
func Read(ctx context.Context, mediaType string, data []byte, maxTextBytes int) (content Content, err error) {
	read, encoding := readerOf(mediaType)
	switch {
	case read == nil:
		return Content{}, fmt.Errorf("files of the type %s are not supported", mediaType)
	case len(data) == 0:
		return Content{}, errors.New("the file is empty")
	}
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return Content{}, ctx.Err()
	}
	defer recoverAsDamagedFile(&err)

	d := &draft{maxText: maxTextBytes}
	if err := read(ctx, d, data, encoding); ctx.Err() != nil {
		return Content{}, ctx.Err()
	} else if err != nil {
		return Content{}, err
	}
	return d.content()
}

// ErrBinary is the error for a page or a part of an e-mail that does not decode to text.
var ErrBinary = errors.New("the content is binary, not text")

// decode returns data as UTF-8 text.
func decode(data []byte, encoding string) ([]byte, error) {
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

// recoverAsDamagedFile is deferred around decoders: a file that makes one panic must not stop the whole run.
func recoverAsDamagedFile(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	}
}
