package app

import (
	"fmt"

	"winnow/internal/store"
)

var (
	// ErrNotFound says that the ledger has no such batch or document.
	ErrNotFound = store.ErrNotFound
	// ErrAnswered says that somebody else has answered a question first.
	ErrAnswered = store.ErrAnswered
)

// InputError is an error that the user can fix: in a setting, the config, a file or a form.
type InputError struct{ error }

func (e InputError) Unwrap() error { return e.error }

// Invalid marks an error as an [InputError]. It returns nil for nil.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return InputError{err}
}

// Invalidf makes an [InputError].
func Invalidf(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }

// notFoundError is [ErrNotFound] with a message of its own.
type notFoundError string

func (e notFoundError) Error() string { return string(e) }
func (notFoundError) Unwrap() error   { return ErrNotFound }

// notFoundf makes an [InputError] that is also [ErrNotFound].
func notFoundf(format string, args ...any) error {
	return InputError{notFoundError(fmt.Sprintf(format, args...))}
}
