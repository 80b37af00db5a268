package word

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/mail"
	"winnow/internal/source/convert/webpage"
)

// chunk writes a file that a program has inserted for Word to convert when it opens the document.
func (s story) chunk(id string) {
	const deepest = 3
	data, err := s.part.Data(id)
	switch {
	case err != nil:
	case s.depth == deepest:
		err = errors.New("it is nested too deeply")
	case bytes.HasPrefix(data, []byte("PK")):
		err = s.insertDocument(data)
	default:
		err = s.insertPage(data, s.part.Extension(id))
	}
	if err != nil {
		s.Unread("an inserted file", err)
	}
	s.Separate(draft.LineGap)
}

func (s story) insertDocument(data []byte) error {
	pkg, err := s.part.OpenInner(data, ".docx")
	if err != nil {
		return err
	}
	inner := document{Writer: s.Writer, ctx: s.ctx, draft: s.draft, depth: s.depth + 1}
	return inner.write(pkg)
}

func (s story) insertPage(data []byte, extension string) error {
	if err := s.part.CountAsMarkup(len(data)); err != nil {
		return err
	}
	read := webpage.Read
	switch {
	case bytes.HasPrefix(data, []byte(`{\rtf`)):
		return errors.New("the format RTF is not supported")
	case extension == ".txt":
		read = readText
	case extension == ".mht", extension == ".mhtml", bytes.HasPrefix(data, []byte("MIME-Version:")):
		read = mail.Formats(readerInArchive).Read
	}
	inner := s.draft.Inner()
	if err := read(s.ctx, inner, data, ""); err != nil {
		return err
	}
	s.Append(inner)
	return nil
}

// readerInArchive reads the parts of a web archive. It reads no documents, which could hold archives without end.
func readerInArchive(_, mediaType string, _ []byte) draft.Reader {
	switch {
	case mediaType == "text/html":
		return webpage.Read
	case strings.HasPrefix(mediaType, "image/"):
		return draft.ReadImage
	}
	return nil
}

func readText(_ context.Context, d *draft.Draft, data []byte, _ string) error {
	text, err := draft.Decode(data, "utf-8")
	if err != nil {
		return err
	}
	return d.Write(string(text))
}
