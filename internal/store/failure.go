package store

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/jackc/pgx/v5/pgconn"

	"winnow/internal/store/internal/db"
)

// Some of Postgres's error codes.
const (
	insufficientPrivilege = "42501"
	undefinedTable        = "42P01"
	lockNotAvailable      = "55P03"
)

// failure is the kind of an error, which decides what is done about it.
type failure int

const (
	// An outage passes by itself: a lost connection, a restart, a deadlock.
	outage failure = iota
	// badData is a value that Postgres does not take. Only this can reject a document.
	badData
	// A refusal by the server lasts until an administrator acts: a missing privilege or column, a changed password.
	refusal
	// unexpected is all else, such as a value that the driver cannot encode.
	unexpected
)

func (f failure) mayBeOneRow() bool { return f == badData || f == unexpected }

func classify(err error) failure {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		f := classifyCode(pgErr.Code)
		if connecting && f != outage { // no row has been sent
			return refusal
		}
		return f
	}
	if connecting || isDisconnection(err) {
		return outage
	}
	return unexpected
}

// classifyCode goes by the class, which is the first two characters of a code.
func classifyCode(code string) failure {
	switch code[:min(2, len(code))] {
	case "08", "25", "40", "53", "55", "57", "58": // connection, read-only, deadlock, resources, lock, shutdown, disk
		return outage
	case "22", "23", "54": // bad data, a broken constraint, too large
		return badData
	case "0A", "26", "28", "3D", "3F", "42": // no such feature, statement, login, database, schema, privilege or object
		return refusal
	default:
		return unexpected
	}
}

func isDisconnection(err error) bool {
	if _, ok := errors.AsType[net.Error](err); ok {
		return true
	}
	for _, cause := range []error{io.EOF, io.ErrUnexpectedEOF, context.Canceled, pgconn.ErrConnClosed, db.ErrShared} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return pgconn.SafeToRetry(err) || pgconn.Timeout(err)
}

// IsDataError reports whether Postgres refused a value, so that trying again is useless.
func IsDataError(err error) bool { return classify(err) == badData }

// IsOutage reports whether an error will pass by itself.
func IsOutage(err error) bool { return classify(err) == outage }

func hasCode(err error, code string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == code
}
