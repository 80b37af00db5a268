package worker

import "runtime"

// pool is the few goroutines that check replies and decide the next steps. Both need a deep
// stack, and growing one for every job is costly: docs/performance.md has the measurement.
type pool chan func()

func newPool() pool {
	p := make(pool, 1024)
	for range runtime.GOMAXPROCS(0) {
		go func() {
			for f := range p {
				f()
			}
		}()
	}
	return p
}

func (p pool) stop() { close(p) }

// do runs f in the pool and waits for it. It returns a [panicError] if f panics.
func (p pool) do(f func()) error {
	done := make(chan error, 1)
	p <- func() {
		var err error
		defer func() { done <- err }()
		defer recoverAsError(&err)
		f()
	}
	return <-done
}
