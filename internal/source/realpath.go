package source

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// realPath is an input's path as in Document.Path, or "" for a stream.
func realPath(name string, info fs.FileInfo) (string, error) {
	switch {
	case info.IsDir():
		return realFolder(name)
	case info.Mode().IsRegular():
		folder, own := filepath.Split(name)
		folder, err := realFolder(cmp.Or(folder, "."))
		return filepath.Join(folder, own), err
	default:
		return "", nil
	}
}

// realFolder avoids filepath.Abs, which would resolve a ".." that follows a link wrongly.
func realFolder(name string) (string, error) {
	name, err := filepath.EvalSymlinks(name)
	if err != nil || filepath.IsAbs(name) {
		return name, err
	}
	workDir, err := os.Getwd()
	if err == nil {
		workDir, err = filepath.EvalSymlinks(workDir)
	}
	return filepath.Join(workDir, name), err
}

// realPath needs no look at the disk, since a walk enters no linked folder.
func (f *file) realPath() string {
	if f.input.prefix != nil { // a key is not cleaned
		return f.input.resolved + strings.TrimPrefix(f.id, f.input.base)
	}
	return filepath.Join(f.input.resolved, filepath.FromSlash(strings.TrimPrefix(f.id, f.input.base)))
}

// idOf is the id that the input gives the file with that real path. It undoes [file.realPath].
func (in *input) idOf(realPath string) string {
	if in.prefix != nil {
		return in.base + strings.TrimPrefix(realPath, in.resolved)
	}
	return path.Join(in.base, filepath.ToSlash(strings.TrimPrefix(realPath, in.resolved)))
}

// placeOf is a key for an item's file and line, or "" if the command cannot read that place twice.
// Places share a table with ids, and the NUL keeps the two apart.
func (d *idAssigner) placeOf(f *file, it item) string {
	if f.stream || len(d.inputs) == 1 {
		return ""
	}
	return f.realPath() + "\x00" + it.unit + "\x00" + strconv.Itoa(it.line)
}

// earlier returns what was remembered of a place. Its count is 0 if nothing was.
func (d *idAssigner) earlier(place string) (idEntry, error) {
	if place == "" {
		return idEntry{}, nil
	}
	return d.seen.find(place)
}

func (d *idAssigner) remember(place string, what idEntry) (err error) {
	if place != "" {
		_, err = d.seen.add(place, what)
	}
	return err
}

// parent is what comes before the id of one of the input's files, to make a name that a person can find.
func (in *input) parent() string {
	if in.prefix != nil {
		return strings.TrimSuffix(in.resolved, in.base)
	}
	return strings.TrimSuffix(filepath.Join(in.path, "..", "x"), "x")
}
