package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"mime"
	"sync"
	"unicode/utf8"

	"winnow/internal/charset"
	"winnow/internal/source/convert"
)

// converted is a format whose every file is one document, which package convert reads.
func converted(mediaType string) format {
	return format{kind: kindOf(mediaType), slow: true, open: func(f *file, content io.Reader, s *settings) (items, error) {
		return wholeFile(f, content, s, func(raw []byte) item { return convertFile(mediaType, raw, s) }), nil
	}}
}

var kinds = map[string]string{convert.PDF: "PDF", convert.Word: "docx", convert.Email: "e-mail", convert.HTML: "HTML"}

func kindOf(mediaType string) string { return cmp.Or(kinds[mediaType], "image") }

func convertFile(mediaType string, raw []byte, s *settings) item {
	// Pages and e-mails come from many senders, so --encoding applies only to those that are not UTF-8.
	if s.Encoding != "" && (!utf8.Valid(raw) || notText(raw, nil) != nil) {
		mediaType = mime.FormatMediaType(mediaType, map[string]string{"charset": s.Encoding})
	}
	content, err := convert.Read(context.Background(), mediaType, raw, convert.Options{MaxTextBytes: int(s.MaxTextBytes), SeesImages: true})
	if err != nil {
		return item{problem: problemOf(err)}
	}
	it := item{text: []byte(content.Text), omitted: content.Unread}
	for _, p := range content.Pictures {
		it.images = append(it.images, p.Image)
	}
	return it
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

// convertingAhead yields each file with its items, in order, while the next few slow ones are already being read.
func convertingAhead(files iter.Seq[*file], s *settings) iter.Seq2[*file, items] {
	type queued struct {
		file  *file
		items items
	}
	return func(yield func(*file, items) bool) {
		var queue []queued
		for f := range files {
			next := queued{f, f.items(s)}
			if f.format.slow && !f.stream {
				next.items = inBackground(next.items)
			}
			if queue = append(queue, next); len(queue) == convert.Parallel {
				if !yield(queue[0].file, queue[0].items) {
					return
				}
				queue = append(queue[:0], queue[1:]...)
			}
		}
		for _, next := range queue {
			if !yield(next.file, next.items) {
				return
			}
		}
	}
}

// inBackground starts on the one item of a whole file.
func inBackground(only items) items {
	read := sync.OnceValues(func() (item, error) {
		for it, err := range only {
			return it, err
		}
		return item{}, io.ErrUnexpectedEOF
	})
	go func() { _, _ = read() }()
	return func(yield func(item, error) bool) { yield(read()) }
}
