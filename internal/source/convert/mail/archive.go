package mail

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"winnow/internal/source/convert/limit"
)

const maxUnpackedBytes = 128 << 20

// unpacked counts what has come out of all the archives of an e-mail.
type unpacked struct {
	files int
	bytes uint64
}

// archive adds the files of a zip archive as attachments.
func (r reader) archive(ctx context.Context, data []byte) error {
	if r.depth++; r.depth > maxDepth {
		return errTooDeep
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return fmt.Errorf("the archive is damaged: %w", err)
	}
	for _, entry := range archive.File {
		if entry.Mode().IsDir() || strings.HasPrefix(path.Base(entry.Name), ".") || path.Base(entry.Name) == "Thumbs.db" {
			continue
		}
		if err := r.unpacked.take(entry); err != nil {
			return err
		}
		f := file{name: strings.ToValidUTF8(entry.Name, "\ufffd"), encoding: r.encoding}
		f.data, f.damage = unpack(entry)
		if err := r.attachment(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

// take can go by the declared size, because reading an entry past it fails.
func (u *unpacked) take(entry *zip.File) error {
	if u.files == maxParts || entry.UncompressedSize64 > maxUnpackedBytes-u.bytes {
		return limit.Errorf("the e-mail's archives hold more than the limit of %d files or %s", maxParts, limit.Size(maxUnpackedBytes))
	}
	u.files, u.bytes = u.files+1, u.bytes+entry.UncompressedSize64
	return nil
}

func unpack(entry *zip.File) ([]byte, error) {
	const encrypted = 1
	if entry.Flags&encrypted != 0 {
		return nil, errors.New("it needs a password")
	}
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(content)
	return data, errors.Join(err, content.Close())
}
