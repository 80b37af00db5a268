package worker

import (
	"os"
	"runtime/debug"
)

const gcPercent = 250

// relaxCollector makes garbage collection less frequent. A worker keeps little and allocates much, and
// each collection scans the stacks of every call in flight. The user's GOGC and GOMEMLIMIT still apply.
func relaxCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
