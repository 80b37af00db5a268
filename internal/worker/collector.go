package worker

import (
	"os"
	"runtime/debug"
)

// A worker keeps little and allocates much, and each collection scans the stacks of every call in
// flight. So the heap may grow to 5 times its live size, where Go's default is 2. With thousands
// of calls that would be too much memory, and it may grow to 3.5 times.
const (
	gcPercent            = 400
	gcPercentOfManyCalls = 250
	manyCalls            = 2000
)

// tuneCollector makes garbage collection less frequent until memory nears a soft limit.
// A setting that the user has made in the environment stays.
func tuneCollector(o Options) {
	calls := 0
	for _, m := range o.Config.Models {
		calls += m.Gate.Concurrency
	}
	if os.Getenv("GOGC") == "" {
		percent := gcPercent
		if calls >= manyCalls {
			percent = gcPercentOfManyCalls
		}
		debug.SetGCPercent(percent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit(o.MaxHeldBytes, calls))
	}
}

// softMemoryLimit keeps large documents from being multiplied by gcPercent. It is
// generous, since the collector would run all the time if live data reached it.
func softMemoryLimit(heldBytes int64, calls int) int64 {
	const base, forEachCall, copiesOfADocument = 1 << 30, 128 << 10, 4
	return base + forEachCall*int64(calls) + copiesOfADocument*min(heldBytes, 1<<50) // so that it cannot overflow
}
