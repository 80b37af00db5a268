package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"winnow/internal/source/convert/archive"
	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"
)

// A file is the content of a part, or of an entry in an attached archive.
type file struct {
	name, mediaType string
	encoding        string // of text that declares none
	data            []byte
	damage          error // why data is not all of it
}

func (f file) hasExtension(extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(f.name)))
}

// attachment adds a file under its name. One that cannot be read is marked and listed, and is no error.
func (r reader) attachment(ctx context.Context, f file) error {
	name := cmp.Or(f.name, f.mediaType)
	if err := r.label(fmt.Sprintf("[Attachment %q]", name)); err != nil {
		return err
	}
	switch err := r.add(ctx, f, r.readerOf(f)); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, limit.ErrTooLong):
		return fmt.Errorf("with the attachment %q, %w", name, err)
	default:
		r.NoteUnread(fmt.Sprintf("the attachment %q: %v", name, err))
		return r.label("[It was not read]")
	}
}

func (r reader) label(text string) error {
	flow := draft.NextParagraph(r.Draft)
	flow.Label(text)
	return flow.Err()
}

// add adds all of a file or, with an error, none of it.
func (r reader) add(ctx context.Context, f file, read draft.Reader) (err error) {
	defer limit.Recover(&err)
	if f.damage != nil {
		return f.damage
	}
	inner := r.Inner()
	if err := read(ctx, inner, f.data, f.encoding); err != nil {
		return err
	}
	return r.Append(inner, f.name)
}

// readerOf goes by a file's name, then by its declared type, and then by its content.
func (r reader) readerOf(f file) draft.Reader {
	within := func(read func(context.Context, reader) error) draft.Reader {
		return func(ctx context.Context, d *draft.Draft, _ []byte, _ string) error {
			r.Draft = d
			return read(ctx, r)
		}
	}
	switch read := r.formats(f.name, f.mediaType, f.data); {
	case f.mediaType == "message/rfc822", f.mediaType == "message/global", f.hasExtension(".eml"):
		return within(func(ctx context.Context, r reader) error { return r.message(ctx, f.data) })
	case isOneImage(f.data):
		return within(func(ctx context.Context, r reader) error { return r.picture(ctx, f) })
	case archive.IsZip(f.name), read == nil && (f.mediaType == "application/zip" || f.mediaType == "application/x-zip-compressed"):
		return within(func(ctx context.Context, r reader) error { return r.unpack(ctx, f.data) })
	case f.mediaType == calendarType, f.hasExtension(".ics"):
		return textReader(events)
	case read != nil:
		return read
	case strings.HasPrefix(f.mediaType, "text/") && f.mediaType != "text/rtf", strings.HasPrefix(f.mediaType, "message/"),
		strings.HasSuffix(f.mediaType, "/xml"), strings.HasSuffix(f.mediaType, "/json"),
		f.hasExtension(".txt", ".md", ".csv", ".tsv", ".json", ".xml", ".log", ".vcf"):
		return readPlain
	default:
		return func(context.Context, *draft.Draft, []byte, string) error {
			return errors.New("files of this kind are not supported")
		}
	}
}

// pastedName is what Outlook calls the pictures of a body. They become attachments when it is turned into plain text.
var pastedName = regexp.MustCompile(`(?i)^(image\d{3}\.|outlook-|~wrd)`)

// picture adds one that has no place in the body. The e-mail cannot do without a scanned page, as with a PDF.
func (r reader) picture(ctx context.Context, f file) error {
	if draft.IsScannedPage(f.data) {
		return draft.ReadImage(ctx, r.Draft, f.data, "")
	}
	flow := draft.NextParagraph(r.Draft)
	flow.Picture(draft.Embedded{Data: f.data, Name: f.name, Aside: true, InSignature: r.isSigned && pastedName.MatchString(f.name)})
	return flow.Err()
}
