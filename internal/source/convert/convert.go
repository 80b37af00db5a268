// Package convert turns one file's bytes into what a model can be shown: text
// and images. It opens no other file and no URL, whatever the bytes refer to.
package convert

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"mime"
	"path"
	"runtime"
	"strings"

	"golang.org/x/sync/semaphore"

	"winnow/internal/content"
	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/mail"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/pdf"
	"winnow/internal/source/convert/sheet"
	"winnow/internal/source/convert/slides"
	"winnow/internal/source/convert/webpage"
	"winnow/internal/source/convert/word"
)

// The media types that Read takes, besides those of images.
const (
	PDF      = "application/pdf"
	Word     = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	Slides   = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
	Email    = "message/rfc822"
	HTML     = "text/html"
	Workbook = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
)

// TypeOf returns the media type that a file's name stands for, or "" if Read does not take such files.
func TypeOf(name string) string {
	switch ext := strings.ToLower(path.Ext(name)); ext {
	case ".pdf":
		return PDF
	case ".docx", ".docm", ".dotx":
		return Word
	case ".pptx", ".pptm", ".ppsx", ".potx":
		return Slides
	case ".xlsx", ".xlsm":
		return Workbook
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

// TypeOfContent returns the media type of a file whose bytes are unmistakable, or "". Those of a page or an e-mail are not.
func TypeOfContent(data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte("%PDF-")):
		return PDF
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return TypeOf(ooxml.Extension(data))
	}
	// A text can start with the two letters of a BMP file, but not with a whole header.
	if _, format, err := image.DecodeConfig(bytes.NewReader(data)); err == nil || format == "png" || format == "jpeg" {
		return "image/" + format
	}
	return ""
}

// TypeOfNameless is [TypeOfContent] for a file that has no name or type to go by. It also tells an e-mail by its headers.
func TypeOfNameless(data []byte) string {
	if mail.Is(data) {
		return Email
	}
	return TypeOfContent(data)
}

// Options says how a file is to be shown.
type Options = draft.Options

// The errors that callers tell apart.
var (
	// ErrTooLong is wrapped by every error that is about size.
	ErrTooLong = limit.ErrTooLong
	// ErrBinary is the error for a page or a part of an e-mail that does not decode to text.
	ErrBinary = draft.ErrBinary
)

// No more files are converted at a time than there are processors. That bounds memory,
// and time that a file spends waiting for a processor counts against its limit.
var slots = semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))

func readerOf(mediaType string) (read draft.Reader, encoding string) {
	name, parameters, _ := mime.ParseMediaType(mediaType) // a broken parameter leaves the name
	switch {
	case name == PDF:
		read = pdf.Read
	case name == Word:
		read = word.Read
	case name == Slides:
		read = slides.Read
	case name == Email:
		read = mail.Formats(readerOfPart).Read
	case name == HTML:
		read = webpage.Read
	case name == Workbook:
		read = sheet.Read
	case strings.HasPrefix(name, "image/"):
		read = draft.ReadImage
	}
	return read, parameters["charset"]
}

func readerOfPart(name, mediaType string, data []byte) draft.Reader {
	read, _ := readerOf(cmp.Or(TypeOfContent(data), TypeOf(name), mediaType))
	return read
}

// Reads reports whether Read takes a media type, which may have parameters.
func Reads(mediaType string) bool {
	read, _ := readerOf(mediaType)
	return read != nil
}

// Read converts a file, as what its bytes show it to be, or else as mediaType. It is safe for concurrent use.
//
// An error that is [IsFilesFault] names the cause, and wraps ErrTooLong if the file passes a limit.
func Read(ctx context.Context, mediaType string, data []byte, options Options) (_ content.Content, err error) {
	defer limit.Recover(&err)
	read, encoding := readerOf(cmp.Or(TypeOfContent(data), mediaType))
	switch {
	case read == nil:
		return content.Content{}, fmt.Errorf("files of the type %s are not supported", mediaType)
	case len(data) == 0:
		return content.Content{}, errors.New("the file is empty")
	}
	if err := slots.Acquire(ctx, 1); err != nil {
		return content.Content{}, err
	}
	defer slots.Release(1)

	d := draft.New(options)
	if err := read(ctx, d, data, encoding); ctx.Err() != nil {
		return content.Content{}, ctx.Err()
	} else if err != nil {
		return content.Content{}, err
	}
	return d.Content()
}

// IsFilesFault reports whether [Read] has failed because of the file, and not because ctx ended or a converter could not start.
func IsFilesFault(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !errors.Is(err, limit.ErrUnavailable)
}
