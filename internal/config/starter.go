package config

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

//go:embed starter
var starterFiles embed.FS

// seesImages matches the names of the model families that take images. An endpoint cannot be asked.
var seesImages = regexp.MustCompile(`(?i)gpt-(4o|4\.[15]|4-turbo|[5-9])|\bo[134](-pro)?(-20|$)|\bo4-mini|claude-(opus|sonnet|haiku|3-[57]-sonnet|3-opus|3-haiku)|` +
	`gemini|gemma-?[34]n?[-:](4|12|27|e)|llama-?4|grok-4|pixtral|mistral-(medium|small-3\.[1-9])|llava|vision|[\d-]vl\b`)

// WriteStarter writes a small project into dir, which it makes if need be, and
// returns the files' paths. If one of them exists, it writes nothing. model is
// the one that the environment names in place of the starter's own, or "".
func WriteStarter(dir, model string) ([]string, error) {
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
	if err == nil && model != "" && !seesImages.MatchString(model) {
		config, _ := fs.ReadFile(starter, "winnow.yaml") // It is embedded.
		err = os.WriteFile(paths[0], bytes.Replace(config, []byte("images: true"), []byte("# images: true"), 1), 0o600)
	}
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
