package worker

import (
	"log/slog"
	"maps"
	"sync/atomic"
	"time"
)

// trouble follows an operation that is tried again and again. One failure is not worth
// a word, since a consumer is reset or a leader changes now and then. One goroutine
// at a time may note, and any may read.
type trouble struct {
	failures int
	latest   atomic.Pointer[string]
}

// note takes the result of a try.
func (t *trouble) note(err error) {
	if err == nil {
		t.failures = 0
		t.latest.Store(nil)
	} else if t.failures++; t.failures > 1 {
		t.latest.Store(new(err.Error()))
	}
}

// reason is empty unless the operation keeps failing.
func (t *trouble) reason() string {
	if latest := t.latest.Load(); latest != nil {
		return *latest
	}
	return ""
}

// warnings logs a warning once, however often it is given, and again only after its cause has been gone for a while.
type warnings struct {
	log       *slog.Logger
	lastGiven map[[2]string]time.Time
}

func (w *warnings) say(message, key, value string) {
	if _, said := w.lastGiven[[2]string{message, value}]; !said {
		w.log.Warn(message, key, value)
	}
	w.lastGiven[[2]string{message, value}] = time.Now()
}

func (w *warnings) forgetOld() {
	maps.DeleteFunc(w.lastGiven, func(_ [2]string, at time.Time) bool { return time.Since(at) > time.Minute })
}
