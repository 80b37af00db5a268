package pdfium

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	gopdfium "github.com/klippa-app/go-pdfium"
	"github.com/samyfodil/wazy"

	"winnow/internal/source/convert/limit"
)

// failingEngine fails to compile some times, and has a cache folder of its own, which it returns.
func failingEngine(t *testing.T, failures int) (*engine, string) {
	t.Helper()
	pool, err := shared.start()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	folder, err := os.UserCacheDir()
	if err = errors.Join(err, os.MkdirAll(folder, 0o700)); err != nil {
		t.Fatal(err)
	}
	return &engine{compile: func(wazy.RuntimeConfig) (gopdfium.Pool, error) {
		if failures--; failures >= 0 {
			return nil, errors.New("no code")
		}
		return pool, nil
	}}, filepath.Join(folder, "winnow")
}

func TestAFailureToStartIsNotTheFilesAndIsNotKept(t *testing.T) {
	e, _ := failingEngine(t, 2)
	if _, err := e.newInstance(t.Context()); !errors.Is(err, limit.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
	if _, err := e.start(); err != nil {
		t.Errorf("then got %v", err)
	}
}

func TestADamagedCacheIsRemoved(t *testing.T) {
	e, folder := failingEngine(t, 1)
	_, err := e.start()
	if _, gone := os.Stat(filepath.Join(folder, "pdfium")); err != nil || !errors.Is(gone, os.ErrNotExist) {
		t.Errorf("got %v, and %v for the cache", err, gone)
	}
}

func TestACacheThatCannotBeMadeIsNotNeeded(t *testing.T) {
	e, folder := failingEngine(t, 0)
	if err := os.WriteFile(folder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := e.start(); err != nil {
		t.Error(err)
	}
}
