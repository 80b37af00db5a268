package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"winnow/internal/charset"
)

const maxFileBytes = 8 << 20

// readText reads a file as UTF-8 with \n line ends, however it was saved, and
// adds it to the config's Files. Its errors do not repeat the path.
func (l *loader) readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", withoutPath(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(charset.UTF8.NewReader(file), maxFileBytes+1))
	switch {
	case err != nil:
		return "", withoutPath(err)
	case len(data) > maxFileBytes:
		return "", fmt.Errorf("the file is larger than %d MiB", maxFileBytes>>20)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	const notText = "line %d is not UTF-8 text; save the file as UTF-8"
	// UTF-16 without a byte-order mark can be valid UTF-8, but it is full of NULs.
	if before, _, found := strings.Cut(text, "\x00"); found {
		return "", fmt.Errorf(notText, 1+strings.Count(before, "\n"))
	}
	if invalid, ok := errors.AsType[*charset.Error](charset.UTF8.Check([]byte(text))); ok {
		return "", fmt.Errorf(notText, invalid.Line)
	}
	if !slices.Contains(l.config.Files, path) {
		l.config.Files = append(l.config.Files, path)
	}
	return text, nil
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// resolve finds a path that the config file gives, with either kind of slash.
func (l *loader) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(l.file), strings.ReplaceAll(path, `\`, "/"))
}
