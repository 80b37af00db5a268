package mail

import (
	"bytes"
	"context"
	"strings"

	"winnow/internal/source/convert/archive"
	"winnow/internal/source/convert/limit"
)

const maxUnpackedBytes = 128 << 20

// unpacked counts what has come out of all the archives of an e-mail, which is one document and is held in memory.
type unpacked struct{ files, bytes int64 }

// unpack adds the files of a zip archive as attachments.
func (r reader) unpack(ctx context.Context, data []byte) error {
	const innerAllowance = maxUnpackedBytes / 4 // an archive inside may be four times that
	for entry := range archive.Entries(bytes.NewReader(data), int64(len(data)), innerAllowance) {
		if entry.Name == "" {
			return entry.Err
		}
		if entry.IsJunk {
			continue
		}
		r.unpacked.files, r.unpacked.bytes = r.unpacked.files+1, r.unpacked.bytes+entry.Size
		if r.unpacked.files > maxParts || r.unpacked.bytes > maxUnpackedBytes {
			return limit.Errorf("the e-mail's archives hold more than the limit of %d files or %s", maxParts, limit.Size(maxUnpackedBytes))
		}
		f := file{name: strings.ToValidUTF8(entry.Name, "\ufffd"), encoding: r.encoding, damage: entry.Err}
		if f.damage == nil {
			f.data, f.damage = entry.ReadAll(maxUnpackedBytes)
		}
		if err := r.attachment(ctx, f); err != nil {
			return err
		}
	}
	return nil
}
