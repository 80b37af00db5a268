package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"winnow/internal/redact"
)

const (
	connectTimeout = 10 * time.Second
	// cancelTimeout is how long the server gets to confirm that it has stopped.
	cancelTimeout = 3 * time.Second
)

// ErrUnavailable is wrapped by the errors that the same query may not meet again.
var ErrUnavailable = errors.New("the database did not answer the query in full")

// errURL repeats nothing of the URL, since any part of a misread one may be the password.
var errURL = errors.New("the URL of the query's database is not valid, or names a file that cannot be read. " +
	"Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for @, %2F for /, %3F for ?, %23 for # and %25 for % in a password")

// strayAt matches a URL whose password would be taken in part for a host or a database, which errors name.
var strayAt = regexp.MustCompile(`^\w+://.*[@/?#].*@`)

func parseURL(url string) (*pgconn.Config, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || strayAt.MatchString(url) {
		return nil, errURL
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "winnow query")
	config.RuntimeParams["client_encoding"] = "UTF8"
	// A server does not notice that its client has gone until the query has a row to send.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelTimeout}
	}
	return &config.Config, nil
}

// Close ends the transaction, so that a pooler can use its session again, and disconnects.
func (q *Query) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), cancelTimeout)
	defer cancel()
	_ = q.conn.Exec(ctx, "ROLLBACK").Close() // so does a disconnection
	_ = q.conn.Close(ctx)
}

// passingClasses start the codes of errors about the connection, conflicts, resources, an operator's action and the system.
var passingClasses = []string{"08", "40", "53", "55", "57", "58"}

// explain makes an error from the connection fit to be shown.
func (q *Query) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	message := err.Error()
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if refused {
		message = strings.TrimSuffix(refusal.Message+". "+refusal.Hint, ". ")
	}
	message = redact.New(q.password).String(message)
	if refused && !slices.ContainsFunc(passingClasses, func(class string) bool { return strings.HasPrefix(refusal.Code, class) }) {
		return errors.New(message)
	}
	return fmt.Errorf("%w: %s", ErrUnavailable, message)
}
