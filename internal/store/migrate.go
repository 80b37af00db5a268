package store

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"winnow/migrations"
)

// A namespace's name is that of its schema of views. With these it names the schemas of its tables and its typed views.
const privateSuffix, recordsSuffix = "_private", "_records"

var (
	namespacePattern = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,39}$`)
	// Postgres keeps the first for its schemas, and JetStream the others for its streams.
	reservedPrefix = regexp.MustCompile(`^(pg|kv|obj)_`)
)

// CheckNamespace reports a name that cannot serve as a schema, a stream and a subject.
func CheckNamespace(name string) error {
	if !namespacePattern.MatchString(name) || strings.HasSuffix(name, privateSuffix) || reservedPrefix.MatchString(name) {
		return fmt.Errorf("%q cannot name a namespace: use up to 40 lower-case letters, digits, _ and -, starting with a letter, and neither pg_, kv_ or obj_ first nor %s last", name, privateSuffix)
	}
	return nil
}

// migrate applies the missing migrations in one transaction. When none is
// missing it writes nothing, so a role that may only read can open the ledger.
func (s *Store) migrate(ctx context.Context) (migrated bool, err error) {
	names, err := fs.Glob(migrations.Files, "*.sql")
	if err != nil {
		return false, err
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		applied, err := s.lockSchema(ctx, tx)
		if err != nil {
			return err
		}
		if applied > len(names) {
			return fmt.Errorf("it is at version %d, and this program knows only %d: upgrade Winnow", applied, len(names))
		}
		if migrated = applied < len(names); migrated && applied > 0 {
			if _, err := s.checkAccess(ctx, tx); err != nil {
				return err
			}
		}
		for i, name := range names[applied:] {
			if err := s.apply(ctx, tx, applied+i+1, name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return tx.QueryRow(ctx, s.sql(`SELECT id::text FROM winnow_private.ledger`)).Scan(&s.id)
	})
	if err != nil {
		return false, fmt.Errorf("preparing the database: %w", s.withAdvice(err))
	}
	return migrated, nil
}

// lockSchema waits for any other process that is migrating, and returns how many migrations are applied.
func (s *Store) lockSchema(ctx context.Context, tx pgx.Tx) (applied int, err error) {
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext($1), 0)`, s.namespace); err != nil {
		return 0, err
	}
	var (
		exists   bool
		encoding string
	)
	// pg_tables is read afresh; to_regclass could answer from before the lock was granted.
	err = tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'migration'),
		       current_setting('server_encoding')`, s.namespace+privateSuffix).Scan(&exists, &encoding)
	switch {
	case err != nil:
		return 0, err
	case encoding != "UTF8":
		return 0, fmt.Errorf("its encoding is %s: create one with ENCODING 'UTF8'", encoding)
	case exists:
		err = tx.QueryRow(ctx, s.sql(`SELECT count(*) FROM winnow_private.migration`)).Scan(&applied)
		return applied, err
	}
	return 0, s.createSchemas(ctx, tx)
}

// createSchemas makes those that an administrator has not made, and the table of migrations.
func (s *Store) createSchemas(ctx context.Context, tx pgx.Tx) error {
	if other, ok := strings.CutSuffix(s.namespace, recordsSuffix); ok {
		return fmt.Errorf("a new namespace cannot end with %s, since the namespace %s would keep its typed views there", recordsSuffix, other)
	}
	a, err := s.checkAccess(ctx, tx)
	if err != nil {
		return err
	}
	for _, schema := range a.schemas {
		// Even with IF NOT EXISTS, this takes the privilege to create schemas.
		if !schema.Exists {
			if _, err := tx.Exec(ctx, `CREATE SCHEMA `+quoted(schema.Name)); err != nil {
				return err
			}
		}
	}
	_, err = tx.Exec(ctx, s.sql(`CREATE TABLE winnow_private.migration (n integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())`))
	return err
}

func (s *Store) apply(ctx context.Context, tx pgx.Tx, n int, name string) error {
	text, err := fs.ReadFile(migrations.Files, name)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, s.sql(string(text))); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, s.sql(`INSERT INTO winnow_private.migration VALUES ($1)`), n)
	return err
}
