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

	"winnow/internal/source/convert/limit"
)

const (
	maxMemory    = 512 << 20 // for one document
	wasmPageSize = 64 << 10
)

// An engine is PDFium once it is compiled, which is when the first PDF comes.
type engine struct {
	compile func(wazy.RuntimeConfig) (gopdfium.Pool, error)
	mutex   sync.Mutex
	pool    gopdfium.Pool
}

var shared = engine{compile: compile}

// newInstance returns a PDFium with memory of its own, which no other document has touched.
func (e *engine) newInstance(ctx context.Context) (instance gopdfium.Pdfium, err error) {
	pool, err := e.start()
	if err == nil {
		instance, err = pool.GetInstanceWithContext(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: PDFium: %w", limit.ErrUnavailable, err)
	}
	return instance, nil
}

// start keeps no failure, so that the next document tries again.
func (e *engine) start() (_ gopdfium.Pool, err error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.pool == nil {
		e.pool = e.compileCached()
	}
	if e.pool == nil {
		e.pool, err = e.compile(wazy.NewRuntimeConfig())
	}
	return e.pool, err
}

// compileCached saves later commands some seconds. It returns nil if the cache is unusable, and removes a damaged one.
func (e *engine) compileCached() gopdfium.Pool {
	folder, err := os.UserCacheDir()
	if err != nil {
		return nil
	}
	folder = filepath.Join(folder, "winnow", "pdfium")
	cache, err := wazy.NewCompilationCacheWithDir(folder)
	if err != nil {
		return nil
	}
	pool, err := e.compile(wazy.NewRuntimeConfig().WithCompilationCache(cache))
	if err != nil {
		_ = os.RemoveAll(folder) // one that stays is passed over again
	}
	return pool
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
