package jobs

import (
	"errors"
	"strings"

	"winnow/internal/local/disk"
)

// DiskFull returns the server's own error while it refuses clients because
// its disk is full, and otherwise nil. Only a server that Winnow runs says so.
func (q *Queue) DiskFull() error {
	if err := q.conn.LastError(); err != nil {
		if message := strings.TrimPrefix(err.Error(), "nats: "); strings.HasPrefix(message, disk.ErrFull.Error()) {
			return errors.New(message)
		}
	}
	return nil
}
