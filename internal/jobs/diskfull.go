package jobs

import (
	"errors"
	"strings"

	"winnow/internal/local/disk"
)

// DiskFull returns the server's own words while it turns clients away because
// its disk is full, and otherwise nil. Only a server that Winnow runs says so.
func (q *Queue) DiskFull() error {
	if err := q.conn.LastError(); err != nil {
		if words := strings.TrimPrefix(err.Error(), "nats: "); strings.HasPrefix(words, disk.ErrFull.Error()) {
			return errors.New(words)
		}
	}
	return nil
}
