// Package mail reads an e-mail: its headers, its body and its attachments.
package mail

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/raster"

	"github.com/jhillyerd/enmime/v2"
)

// maxMailDepth bounds parts within parts, forwarded messages included.
const maxMailDepth = 20

// Formats returns the reader of a part with some name and media type, or nil.
type Formats func(name, mediaType string) draft.Reader

// Read is the [draft.Reader] of e-mails. It takes charset for the parts that name none.
func (formats Formats) Read(ctx context.Context, d *draft.Draft, data []byte, charset string) error {
	// Each attached PDF has a time limit, but there may be a thousand.
	ctx, stop := context.WithTimeoutCause(ctx, limit.Time, fmt.Errorf("the e-mail was not read within %s", limit.Time))
	defer stop()
	return mailReader{Draft: d, formats: formats, charset: charset}.message(ctx, data)
}

// A mailReader writes a message's headers, its body and its attachments, in that order.
type mailReader struct {
	*draft.Draft
	formats Formats
	charset string
	depth   int
}

func (m mailReader) message(ctx context.Context, data []byte) error {
	data = bytes.TrimLeft(data, "\ufeff\r\n")
	if !bytes.Contains(data, []byte("\n")) { // saved with CR alone
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	if bytes.HasPrefix(data, []byte("From ")) { // the separator of a mailbox
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	root, err := mailParser.ReadParts(bytes.NewReader(data))
	if _, tooMany := errors.AsType[*enmime.TooManyPartsError](err); tooMany {
		return limit.Errorf("the e-mail has more than the limit of %d parts", maxMailParts)
	} else if err != nil {
		return fmt.Errorf("the file is not an e-mail, or is damaged: %.200s", strings.ToValidUTF8(err.Error(), ""))
	}
	var headers strings.Builder
	for _, name := range []string{"From", "To", "Cc", "Reply-To", "Date", "Subject"} {
		if values := root.Header[name]; len(values) > 0 {
			value, err := decodeHeader(strings.Join(values, ", "), m.charset)
			if err != nil {
				return fmt.Errorf("in the header %s, %w", name, err)
			}
			headers.WriteString(name + ": " + value + "\n")
		}
	}
	if headers.Len() == 0 && root.Header.Get("Content-Type") == "" {
		return errors.New("the file is not an e-mail: it has no sender, recipient, date or subject")
	}
	return cmp.Or(m.paragraph(headers.String()), m.part(ctx, mailPart{root}))
}

func (m mailReader) part(ctx context.Context, p mailPart) error {
	if m.depth++; m.depth > maxMailDepth {
		return errors.New("the e-mail's parts are nested too deeply")
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case p.ContentType == "multipart/encrypted", strings.HasSuffix(p.ContentType, "pkcs7-mime"):
		return errors.New("the e-mail is encrypted, or sealed by its signature: save it from a mail program as plain text")
	case strings.HasPrefix(p.ContentType, "multipart/"):
		return m.multipart(ctx, p)
	case strings.HasSuffix(p.ContentType, "-signature"):
		return nil
	case p.isBody():
		return m.content(ctx, p)
	case p.isInline() && raster.IsSmall(p.Content):
		return m.paragraph(fmt.Sprintf("[Small image %q, not shown]", p.name()))
	default:
		return m.attachment(ctx, p)
	}
}

func (m mailReader) multipart(ctx context.Context, p mailPart) error {
	if err := p.damage(); err != nil {
		return err
	}
	parts := p.children()
	if p.ContentType == "multipart/alternative" && slices.ContainsFunc(parts, mailPart.isRich) {
		// The plain version loses the tables, and often only asks the reader to open the other.
		parts = slices.DeleteFunc(parts, func(p mailPart) bool { return p.isBody() && !p.isRich() })
	}
	for _, part := range parts {
		if err := m.part(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// attachment adds an attachment. One that cannot be read is noted in the text and for the user, and is no error.
func (m mailReader) attachment(ctx context.Context, p mailPart) error {
	name := cmp.Or(p.name(), p.mediaType())
	if err := m.paragraph(fmt.Sprintf("[Attachment %q]", name)); err != nil {
		return err
	}
	err := m.content(ctx, p)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, limit.ErrTooLong):
		return fmt.Errorf("with the attachment %q, %w", name, err)
	}
	m.NoteUnread(fmt.Sprintf("the attachment %q: %v", name, err))
	return m.paragraph(fmt.Sprintf("[It was not read: %v]", err))
}

// content adds all of a part or, with an error, none of it.
func (m mailReader) content(ctx context.Context, p mailPart) error {
	inner := m.Inner()
	mediaType, charset := p.mediaType(), p.encoding(m.charset)
	var err error
	switch read := m.formats(p.name(), mediaType); {
	case p.damage() != nil:
		err = p.damage()
	case mediaType == "message/rfc822", p.hasExtension(".eml"):
		err = mailReader{Draft: inner, formats: m.formats, charset: m.charset, depth: m.depth}.message(ctx, p.Content)
	case read != nil:
		err = read(ctx, inner, p.Content, charset)
	case strings.HasPrefix(mediaType, "text/"), p.hasExtension(".txt", ".md", ".csv", ".tsv", ".json", ".xml", ".log"):
		err = readPlain(inner, p.Content, charset)
	default:
		err = errors.New("files of this kind are not supported")
	}
	if err != nil {
		return err
	}
	return m.Append(inner, p.name())
}

func (m mailReader) paragraph(text string) error {
	if text = strings.TrimSpace(text); text != "" && m.Len() > 0 {
		text = "\n\n" + text
	}
	return m.Write(text)
}

func readPlain(d *draft.Draft, data []byte, charset string) error {
	text, err := draft.Decode(data, charset)
	if err != nil {
		return err
	}
	return d.Write(strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")))
}
