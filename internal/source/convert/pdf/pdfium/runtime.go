package pdfium

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	gopdfium "github.com/klippa-app/go-pdfium"
	backend "github.com/klippa-app/go-pdfium/experimental/wazy"
	"github.com/samyfodil/wazy"
	"github.com/samyfodil/wazy/api"
)

const (
	maxMemory    = 512 << 20 // for one document
	wasmPageSize = 64 << 10
)

// pool compiles PDFium when the first PDF comes. That takes seconds, so
// the result is kept for later commands where the user has a cache folder.
var pool = sync.OnceValues(func() (gopdfium.Pool, error) {
	if pool, err := compileCached(); err == nil {
		return pool, nil
	}
	return compile(wazy.NewRuntimeConfig())
})

func compileCached() (gopdfium.Pool, error) {
	folder, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache, err := wazy.NewCompilationCacheWithDir(filepath.Join(folder, "winnow", "pdfium"))
	if err != nil {
		return nil, err
	}
	return compile(wazy.NewRuntimeConfig().WithCompilationCache(cache))
}

func compile(config wazy.RuntimeConfig) (gopdfium.Pool, error) {
	return backend.Init(backend.Config{
		Context:  api.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal: -1,                 // package convert limits how many files are read at once
		FSConfig: wazy.NewFSConfig(), // nothing is mounted; nil would mount the root
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: config.
			WithCoreFeatures(api.CoreFeaturesV2 | api.CoreFeatureExceptionHandling).
			WithMemoryLimitPages(maxMemory / wasmPageSize),
	})
}

// newInstance returns a PDFium with memory of its own, which no other document has touched.
func newInstance(ctx context.Context) (gopdfium.Pdfium, error) {
	pool, err := pool()
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	return pool.GetInstanceWithContext(ctx)
}
