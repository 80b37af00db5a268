package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fileCases holds small files that are easy to convert wrongly.
const fileCases = "../internal/source/testdata/files"

// A fileCase says what a model must be shown of a file.
type fileCase struct {
	File           string
	Args           []string
	MustContain    []string `json:"must_contain"`
	MustNotContain []string `json:"must_not_contain"`
	MinImages      int      `json:"min_images"`
	// OrImage accepts an image of the page in place of the text, and OrRefused a reject.
	OrImage   bool `json:"or_image"`
	OrRefused bool `json:"or_refused"`
}

func TestFileCases(t *testing.T) {
	folder, err := filepath.Abs(fileCases)
	must(t, err)
	index, err := os.ReadFile(filepath.Join(folder, "index.jsonl"))
	must(t, err)
	p := newProject(t, settings{main: "images: true"})
	for line := range strings.Lines(string(index)) {
		var c fileCase
		must(t, json.Unmarshal([]byte(line), &c))
		before, batch := p.provider.count(), filepath.Base(c.File)
		outcomes := p.run(append(c.Args, filepath.Join(folder, c.File), "--batch", batch)...).exits(0).outcomes()
		if c.OrRefused && outcomes[0].Reason == "unreadable" {
			continue
		}
		images := 0
		for _, call := range p.provider.calls()[before:] {
			images += call.images()
		}
		if images < c.MinImages || images > 0 && c.MinImages == 0 && !c.OrImage {
			t.Errorf("%s: the model got %d images", c.File, images)
		}
		if !c.OrImage || images == 0 {
			c.check(t, p.query("SELECT document FROM jobs j JOIN winnow_private.job p ON p.id = j.job WHERE j.batch = '"+batch+"' ORDER BY p.sequence")+"\n")
		}
	}
}

func (c fileCase) check(t *testing.T, shown string) {
	t.Helper()
	rest := shown
	for _, part := range c.MustContain {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%s: %q is missing or out of order in:\n%s", c.File, part, shown)
			break
		}
	}
	lacks(t, c.File, shown, c.MustNotContain...)
}
