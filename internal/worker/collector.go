package worker

import (
	"os"
	"runtime/debug"
)

// A worker keeps little and allocates much, and each collection scans the stacks of every call in
// flight. So the heap may grow to 3.5 times its live size, where Go's default is 2.
const gcPercent = 250

// tuneCollector makes garbage collection less frequent until memory nears a soft limit.
// A setting that the user has made in the environment stays.
func tuneCollector(o Options) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit(o))
	}
}

// softMemoryLimit keeps large documents from being multiplied by gcPercent. It is
// generous, since the collector would run all the time if live data reached it.
func softMemoryLimit(o Options) int64 {
	const base, forEachCall, copiesOfADocument = 1 << 30, 128 << 10, 4
	limit := base + copiesOfADocument*min(o.MaxHeldBytes, 1<<50) // so that it cannot overflow
	for _, m := range o.Config.Models {
		limit += forEachCall * int64(m.Gate.Concurrency)
	}
	return limit
}
