package source

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"winnow/internal/source/convert/archive"
)

// A walker lists the files under one input, in the order of their names.
type walker struct {
	input        *input
	skipPaths    []string // absolute; these catch a file made after the walk began
	skipFiles    []fs.FileInfo
	workDir      string
	maxFileBytes int64
	skipped      func()
	yield        func(*file) bool
}

func newWalker(in *input, s *settings, skipped func(), yield func(*file) bool) *walker {
	w := &walker{input: in, skipFiles: slices.Clone(s.SkipFiles), maxFileBytes: s.MaxFileBytes, skipped: skipped, yield: yield}
	w.workDir, _ = os.Getwd()
	for _, name := range s.Skip {
		w.skipPaths = append(w.skipPaths, w.absolute(name))
		if info, err := os.Stat(name); err == nil {
			w.skipFiles = append(w.skipFiles, info)
		}
	}
	return w
}

func (w *walker) absolute(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(w.workDir, name)
}

// walk lists one folder, and reports whether to go on.
func (w *walker) walk(folder, id string) bool {
	names, err := sortedNames(folder)
	if err != nil {
		return w.yield(&file{name: folder, id: id, input: w.input, err: err})
	}
	// Not filepath.Join, which would resolve a ".." that follows a link wrongly.
	prefix := strings.TrimSuffix(folder, string(filepath.Separator)) + string(filepath.Separator)
	for _, name := range names {
		if archive.IsJunk(name) {
			w.skipped()
		} else if !w.visit(prefix+name, path.Join(id, name)) {
			return false
		}
	}
	return true
}

func (w *walker) visit(name, id string) bool {
	info, err := os.Lstat(name)
	link := err == nil && info.Mode()&fs.ModeSymlink != 0
	if link {
		info, err = os.Stat(name)
	}
	switch {
	case slices.Contains(w.skipPaths, w.absolute(name)):
	case err != nil:
		return w.yield(&file{name: name, id: id, input: w.input, err: err})
	case slices.ContainsFunc(w.skipFiles, sameAs(info)):
	case info.IsDir() && !link: // a linked folder may lead in a circle
		return w.walk(name, id)
	case info.Mode().IsRegular() && archive.IsZip(name):
		return w.walkArchive(name, id, info)
	case info.Mode().IsRegular():
		return w.yield(&file{name: name, id: id, input: w.input, format: formatOf(name), size: info.Size(), modified: info.ModTime(), listed: true})
	}
	w.skipped()
	return true
}

// sortedNames is lighter than os.ReadDir, which matters in a folder of 100,000 files.
func sortedNames(folder string) ([]string, error) {
	dir, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	slices.Sort(names)
	return names, err
}
