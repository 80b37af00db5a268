package pdf

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	pdfiumMemory = 512 << 20 // for one document
	wasmPageSize = 64 << 10
)

// pdfiumPool compiles PDFium when the first PDF comes. That takes seconds, so
// the result is kept for later commands where the user has a cache folder.
var pdfiumPool = sync.OnceValues(func() (pdfium.Pool, error) {
	if pool, err := startCachedPDFium(); err == nil {
		return pool, nil
	}
	return startPDFium(wazero.NewRuntimeConfig())
})

func startCachedPDFium() (pdfium.Pool, error) {
	folder, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(folder, "winnow", "pdfium"))
	if err != nil {
		return nil, err
	}
	return startPDFium(wazero.NewRuntimeConfig().WithCompilationCache(cache))
}

func startPDFium(config wazero.RuntimeConfig) (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal: runtime.GOMAXPROCS(0),
		FSConfig: wazero.NewFSConfig(), // nothing is mounted; nil would mount the root
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: config.
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(pdfiumMemory / wasmPageSize).
			WithCloseOnContextDone(true), // lets Kill stop a call that is running
	})
}

// newPDFium returns an instance with memory of its own, which no other document has touched.
func newPDFium(ctx context.Context) (pdfium.Pdfium, error) {
	pool, err := pdfiumPool()
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	return pool.GetInstanceWithContext(ctx)
}

// useUntil runs use, and then discards the instance. The end of ctx cuts use short.
func useUntil(ctx context.Context, instance pdfium.Pdfium, use func() error) error {
	// Close would run code in an instance that may be broken, only to free memory that goes anyway.
	kill := sync.OnceValue(instance.Kill)
	defer context.AfterFunc(ctx, func() { _ = kill() })()
	defer func() { _ = kill() }()
	err := use()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
