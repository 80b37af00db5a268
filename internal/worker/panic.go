package worker

import (
	"fmt"
	"runtime/debug"
)

// panicError is a panic in the work on one job. It rejects that job, and the worker goes on.
type panicError struct {
	cause any
	stack []byte
}

func (p panicError) Error() string { return fmt.Sprint(p.cause) }

// recoverAsError must be deferred directly.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = panicError{cause, debug.Stack()}
	}
}
