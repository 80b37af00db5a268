package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"winnow/internal/source/convert/archive"
)

// walkArchive lists a zip archive as a folder, and reports whether to go on. Its files can be opened until then.
func (w *walker) walkArchive(name, id string, info fs.FileInfo) bool {
	content, err := os.Open(name)
	if err != nil {
		return w.yield(&file{name: name, id: id, input: w.input, err: err})
	}
	defer content.Close()
	return w.walkEntries(name, id, content, info.Size(), info.ModTime())
}

func (w *walker) walkEntries(name, id string, content io.ReaderAt, size int64, modified time.Time) bool {
	for entry := range archive.Entries(content, size, w.maxFileBytes) {
		if entry.IsJunk {
			w.skipped()
			continue
		}
		own := numbered(entry.Name, uint32(entry.Copy))
		f := &file{
			name: strings.TrimSuffix(name+"/"+own, "/"), id: strings.TrimSuffix(id+"/"+own, "/"), input: w.input,
			format: formatOf(entry.Name), size: entry.Size, modified: modified, listed: true,
		}
		if entry.Name != "" {
			f.entry = &entry
		}
		if entry.Err != nil {
			f.err = problemOf(entry.Err)
		}
		if !w.yield(f) {
			return false
		}
	}
	return true
}

// openEntry opens a file in an archive. One of rows is first checked to its end, since
// damage shows only there, when the rows that it has altered would have been sent.
func (f *file) openEntry() (io.Reader, error) {
	if f.entry.Err != nil {
		return nil, f.entry.Err
	}
	if f.format.rows {
		if err := f.entry.WriteAll(io.Discard); err != nil {
			return nil, problemOf(err)
		}
	}
	content, err := f.entry.Open()
	if err != nil {
		return nil, damagedEntry(err)
	}
	f.closers = append(f.closers, content)
	return entryReader{content}, nil
}

// An entryReader reports damage as a problem, which rejects only that file.
type entryReader struct{ io.Reader }

func (r entryReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, damagedEntry(err)
	}
	return n, err
}

func damagedEntry(err error) error { return unreadable("the file is damaged in its archive: %v", err) }
