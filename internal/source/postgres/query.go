// Package postgres runs a user's query on the user's own database, and gives its rows as JSON values.
//
// All that it does is in one read-only transaction, and no statement has a name, so it works behind a pooler.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// begin fixes how values are written. It leaves the time zone and the order
// of a date's parts as they are, since they decide which rows a query selects.
const begin = `BEGIN READ ONLY;
	SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 1; SET LOCAL bytea_output = hex`

const syntaxError = "42601"

var errNotSelect = errors.New("only one SELECT statement can be an input")

// A Query has been checked by the server, and has not yet run. It is to be closed.
type Query struct {
	Columns []Column

	conn     *pgconn.PgConn
	password string
	sql      string
}

// A Column is a column of a query's result.
type Column struct {
	// Name is "" if it has none. Several columns may have the same.
	Name string
	// IsBinary says that it holds bytes, as a string of \x and hexadecimal digits.
	IsBinary bool

	hasTimeZone bool
}

// Prepare connects, and finds out the query's columns.
func Prepare(ctx context.Context, url, sql string) (*Query, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	q := &Query{password: config.Password, sql: sql}
	if q.conn, err = pgconn.ConnectConfig(ctx, config); err != nil {
		return nil, q.explain(ctx, err)
	}
	if err := q.describe(ctx); err != nil {
		q.Close()
		return nil, err
	}
	return q, nil
}

func (q *Query) describe(ctx context.Context) error {
	if err := q.conn.Exec(ctx, begin+"; SAVEPOINT start").Close(); err != nil {
		return q.explain(ctx, err)
	}
	// By itself, the statement gets errors that are about the user's own text, and cannot reach outside the parentheses.
	described, err := q.conn.Prepare(ctx, "", q.sql, nil)
	switch {
	case err != nil && strings.Contains(err.Error(), "multiple commands"):
		return errNotSelect
	case err != nil:
		return q.explain(ctx, err)
	case len(described.ParamOIDs) > 0:
		return errors.New("nothing gives $1 a value: write the value in its place")
	case len(described.Fields) == 0:
		return errNotSelect
	}
	for _, f := range described.Fields {
		c := Column{Name: f.Name, IsBinary: f.DataTypeOID == pgtype.ByteaOID, hasTimeZone: hasTimeZone(f.DataTypeOID)}
		if c.Name == "?column?" {
			c.Name = ""
		}
		q.Columns = append(q.Columns, c)
	}
	return q.dropTerminator(ctx)
}

// dropTerminator makes the statement fit to be a subquery. Only the server can tell the semicolon
// that ends it from those in strings and comments, so it is asked about each, from the last.
func (q *Query) dropTerminator(ctx context.Context) error {
	for end := len(q.sql); end >= 0; end = strings.LastIndexByte(q.sql, ';') {
		q.sql = q.sql[:end]
		_, err := q.conn.Prepare(ctx, "", q.selectJSON(nil), nil)
		if err == nil {
			return nil
		}
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == syntaxError {
			err = q.conn.Exec(ctx, "ROLLBACK TO start").Close()
		}
		if err != nil {
			return q.explain(ctx, err)
		}
	}
	return errNotSelect
}

// selectJSON has the server write the values, since it knows every type, the user's own too.
func (q *Query) selectJSON(columns []int) string {
	var names, values []string
	for i := range q.Columns {
		names = append(names, fmt.Sprint("c", i))
	}
	for _, i := range columns {
		values = append(values, "pg_catalog.to_json("+names[i]+")")
	}
	return fmt.Sprintf("SELECT %s FROM (%s\n) AS input(%s)", strings.Join(values, ", "), q.sql, strings.Join(names, ", "))
}

// Rows runs the query, and yields the values of some columns as they arrive. They are valid until the next row.
func (q *Query) Rows(ctx context.Context, columns []int) iter.Seq2[[][]byte, error] {
	return func(yield func([][]byte, error) bool) {
		running, stop := context.WithCancel(ctx)
		defer stop()
		result := q.conn.ExecParams(running, q.selectJSON(columns), nil, nil, nil, nil)
		for result.NextRow() {
			values := result.Values()
			for i, value := range values {
				if value == nil {
					values[i] = []byte("null")
				} else if q.Columns[columns[i]].hasTimeZone {
					values[i] = inUTC(value)
				}
			}
			if !yield(values, nil) {
				stop()
				_, _ = result.Close()
				return
			}
		}
		if _, err := result.Close(); err != nil {
			yield(nil, q.explain(ctx, err))
		}
	}
}
