package worker

import (
	"context"
	"errors"
	"time"
)

// finalWriteTimeout is how long an aborted worker goes on trying to store the replies that it holds.
const finalWriteTimeout = 3 * time.Second

// errStopping says that a step was cut short because the worker is stopping.
var errStopping = errors.New("the worker is stopping")

// shutdown is the three stages of stopping, each of which implies those before.
type shutdown struct {
	// fetching ends when no new call may start.
	fetching context.Context
	// calling ends when calls in flight are abandoned.
	calling context.Context
	// writing ends when even finished calls can no longer be stored.
	writing context.Context
}

func newShutdown(stop, abort context.Context) (shutdown, context.CancelFunc) {
	fetching, stopFetching := context.WithCancel(stop)
	writing, stopWriting := context.WithCancel(context.WithoutCancel(abort))
	stopWatching := context.AfterFunc(abort, func() {
		stopFetching()
		time.AfterFunc(finalWriteTimeout, stopWriting)
	})
	return shutdown{fetching, abort, writing}, func() {
		stopWatching()
		stopWriting()
		stopFetching()
	}
}
