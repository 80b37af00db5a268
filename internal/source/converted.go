package source

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"unicode/utf8"

	"winnow/internal/charset"
	"winnow/internal/source/convert"
)

// converted is a format whose every file is one document, which travels as it is for a worker to convert.
func converted(mediaType string) format {
	return format{kind: kindOf(mediaType), open: func(f *file, content io.Reader, s *settings) (items, error) {
		return wholeFile(f, content, s, func(raw []byte) item {
			actual := cmp.Or(convert.TypeOfContent(raw), mediaType) // the review page goes by it too
			f.format.kind = kindOf(actual)
			return original(actual, raw, s)
		}), nil
	}}
}

var kinds = map[string]string{convert.PDF: "PDF", convert.Word: "docx", convert.Slides: "pptx", convert.Email: "e-mail", convert.HTML: "HTML", convert.Workbook: "xlsx"}

func kindOf(mediaType string) string { return cmp.Or(kinds[mediaType], "image") }

// original is the item of a file that is to be converted.
func original(mediaType string, raw []byte, s *settings) item {
	if len(raw) == 0 {
		return item{problem: unreadable("the file is empty")}
	}
	// Pages and e-mails come from many senders, so --encoding applies only to those that are not UTF-8.
	isText := mediaType == convert.HTML || mediaType == convert.Email
	if isText && s.Encoding != "" && (!utf8.Valid(raw) || notText(raw, nil) != nil) {
		mediaType = mime.FormatMediaType(mediaType, map[string]string{"charset": s.Encoding})
	}
	return item{text: raw, mediaType: mediaType}
}

// FaultOf says why the file with some id is rejected, given an error from converting it.
func FaultOf(id string, err error) Fault {
	p := problemOf(err)
	return Fault{Reason: p.reason, Message: printable(id + ": " + p.cause)}
}

// problemOf turns an error in decoding or converting into the reason for a reject, and nil into nil.
func problemOf(err error) *problem {
	invalid, isInvalid := errors.AsType[*charset.Error](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, convert.ErrTooLong):
		return &problem{reason: TooLong, cause: err.Error()}
	case isInvalid && invalid.Charset != charset.UTF8:
		return unreadable("%v: check --encoding", err)
	case isInvalid, errors.Is(err, convert.ErrBinary):
		return unreadable("%v: %s", err, encodingHint)
	default:
		return unreadable("%v", err)
	}
}
