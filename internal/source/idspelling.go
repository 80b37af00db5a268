package source

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"winnow/internal/texts"
)

// contentID is the id of a row that has none. The other fields count, so that
// equal texts about different things stay apart from one command to the next;
// their order and the way that strings are escaped do not.
//
// Changing this function makes every such document a new job, to be paid for again.
func contentID(text []byte, others []field) string {
	hash := sha256.New()
	write := func(part []byte) {
		hash.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		hash.Write(part)
	}
	write(text)
	byName := func(a, b field) int { return strings.Compare(a.name, b.name) }
	for _, f := range slices.SortedStableFunc(slices.Values(others), byName) {
		write([]byte(f.name))
		if f.value.Kind() == '"' {
			write(unquote(f.value))
		} else {
			write(appendCompact(nil, f.value))
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:10])
}

// pathID turns a path into a valid id, keeping different paths apart.
func pathID(path string) string {
	id := printable(path)
	if len(id) > MaxIDBytes {
		return withDigest(id, []byte(path), 8)
	}
	return id
}

// withDigest ends an id with size bytes of the content's hash, shortening it if need be.
func withDigest(id string, content []byte, size int) string {
	suffix := fmt.Sprintf("#%.*x", size, sha256.Sum256(content))
	return texts.TruncateBytes(id, MaxIDBytes-len(suffix), "") + suffix
}

// printable spells out the bytes of a file's name that are not UTF-8, as in a URL.
func printable(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, "%%%02X", text[0])
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}
