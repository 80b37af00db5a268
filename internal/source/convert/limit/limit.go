// Package limit has the errors by which a converter refuses a file.
package limit

import (
	"errors"
	"fmt"
	"time"
)

// Time is how long one file may take.
const Time = 5 * time.Minute

// ErrTooLong is wrapped by every error that is about size.
var ErrTooLong = errors.New("the document is too long")

// ErrUnavailable is wrapped by an error that says nothing of the file: its converter could not be started.
var ErrUnavailable = errors.New("the converter cannot be started")

type sizeError string

func (e sizeError) Error() string { return string(e) }
func (sizeError) Unwrap() error   { return ErrTooLong }

// Errorf returns ErrTooLong in words that name the limit.
func Errorf(format string, args ...any) error { return sizeError(fmt.Sprintf(format, args...)) }

// Size writes a limit in bytes for people.
func Size[N int | int64](bytes N) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}

// Recover is deferred around decoders: a file that makes one panic must not stop a worker.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	}
}
