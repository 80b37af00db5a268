// Package archive lists the files in a zip archive, within the limits on unpacking. Nothing is written to disk.
package archive

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"winnow/internal/source/convert/limit"
)

const (
	// MaxRatio is half of the most that zip and gzip can do. Only the same bytes over and over come near it.
	MaxRatio = 500
	// maxRepackedRatio is for gzip files, which do not pack any further unless they are made to explode.
	maxRepackedRatio = 10
	maxEntries       = 1_000_000
	maxDepth         = 3 // of archives in one another
)

// IsZip reports whether a file's name is that of a zip archive.
func IsZip(name string) bool { return strings.EqualFold(path.Ext(name), ".zip") }

// IsJunk reports whether a name is hidden, or one that systems and editors leave behind.
func IsJunk(name string) bool {
	switch strings.ToLower(name) {
	case "thumbs.db", "ehthumbs.db", "desktop.ini", "$recycle.bin", "system volume information",
		"__macosx", "icon\r", "lost+found", "@eadir":
		return true
	}
	return sparkFiles.MatchString(name) || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") ||
		strings.HasSuffix(name, "~") || strings.HasSuffix(name, ":Zone.Identifier")
}

// sparkFiles matches what Spark and its kin write beside a table's rows.
var sparkFiles = regexp.MustCompile(`^_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_(vacuum)?\d+)$`)

// An Entry is a file in an archive.
type Entry struct {
	// Name is its path, with slashes and without "..". It is "" for the archive itself, and may not be UTF-8.
	Name string
	// Copy counts the entries that have this name, from 1.
	Copy int
	Size int64
	// IsJunk says that it is a link, or that it or a folder above it has such a name.
	IsJunk bool
	// Err is why it cannot be read. It wraps limit.ErrTooLong if that is its size.
	Err  error
	file *zip.File
}

// Open returns the entry's content, which is never longer than Size.
func (e Entry) Open() (io.ReadCloser, error) { return e.file.Open() }

// ReadAll returns the entry's content, unless it is longer than maxBytes.
func (e Entry) ReadAll(maxBytes int64) ([]byte, error) {
	if e.Size > maxBytes {
		return nil, limit.Errorf("the file is longer than the limit of %s", limit.Size(maxBytes))
	}
	data := bytes.NewBuffer(make([]byte, 0, e.Size+bytes.MinRead))
	err := e.WriteAll(data)
	return data.Bytes(), err
}

// WriteAll unpacks the entry. Only at its end can damage be told for sure.
func (e Entry) WriteAll(to io.Writer) error {
	content, err := e.Open()
	if err == nil {
		defer content.Close()
		_, err = io.Copy(to, content) //nolint:gosec // Entries has checked its size.
	}
	if err != nil {
		return fmt.Errorf("the file is damaged in its archive: %w", err)
	}
	return nil
}

// Entries yields an archive's files in the order of their names, and in place of an archive among them, its files.
// Any archive may unpack to allowance bytes, and a larger one to MaxRatio times its size.
//
// The fs.FS of package zip does not serve: it cannot open a name that is not UTF-8, and fails at one that is there twice.
func Entries(content io.ReaderAt, size, allowance int64) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		most := max(allowance, MaxRatio*size)
		l := lister{allowance: allowance, most: most, bytesLeft: most, entriesLeft: maxEntries, yield: yield}
		l.list(Entry{Copy: 1, Size: size}, content, 1)
	}
}

// A lister's limits are for an archive and all those inside it together.
type lister struct {
	allowance, most, bytesLeft int64
	entriesLeft                int
	yield                      func(Entry) bool
}

// list reports whether to go on.
func (l *lister) list(archive Entry, content io.ReaderAt, depth int) bool {
	entries, err := l.open(content, archive.Size)
	if archive.Err = err; err != nil {
		return l.yield(archive)
	}
	for _, e := range entries {
		if e.Name = path.Join(archive.Name, e.Name); !l.visit(e, depth) {
			return false
		}
	}
	return true
}

func (l *lister) visit(e Entry, depth int) bool {
	const innerFactor = 4 // an archive holds several documents, but must fit in memory
	switch {
	case e.Err != nil || e.IsJunk || !IsZip(e.Name):
	case depth == maxDepth:
		e.Err = limit.Errorf("it is inside more than the limit of %d archives", maxDepth-1)
	default:
		var data []byte
		if data, e.Err = e.ReadAll(innerFactor * l.allowance); e.Err == nil {
			return l.list(e, bytes.NewReader(data), depth+1)
		}
	}
	return l.yield(e)
}

// open goes by the sizes that entries declare, to which package zip holds them, so it unpacks nothing.
func (l *lister) open(content io.ReaderAt, size int64) (entries []Entry, _ error) {
	reader, err := zip.NewReader(content, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("the archive is damaged, or is not zip: %w", err)
	}
	if l.entriesLeft -= len(reader.File); l.entriesLeft < 0 {
		return nil, limit.Errorf("the archive has more than the limit of %d entries", maxEntries)
	}
	copies, left := map[string]int{}, l.bytesLeft
	for _, file := range reader.File {
		e := l.entryOf(file, size)
		if file.Mode().IsDir() || e.Name == "" || strings.HasSuffix(file.Name, `\`) && e.Size == 0 {
			continue
		}
		if e.Err == nil && !e.IsJunk {
			if left -= e.Size; left < 0 {
				return nil, limit.Errorf("the archive unpacks to more than the limit of %s", limit.Size(l.most))
			}
		}
		copies[e.Name]++
		e.Copy = copies[e.Name]
		entries = append(entries, e)
	}
	if l.bytesLeft = left; len(entries) == 0 {
		return nil, errors.New("the archive holds no files")
	}
	// As in a folder, a/b comes before a.txt.
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return strings.Compare(strings.ReplaceAll(a.Name, "/", "\x00"), strings.ReplaceAll(b.Name, "/", "\x00"))
	})
	return entries, nil
}

func (l *lister) entryOf(file *zip.File, archiveSize int64) Entry {
	name := strings.ReplaceAll(file.Name, "\x00", "%00")
	if utf8.ValidString(name) { // in Shift JIS and GBK, the same byte can be half of a character
		name = strings.ReplaceAll(name, `\`, "/")
	}
	name = path.Clean("/" + name)[1:]
	e := Entry{Name: name, file: file, IsJunk: !file.Mode().IsRegular() || slices.ContainsFunc(strings.Split(name, "/"), IsJunk)}
	packed := int64(min(file.CompressedSize64, uint64(archiveSize)))
	most := max(l.allowance, MaxRatio*packed)
	if strings.EqualFold(path.Ext(name), ".gz") {
		most = maxRepackedRatio * packed
	}
	const encrypted = 1
	switch {
	case file.Flags&encrypted != 0:
		e.Err = errors.New("the file is encrypted in its archive: unpack it")
	case file.Method != zip.Store && file.Method != zip.Deflate:
		e.Err = errors.New("the file is packed by a method other than deflate: unpack it")
	case file.UncompressedSize64 > uint64(most):
		e.Err = limit.Errorf("the file unpacks to more than the limit of %s", limit.Size(most))
	default:
		e.Size = int64(file.UncompressedSize64)
	}
	return e
}
