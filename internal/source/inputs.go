package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"winnow/internal/source/bucket"
	"winnow/internal/source/convert"
	"winnow/internal/source/convert/archive"
)

const stdinArg = "-"

// An input is one argument: a file, a folder, a part of a bucket, a pipe or standard input.
type input struct {
	index    int // among the command's inputs
	path     string
	resolved string      // as in Document.Path; "" for a stream
	base     string      // its own name, with which the ids of its files start
	info     fs.FileInfo // nil for standard input and a bucket
	prefix   *prefix     // set for a bucket
	stream   *file       // set by check for what can be read only once
	// holdsDocuments reports whether a folder or an archive has a file that is converted, such as a PDF.
	holdsDocuments func() bool
}

func resolveInputs(args []string, s *settings) ([]*input, error) {
	if len(args) == 0 {
		return nil, errors.New("no input: name a file, a folder, an s3:// prefix, or - for standard input")
	}
	inputs := make([]*input, len(args))
	for i, arg := range args {
		inputs[i] = &input{index: i, path: arg}
		inputs[i].holdsDocuments = sync.OnceValue(func() bool { return inputs[i].findsDocument(s) })
		if strings.HasPrefix(arg, bucket.Scheme) {
			if err := inputs[i].resolvePrefix(s); err != nil {
				return nil, err
			}
			continue
		}
		if arg == stdinArg {
			if slices.Index(args, arg) != i {
				return nil, errors.New("standard input (-) is named twice")
			}
			continue
		}
		info, err := os.Stat(arg)
		if err != nil {
			return nil, fmt.Errorf("input %q: %w", arg, withoutPath(err))
		}
		if info.Mode().IsRegular() && slices.ContainsFunc(s.SkipFiles, sameAs(info)) {
			return nil, fmt.Errorf("input %q is also this command's output", arg)
		}
		abs, err := filepath.Abs(arg)
		if err == nil {
			inputs[i].resolved, err = realPath(arg, info)
		}
		if err != nil {
			return nil, fmt.Errorf("input %q: %w", arg, err)
		}
		inputs[i].info, inputs[i].base = info, filepath.Base(abs)
	}
	return inputs, nil
}

// check looks at the start of the input's files, for mistakes that the user has to fix.
func (in *input) check(s *settings) error {
	switch {
	case in.prefix != nil: // each object is checked once it is downloaded
		return nil
	case in.info == nil:
		return in.checkStream(&file{name: "standard input"}, s.Stdin, s)
	case in.info.IsDir(), in.isArchive(s):
		return in.checkFolder(s)
	case in.info.Mode().IsRegular():
		return in.file(s).check(s)
	default:
		pipe, err := os.Open(in.path)
		if err != nil {
			return fmt.Errorf("%s: %w", in.path, withoutPath(err))
		}
		return in.checkStream(&file{name: in.path, closers: []io.Closer{pipe}}, pipe, s)
	}
}

// checkStream keeps the items that it has opened, since a stream cannot be opened again.
func (in *input) checkStream(f *file, content io.Reader, s *settings) error {
	f.format, f.stream = s.formatOfNamed(f.name), true
	f.opened, f.err = f.format.open(f, content, s)
	in.stream = f
	return f.commandError(f.err)
}

// formatOfNamed is the format of an input that is not a folder.
func (s *settings) formatOfNamed(name string) format {
	if s.Format != "" {
		return formatOf("." + s.Format)
	}
	return formatOf(name)
}

func (in *input) checkFolder(s *settings) error {
	for f := range in.files(s, func() {}) {
		if f.err != nil && f.name == in.path {
			return f.commandError(f.err)
		}
		if err := f.checkListed(s); err != nil {
			return err
		}
	}
	return nil
}

func (in *input) findsDocument(s *settings) bool {
	for f := range in.files(s, func() {}) {
		if !f.format.rows && convert.TypeOf(f.id) != "" {
			return true
		}
	}
	return false
}

func (in *input) isArchive(s *settings) bool {
	return in.info.Mode().IsRegular() && s.Format == "" && archive.IsZip(in.path)
}

func (in *input) file(s *settings) *file {
	return &file{name: in.path, id: in.base, input: in, format: s.formatOfNamed(in.path), size: in.info.Size(), modified: in.info.ModTime()}
}

// files lists the input, calling skipped for each entry that it leaves out.
func (in *input) files(s *settings, skipped func()) iter.Seq[*file] {
	return func(yield func(*file) bool) {
		switch {
		case in.stream != nil:
			yield(in.stream)
		case in.prefix != nil:
			in.objectFiles(s, skipped, yield)
		case in.info.IsDir():
			newWalker(in, s, skipped, yield).walk(in.path, in.base)
		case in.isArchive(s):
			newWalker(in, s, skipped, yield).walkArchive(in.path, in.base, in.info)
		default:
			yield(in.file(s))
		}
	}
}

// withoutPath drops the operation and the path from an error that is about to get a better prefix.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func sameAs(info fs.FileInfo) func(fs.FileInfo) bool {
	return func(other fs.FileInfo) bool { return os.SameFile(info, other) }
}
