package worker

import (
	"runtime"
	"sync"
)

// pool is the few goroutines that parse and validate replies. The validator needs a deep
// stack, and growing one for every job took an eighth of a worker's CPU time.
type pool struct {
	work    chan func()
	stopped sync.WaitGroup
}

func newPool() *pool {
	p := &pool{work: make(chan func(), 1024)}
	for range runtime.GOMAXPROCS(0) {
		p.stopped.Go(func() {
			for f := range p.work {
				f()
			}
		})
	}
	return p
}

func (p *pool) stop() {
	close(p.work)
	p.stopped.Wait()
}

// do runs f in the pool and waits for it. It returns a [panicError] if f panics.
func (p *pool) do(f func()) error {
	done := make(chan error, 1)
	p.work <- func() {
		var err error
		defer func() { done <- err }()
		defer recoverAsError(&err)
		f()
	}
	return <-done
}
