package store

import (
	"context"
	"fmt"
)

// prepareSchema waits until no other process is changing the typed views. It has the transaction act as the owner of the
// ledger, so that one role owns them all. It makes their schema if need be, or says what stands in the way.
func (u *viewUpdate) prepareSchema(ctx context.Context) error {
	var (
		owner                            string
		isOwner, isLedger, mayMakeSchema bool
		schema                           = schemaAccess{Name: u.namespace + recordsSuffix}
	)
	if _, err := u.tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext($1), 0)`, schema.Name); err != nil {
		return err
	}
	err := u.tx.QueryRow(ctx, `
		SELECT tableowner, pg_has_role(tableowner, 'USAGE'), EXISTS (SELECT FROM pg_namespace WHERE nspname = $3),
		       has_database_privilege(tableowner, current_database(), 'CREATE'), n.oid IS NOT NULL,
		       coalesce(has_schema_privilege(tableowner, n.oid, 'USAGE') AND has_schema_privilege(tableowner, n.oid, 'CREATE'), false)
		FROM pg_tables LEFT JOIN pg_namespace n ON n.nspname = $2
		WHERE schemaname = $1 AND tablename = 'migration'`, u.namespace+privateSuffix, schema.Name, schema.Name+privateSuffix).
		Scan(&owner, &isOwner, &isLedger, &mayMakeSchema, &schema.Exists, &schema.MayCreate)
	switch missing := schema.missing(quoted(owner), mayMakeSchema); {
	case err != nil:
		return err
	case isLedger:
		return fmt.Errorf("their schema, %s, belongs to the namespace of that name", schema.Name)
	case missing != "":
		return fmt.Errorf("the role %s may not create them. %s", quoted(owner), askAdministrator(missing))
	case !isOwner:
		return fmt.Errorf("only the owner of Winnow's tables may change them: run `winnow status` once as the role %s, not %s", quoted(owner), quoted(u.pool.Role))
	}
	statements := "SET LOCAL ROLE " + quoted(owner)
	if !schema.Exists {
		statements += "; CREATE SCHEMA " + u.schemas.Records
	}
	_, err = u.tx.Exec(ctx, statements)
	return err
}

// grantsFor returns the statements that give a view its readers. A new view gets those of
// results, who can read the same records there. One that is rebuilt gets the grants that it had.
func (u *viewUpdate) grantsFor(ctx context.Context, view string, rebuild bool) (statements string, err error) {
	err = u.tx.QueryRow(ctx, u.sql(`
		WITH old AS (
			SELECT relacl FROM pg_class WHERE relname = $2 AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1)
		), grants AS (
			SELECT grantee, privilege_type, is_grantable, false AS is_new FROM old, aclexplode(relacl) WHERE $3
			UNION
			SELECT grantee, privilege_type, false, true FROM pg_class, aclexplode(relacl)
			WHERE oid = 'winnow.results'::regclass AND privilege_type = 'SELECT' AND NOT EXISTS (SELECT FROM old)
		)
		SELECT coalesce(string_agg(concat(
			format('GRANT %s ON %I.%I TO %s', privilege_type, $1, $2, role), CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END, ';',
			CASE WHEN is_new THEN format('GRANT USAGE ON SCHEMA %I TO %s;', $1, role) END), ''), '')
		FROM grants, LATERAL (SELECT CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role) r`),
		u.namespace+recordsSuffix, view, rebuild).Scan(&statements)
	return statements, err
}
