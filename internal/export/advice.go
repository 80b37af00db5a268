package export

import (
	"errors"
	"fmt"
	"strings"
)

// advised is a problem whose remedy names a flag, and so is of use only on the command line.
type advised struct {
	error
	advice string
}

func (e advised) Error() string { return e.error.Error() + e.suffix() }
func (e advised) Unwrap() error { return e.error }

func (e advised) suffix() string { return "; " + e.advice }

// Advise makes an error that ends with advice for the command line.
func Advise(advice, format string, args ...any) error {
	return advised{fmt.Errorf(format, args...), advice}
}

// WithoutAdvice is an error's message, less what [Advise] has added.
func WithoutAdvice(err error) string {
	if e, ok := errors.AsType[advised](err); ok {
		return strings.ReplaceAll(err.Error(), e.suffix(), "")
	}
	return err.Error()
}
