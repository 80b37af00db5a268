package worker

import (
	"log/slog"
	"maps"
	"sync/atomic"
	"time"
)

// repeatedError follows an operation that is tried again and again. A single failure is not
// reported, since a consumer is reset or a leader changes now and then. One goroutine
// at a time may call note, and any may call reason.
type repeatedError struct {
	failures atomic.Int64
	latest   atomic.Pointer[string]
}

// note takes the result of a try.
func (r *repeatedError) note(err error) {
	if err == nil {
		r.failures.Store(0)
		r.latest.Store(nil)
	} else if r.failures.Add(1) > 1 {
		r.latest.Store(new(err.Error()))
	}
}

// reason is empty unless the operation keeps failing.
func (r *repeatedError) reason() string {
	if latest := r.latest.Load(); latest != nil {
		return *latest
	}
	return ""
}

// warnings logs a warning once, and again only after its cause has been gone for a while.
type warnings struct {
	log       *slog.Logger
	lastGiven map[[2]string]time.Time
}

func newWarnings(log *slog.Logger) warnings { return warnings{log, map[[2]string]time.Time{}} }

func (w *warnings) warnOnce(message, key, value string) {
	if _, said := w.lastGiven[[2]string{message, value}]; !said {
		w.log.Warn(message, key, value)
	}
	w.lastGiven[[2]string{message, value}] = time.Now()
}

func (w *warnings) forgetOld() {
	maps.DeleteFunc(w.lastGiven, func(_ [2]string, at time.Time) bool { return time.Since(at) > time.Minute })
}
