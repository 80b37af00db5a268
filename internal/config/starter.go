package config

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

//go:embed starter
var starterFiles embed.FS

// WriteStarter writes a small project into dir, which it makes if need be, and
// returns the files' paths. If one of them exists, it writes nothing.
func WriteStarter(dir string) ([]string, error) {
	var paths, taken []string
	for _, name := range []string{"winnow.yaml", "product.schema.json", "products.jsonl"} {
		path := filepath.Join(dir, name)
		paths = append(paths, path)
		if _, err := os.Lstat(path); err == nil {
			taken = append(taken, path)
		}
	}
	if len(taken) > 0 {
		return nil, fmt.Errorf("%s: %w, so nothing was written; start in an empty folder", strings.Join(taken, ", "), fs.ErrExist)
	}
	starter, _ := fs.Sub(starterFiles, "starter") // The name is valid.
	err := os.CopyFS(filepath.Clean(dir), starter)
	if err == nil {
		return paths, nil
	}
	// Half a project would block the next try. But a file that has just appeared is somebody else's.
	if !errors.Is(err, fs.ErrExist) {
		for _, path := range paths {
			_ = os.Remove(path)
		}
	}
	return nil, err
}
