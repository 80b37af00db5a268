package app

import (
	"errors"
	"fmt"

	"winnow/internal/store"
)

var (
	// ErrNotFound says that the ledger has no such batch or document.
	ErrNotFound = store.ErrNotFound
	// ErrNoBatch is [ErrNotFound] for a batch.
	ErrNoBatch = fmt.Errorf("the batch is %w", ErrNotFound)
	// ErrChanged says that a person's write was not stored: the job is not as she saw it, or she
	// gave no stamp and would replace somebody else's work. It comes inside an [InputError].
	ErrChanged = store.ErrChanged
)

// InputError is an error that the user can fix: in a setting, the config, a file or a form.
type InputError struct{ error }

func (e InputError) Unwrap() error { return e.error }

// ConfigError is an [InputError] in the config, or in a file that it names.
type ConfigError struct{ error }

func (e ConfigError) Unwrap() error { return e.error }

// IsOutage reports whether an error comes of a database that is away for now.
func IsOutage(err error) bool { return store.IsOutage(err) }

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
type notFoundError struct {
	message string
	kind    error
}

func (e notFoundError) Error() string { return e.message }
func (e notFoundError) Unwrap() error { return e.kind }

// notFoundf makes an [InputError] that is also [ErrNotFound].
func notFoundf(format string, args ...any) error {
	return InputError{notFoundError{fmt.Sprintf(format, args...), ErrNotFound}}
}

// AnyStamp takes the place of a stamp where a person means to write whatever has happened meanwhile.
const AnyStamp = store.AnyStamp

// aboutDocument makes [ErrChanged], or the refusal of an approval, an [InputError] that names the document. It returns other errors as they are.
func aboutDocument(id string, err error) error {
	if refusal, ok := errors.AsType[store.NotApprovableError](err); ok {
		return Invalidf("%s: %w", id, refusal)
	} else if errors.Is(err, ErrChanged) {
		return Invalidf("%s: %w", id, err)
	}
	return err
}

// changedError is [ErrChanged] with a message of its own.
type changedError string

func (e changedError) Error() string { return string(e) }
func (changedError) Unwrap() error   { return ErrChanged }
