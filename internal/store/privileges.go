package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// access is what a role may do, as far as migrations need it.
type access struct {
	role, database   string
	mayCreateSchemas bool
	schemas          []schemaAccess
	// records is for the typed views, which Winnow can do without.
	records schemaAccess
	// otherOwner owns the ledger's tables, if they exist and the role does not have its privileges.
	otherOwner string
}

type schemaAccess struct {
	Name              string
	Exists, MayCreate bool
}

// missing returns the statement that lets a role create things in the schema, or "" if it needs none.
func (s schemaAccess) missing(role string, mayCreateSchemas bool) string {
	switch {
	case !s.Exists && !mayCreateSchemas:
		return fmt.Sprintf("CREATE SCHEMA %s AUTHORIZATION %s;", quoted(s.Name), role)
	case s.Exists && !s.MayCreate:
		return fmt.Sprintf("GRANT USAGE, CREATE ON SCHEMA %s TO %s;", quoted(s.Name), role)
	default:
		return ""
	}
}

// checkAccess fails if the role may not migrate.
func (s *Store) checkAccess(ctx context.Context, tx pgx.Tx) (access, error) {
	a := access{role: s.pool.Role}
	err := tx.QueryRow(ctx, `
		SELECT current_database(), has_database_privilege(current_database(), 'CREATE'), coalesce((
			SELECT tableowner FROM pg_tables
			WHERE schemaname = $1 AND tablename = 'migration' AND NOT pg_has_role(tableowner, 'USAGE')), '')`,
		s.namespace+privateSuffix).Scan(&a.database, &a.mayCreateSchemas, &a.otherOwner)
	if err != nil {
		return a, err
	}
	rows, _ := tx.Query(ctx, `
		SELECT name, n.oid IS NOT NULL, coalesce(has_schema_privilege(n.oid, 'USAGE') AND has_schema_privilege(n.oid, 'CREATE'), false)
		FROM unnest($1::text[]) AS name LEFT JOIN pg_namespace n ON n.nspname = name ORDER BY name COLLATE "C"`,
		[]string{s.namespace, s.namespace + privateSuffix, s.namespace + recordsSuffix})
	schemas, err := pgx.CollectRows(rows, pgx.RowToStructByPos[schemaAccess])
	if err != nil {
		return a, err
	}
	a.schemas, a.records = schemas[:2], schemas[2]
	return a, a.check()
}

// check says all that keeps the role from migrating, with the statements that fix it.
func (a access) check() error {
	role := quoted(a.role)
	if a.otherOwner != "" {
		return fmt.Errorf("its tables need an upgrade, which only their owner may make: run `winnow status` once as the role %s, not %s",
			quoted(a.otherOwner), role)
	}
	var statements []string
	for _, schema := range a.schemas {
		if missing := schema.missing(role, a.mayCreateSchemas); missing != "" {
			statements = append(statements, missing)
		}
	}
	if statements == nil {
		return nil
	}
	if missing := a.records.missing(role, a.mayCreateSchemas); missing != "" {
		statements = append(statements, missing)
	}
	return fmt.Errorf("the role %s may not create Winnow's tables in the database %s. %s", role, quoted(a.database), askAdministrator(statements...))
}

// withAdvice adds to a missing privilege the statements that grant all that a worker needs.
func (s *Store) withAdvice(err error) error {
	if !hasCode(err, insufficientPrivilege) {
		return err
	}
	schemas := fmt.Sprintf("SCHEMA %s, %s TO %s;", quoted(s.namespace), quoted(s.namespace+privateSuffix), quoted(s.pool.Role))
	return fmt.Errorf("%w. %s", err, askAdministrator(
		"GRANT USAGE ON "+schemas,
		"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN "+schemas,
		"GRANT USAGE ON ALL SEQUENCES IN "+schemas))
}

func askAdministrator(statements ...string) string {
	return "Have an administrator run: " + strings.Join(statements, " ")
}
