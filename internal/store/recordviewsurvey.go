package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
	"winnow/internal/store/internal/recordview"
	"winnow/internal/tabular"
	"winnow/internal/task"
	"winnow/internal/task/schema"
)

const selectTasks = `SELECT DISTINCT task FROM winnow_private.batch ORDER BY task`

// A task uses the versions of its records, of each batch's latest run, and of its standing workers.
const selectVersionsInUse = `
	SELECT v.id, v.created_at, bool_or(served), sum(records)::bigint
	FROM (
		SELECT t.version, false, sum(t.succeeded) FROM winnow_private.batch b JOIN winnow_private.job_tally t ON t.batch = b.id
		WHERE b.task = $1 GROUP BY t.version HAVING sum(t.succeeded) > 0
		UNION ALL SELECT version, false, 0 FROM winnow_private.batch WHERE task = $1 AND NOT pruned
		UNION ALL SELECT report -> 'versions' ->> $1, true, 0 FROM winnow_private.worker
	) used(version, served, records)
	JOIN winnow_private.version v ON v.id = used.version
	GROUP BY v.id ORDER BY v.id`

// A view is in use if anything depends on it or on its row type, or if one of its columns has a grant of its own.
const selectViewsInUse = `
	SELECT c.relname, EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attacl IS NOT NULL) OR EXISTS (
		SELECT FROM (VALUES ('pg_class'::regclass, c.oid), ('pg_type', t.oid), ('pg_type', t.typarray)) AS part(class, id)
		JOIN pg_depend d ON d.refclassid = part.class AND d.refobjid = part.id AND d.deptype <> 'i'
		WHERE NOT (d.classid = 'pg_rewrite'::regclass AND d.objid = (SELECT oid FROM pg_rewrite WHERE ev_class = c.oid AND rulename = '_RETURN')))
	FROM winnow_private.record_view v
	JOIN pg_class c ON c.relname IN ((v.view ->> 'name')::name, (v.view ->> 'without_held')::name) AND c.relkind = 'v'
	JOIN pg_namespace n ON n.oid = c.relnamespace AND n.nspname = $2
	JOIN pg_type t ON t.oid = c.reltype
	WHERE v.task = $1`

// The names of views stay taken even if a user has dropped them.
const selectTakenNames = `
	SELECT relname::text FROM pg_class WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1)
	UNION SELECT unnest(ARRAY[view ->> 'name', view ->> 'without_held']) FROM winnow_private.record_view`

// A viewSurvey is all that decides a task's typed views.
type viewSurvey struct {
	versions []recordview.Version
	// views are the task's, by their field.
	views map[string]recordview.View
	// inUse has an entry for each of those that exists, by its name.
	inUse map[string]bool
}

func (u *viewUpdate) survey(ctx context.Context, task string) (viewSurvey, error) {
	var (
		found = viewSurvey{views: map[string]recordview.View{}, inUse: map[string]bool{}}
		ids   []string
		b     = &pgx.Batch{}
	)
	each := func(query string, args, into []any, add func()) {
		b.Queue(u.sql(query), args...).Query(func(rows pgx.Rows) error {
			_, err := pgx.ForEachRow(rows, into, func() error { add(); return nil })
			return err
		})
	}
	var (
		name    string
		inUse   bool
		version recordview.Version
		views   []recordview.View
	)
	b.Queue(db.PlanByKey)
	each(selectVersionsInUse, []any{task}, []any{&name, &version.Created, &version.Served, &version.Records}, func() {
		ids, found.versions = append(ids, name), append(found.versions, version)
	})
	each(selectViewsInUse, []any{task, u.namespace + recordsSuffix}, []any{&name, &inUse}, func() { found.inUse[name] = inUse })
	b.Queue(u.sql(`SELECT view FROM winnow_private.record_view WHERE task = $1`), task).Query(collectInto(&views, pgx.RowTo[recordview.View]))
	err := u.tx.SendBatch(ctx, b).Close()
	for _, view := range views {
		found.views[view.Field] = view
	}
	for i := 0; err == nil && i < len(ids); i++ {
		found.versions[i].Tables, err = u.tablesOf(ctx, ids[i])
	}
	return found, err
}

func (u *viewUpdate) giveNames(ctx context.Context, view *recordview.View) error {
	var (
		taken, tasks []string
		b            = &pgx.Batch{}
	)
	b.Queue(u.sql(selectTakenNames), u.namespace+recordsSuffix).Query(collectInto(&taken, pgx.RowTo[string]))
	b.Queue(u.sql(selectTasks)).Query(collectInto(&tasks, pgx.RowTo[string]))
	err := u.tx.SendBatch(ctx, b).Close()
	view.GiveNames(taken, tasks)
	return err
}

// tablesOf lays out a version's schema, once. Unlike [Store.Version], it needs no second connection and never waits out a failure.
func (u *viewUpdate) tablesOf(ctx context.Context, version string) ([]*tabular.Table, error) {
	if known, ok := u.tables.Load(version); ok {
		return known.([]*tabular.Table), nil
	}
	var (
		stored     []byte
		definition task.Definition
		compiled   *schema.Schema
	)
	err := u.tx.QueryRow(ctx, u.sql(`SELECT definition FROM winnow_private.version WHERE id = $1`), version).Scan(&stored)
	if err == nil {
		err = json.Unmarshal(stored, &definition)
	}
	if err == nil {
		compiled, err = schema.Compile([]byte(definition.Schema), nil)
	}
	if err != nil {
		return nil, fmt.Errorf("loading the schema of the task version %s: %w", version, err)
	}
	tables := tabular.Tables(compiled.Shape())
	u.tables.Store(version, tables)
	return tables, nil
}
