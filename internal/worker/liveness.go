package worker

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"winnow/internal/store"
)

// liveness is a locked file named after a worker. The system unlocks it however
// the process ends, so whoever can see the file and lock it knows that the worker
// is dead. It only saves time: without it, a dead worker's lease runs out.
type liveness struct{ lock *flock.Flock }

func livenessPath(id store.WorkerID) string {
	return filepath.Join(os.TempDir(), fmt.Sprintf("winnow-worker-%d.lock", id))
}

func lockLiveness(id store.WorkerID) *liveness {
	lock := flock.New(livenessPath(id))
	if locked, _ := lock.TryLock(); !locked {
		removeLivenessFile(id) // an unlocked file would pass for a dead worker's
	}
	return &liveness{lock}
}

// unlock leaves the file behind as evidence, unless the ledger already knows that its owner has gone.
func (l *liveness) unlock(ledgerKnows bool) {
	if ledgerKnows {
		_ = os.Remove(l.lock.Path())
	}
	_ = l.lock.Close()
}

func isDead(id store.WorkerID) bool {
	lock := flock.New(livenessPath(id), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, _ := lock.TryRLock()
	return free
}

func removeLivenessFile(id store.WorkerID) { _ = os.Remove(livenessPath(id)) }
