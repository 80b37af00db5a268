//go:build unix

package tempfile

import (
	"os"
	"testing"
)

func TestAnOpenFileWorksAndHasNoName(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	file, err := New()
	if err != nil {
		t.Fatal(err)
	}
	if names, err := os.ReadDir(folder); err != nil || len(names) > 0 {
		t.Errorf("the folder holds %v (%v)", names, err)
	}
	if _, err := file.WriteString("kept"); err != nil {
		t.Fatal(err)
	}
	read := make([]byte, 4)
	if _, err := file.ReadAt(read, 0); err != nil || string(read) != "kept" {
		t.Errorf("read %q (%v)", read, err)
	}
	if err := file.Close(); err != nil {
		t.Error(err)
	}
}
