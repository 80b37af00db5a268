package store

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"winnow/internal/store/internal/db"
)

// Cell is one value of a query's result.
type Cell struct {
	// Text is the value as Postgres prints it, or nil for NULL. It is valid until the next row.
	Text []byte
	oid  uint32
}

// IsNumber reports whether the value is of a numeric type.
func (c Cell) IsNumber() bool {
	switch c.oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID:
		return true
	default:
		return false
	}
}

// Value is the cell as something that encodes to the JSON one would expect, with exact numbers.
func (c Cell) Value() any {
	switch {
	case c.Text == nil:
		return nil
	case c.oid == pgtype.BoolOID:
		return string(c.Text) == "t"
	case c.oid == pgtype.JSONOID, c.oid == pgtype.JSONBOID, c.IsNumber() && json.Valid(c.Text): // NaN is not JSON
		return json.RawMessage(c.Text)
	case c.oid == pgtype.TextArrayOID:
		var list []*string
		if pgtype.NewMap().Scan(c.oid, pgtype.TextFormatCode, c.Text, &list) == nil {
			return list
		}
	}
	return string(c.Text)
}

// Table receives a query's results as they arrive.
type Table interface {
	Start(columns []string) error
	Row(cells []Cell) error
	End() error
}

// Query runs a user's own SQL, with the views on the search path and under the server's
// own limits. It returns the status of the last statement that gave no table, such as "CREATE VIEW".
func (s *Store) Query(ctx context.Context, text string, table Table) (status string, err error) {
	pooled, err := s.pool.Acquire(ctx)
	if err != nil {
		return "", err
	}
	conn := pooled.Hijack().PgConn() // the statements may leave it in any state
	defer conn.Close(context.WithoutCancel(ctx))

	shared, setUp := s.BehindPooler(), "RESET ALL; SET search_path = "
	if shared {
		setUp = "BEGIN; SET LOCAL search_path = "
	}
	if err := conn.Exec(ctx, setUp+s.SearchPath()).Close(); err != nil {
		return "", err
	}
	status, leftOpen, err := copyResults(conn.Exec(ctx, text), table)
	if err == nil && shared && !leftOpen && conn.TxStatus() != db.Idle {
		// A pooler ends the session of a client that leaves inside a transaction.
		// So nothing that the statements have set reaches another client.
		err = conn.Exec(ctx, "COMMIT AND CHAIN").Close()
	}
	return status, err
}

// Schema is the quoted name of the schema that holds the views.
func (s *Store) Schema() string { return quoted(s.namespace) }

// SearchPath finds the views without their schema. A task's name hides no table of the user's.
func (s *Store) SearchPath() string {
	return s.Schema() + ",public," + quoted(s.namespace+recordsSuffix)
}

// copyResults also reports whether the statements began a transaction and did not commit it.
func copyResults(results *pgconn.MultiResultReader, table Table) (status string, leftOpen bool, err error) {
	for results.NextResult() {
		result := results.ResultReader()
		if result.FieldDescriptions() != nil {
			if err := copyRows(result, table); err != nil {
				return "", false, err
			}
		} else if tag, err := result.Close(); err == nil {
			status = tag.String()
			leftOpen = status == "BEGIN" || status == "START TRANSACTION" || leftOpen && status != "COMMIT"
		}
	}
	return status, leftOpen, results.Close()
}

func copyRows(result *pgconn.ResultReader, table Table) error {
	fields := result.FieldDescriptions()
	names, cells := make([]string, len(fields)), make([]Cell, len(fields))
	for i, field := range fields {
		names[i], cells[i].oid = field.Name, field.DataTypeOID
	}
	if err := table.Start(names); err != nil {
		return err
	}
	for result.NextRow() {
		for i, value := range result.Values() {
			cells[i].Text = value
		}
		if err := table.Row(cells); err != nil {
			return err
		}
	}
	if _, err := result.Close(); err != nil {
		return err
	}
	return table.End()
}

// IsQueryError reports whether Postgres found fault with a statement, as opposed to being away.
func IsQueryError(err error) bool {
	_, ok := errors.AsType[*pgconn.PgError](err)
	return ok
}
