package app

import (
	"bytes"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/store/report"
)

// A cursor is a position in a ledger, with hashes of what has been exported up to there.
// Users keep cursors, so its text must be read in this way for good.
type cursor struct {
	Ledger, Batches, Selection shortHash
	Position                   report.LogPosition
}

type shortHash [4]byte

func shortHashOf(parts ...any) shortHash {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return shortHash(sum[:])
}

// cursorPrefix names the layout that follows it.
const cursorPrefix = "c1"

var cursorEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// newCursor has no position yet. The format is no part of it, since it does not change which documents are written.
func newCursor(ledger string, batch BatchSummary, o ExportOptions) cursor {
	return cursor{
		Ledger:    shortHashOf(ledger),
		Batches:   shortHashOf(batch.Task, batch.Batch),
		Selection: shortHashOf(slices.Compact(slices.Sorted(slices.Values(o.Statuses))), o.Corrected, o.Held, o.Gold, o.WithoutHeld, o.List),
	}
}

// String ends in a checksum, so that a mistyped cursor cannot skip changes.
func (c cursor) String() string {
	data, _ := binary.Append(nil, binary.BigEndian, c) // its size is fixed
	sum := shortHashOf(data)
	return cursorPrefix + cursorEncoding.EncodeToString(append(data, sum[:]...))
}

// resume reads the cursor of an earlier export, which must have been like that of c.
func (c cursor) resume(text string) (*report.LogPosition, error) {
	var earlier cursor
	data, _ := cursorEncoding.DecodeString(strings.TrimPrefix(text, cursorPrefix))
	switch err := binary.Read(bytes.NewReader(data), binary.BigEndian, &earlier); {
	case err != nil || earlier.String() != text:
		return nil, Invalidf("%.70q is not a cursor that `winnow export` has given: is it whole, and free of typing errors?", text)
	case earlier.Ledger != c.Ledger:
		return nil, refuseCursor("is of another ledger. Check --data-dir, --database-url and --namespace")
	case earlier.Batches != c.Batches:
		return nil, refuseCursor("is of an export of other batches. Give the same task, and the same --batch or --all-batches")
	case earlier.Selection != c.Selection:
		return nil, refuseCursor("is of an export that chose other records. Give the same --status, --corrected, --held, --without-held, --list and --format gold")
	default:
		return &earlier.Position, nil
	}
}

func refuseCursor(why string) error {
	return Invalidf("the cursor %s, or export everything again with --since %s", why, FromStart)
}
