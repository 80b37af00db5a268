package source

import (
	"fmt"
	"sync"

	"winnow/internal/display"
)

// omissions are the files that were left out, or whose rows could not all be read. A count of rejects would hide how much is missing.
type omissions struct {
	mu    sync.Mutex
	count int
	first string
}

func (o *omissions) add(why string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.count++; o.count == 1 {
		o.first = printable(why)
	}
}

// Incomplete returns an error if Documents has gone on without an object, or without some of a file's rows.
// It may be called from any goroutine.
func (r *Reader) Incomplete() error {
	o := &r.settings.omissions
	o.mu.Lock()
	defer o.mu.Unlock()
	switch o.count {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("part of the input is missing: %s", o.first)
	default:
		return fmt.Errorf("part of the input is missing, since %s could not be read in full. The first: %s", display.Count(o.count, "file"), o.first)
	}
}
