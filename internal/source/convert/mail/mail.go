// Package mail reads an e-mail: its headers, its body and its attachments.
package mail

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/webpage"
)

// maxDepth bounds parts within parts, forwarded messages included.
const maxDepth = 20

// Formats returns the reader of a part with some name, media type and content, or nil.
type Formats func(name, mediaType string, data []byte) draft.Reader

// Read is the [draft.Reader] of e-mails. It takes encoding for the parts that name none.
func (formats Formats) Read(ctx context.Context, d *draft.Draft, data []byte, encoding string) error {
	// Each attached PDF has a time limit, but there may be a thousand.
	ctx, stop := context.WithTimeoutCause(ctx, limit.Time, fmt.Errorf("the e-mail was not read within %s", limit.Time))
	defer stop()
	return reader{Draft: d, formats: formats, encoding: encoding, unpacked: &unpacked{}}.message(ctx, data)
}

// A reader writes a message's headers, its body and its attachments, in that order.
type reader struct {
	*draft.Draft
	formats  Formats
	encoding string
	depth    int
	unpacked *unpacked
	isSigned bool // whether an earlier part ends in a signature

	pictures map[string]part // of the message, by the addresses that its body can use
	placed   map[part]bool   // those that stand in the body
}

func (r reader) message(ctx context.Context, data []byte) error {
	unmarked, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return err
	}
	if !bytes.Equal(unmarked, data) { // a byte-order mark counts before the user's setting
		r.encoding = ""
	}
	envelope, err := parse(unmarked, r.encoding)
	if err != nil {
		return err
	}
	root := part{envelope.Root}
	r.pictures, r.placed = root.pictures(), map[part]bool{}
	if err := r.headers(envelope); err != nil {
		return err
	}
	return r.part(ctx, root)
}

func (r reader) part(ctx context.Context, p part) error {
	r.depth++
	switch {
	case r.depth > maxDepth:
		return errors.New("the e-mail's parts are nested too deeply")
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case p.ContentType == "multipart/encrypted", p.Parent == nil && strings.HasSuffix(p.ContentType, "pkcs7-mime"):
		return errors.New("the e-mail is encrypted, or sealed by its signature: save it from a mail program as plain text")
	case strings.HasPrefix(p.ContentType, "multipart/"):
		return r.multipart(ctx, p)
	case strings.HasSuffix(p.ContentType, "-signature"), p.ContentType == "application/applefile", r.placed[p]:
		return nil
	case p.isBody():
		return r.body(ctx, p)
	case p.isInline() && isOneImage(p.Content) && p.damage() == nil:
		return r.picture(ctx, p.file(r.encoding))
	default:
		return r.attachment(ctx, p.file(r.encoding))
	}
}

func (r reader) multipart(ctx context.Context, p part) error {
	if err := p.damage(); err != nil {
		return err
	}
	parts := p.children()
	switch p.ContentType {
	case "multipart/alternative":
		return r.alternative(ctx, parts)
	case "multipart/related": // the body takes its pictures before they can count as attachments
		parts = slices.Concat(partition(parts, func(p part) bool { return !p.isPicture() }))
	}
	return r.parts(ctx, parts)
}

// alternative prefers HTML: the plain version loses the tables, and often only asks the reader to open the other.
func (r reader) alternative(ctx context.Context, parts []part) error {
	rich, others := partition(parts, part.isRich)
	plain, others := partition(others, part.isBody)
	before := r.Len()
	if err := r.parts(ctx, rich); err != nil {
		return err
	}
	if r.Len() > before {
		plain = nil
	}
	// The other kinds of text are versions for watches and the like.
	others = slices.DeleteFunc(others, func(p part) bool {
		return strings.HasPrefix(p.ContentType, "text/") && p.ContentType != calendarType && p.FileName == "" && len(rich)+len(plain) > 0
	})
	return r.parts(ctx, slices.Concat(plain, others))
}

func partition(parts []part, is func(part) bool) (those, others []part) {
	for _, p := range parts {
		if is(p) {
			those = append(those, p)
		} else {
			others = append(others, p)
		}
	}
	return those, others
}

func (r reader) parts(ctx context.Context, parts []part) error {
	for _, p := range parts {
		if err := r.part(ctx, p); err != nil {
			return err
		}
		r.isSigned = r.isSigned || r.IsSignedOff()
	}
	return nil
}

func (r reader) body(ctx context.Context, p part) error {
	read := readPlain
	switch parameters := p.parameters(); {
	case p.ContentType == "text/html":
		read = webpage.Files(r.place).Read
	case strings.EqualFold(parameters["format"], "flowed"):
		read = textReader(func(text string) string { return unflow(text, strings.EqualFold(parameters["delsp"], "yes")) })
	}
	return r.add(ctx, p.file(r.encoding), read)
}

// place returns the picture that the body refers to by some address.
func (r reader) place(address string) (data []byte, name string) {
	found, exists := r.pictures[addressKey(address)]
	if !exists {
		return nil, ""
	}
	r.placed[found] = true
	return found.Content, found.FileName
}
