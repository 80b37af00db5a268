package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/recordview"
)

// UpdateRecordViews makes the typed views of a task fit the versions that are in use.
// No work depends on them, so a failure is only logged, once, and the next call tries again.
func (s *Store) UpdateRecordViews(ctx context.Context, task string) {
	if err := s.updateRecordViews(ctx, task); err == nil {
		s.viewFailures.Delete(task)
	} else if last, _ := s.viewFailures.Swap(task, err.Error()); last != err.Error() {
		s.warnOfViews(ctx, fmt.Errorf("%s: %w", task, err))
	}
}

// updateRecordViews takes no lock if the views fit. Each that does not has a transaction
// of its own, since one that held several could deadlock with a user's query.
func (s *Store) updateRecordViews(ctx context.Context, task string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var due []viewChange
	failure := s.inViewUpdate(ctx, func(u *viewUpdate) (err error) {
		due, err = u.plan(ctx, task)
		return err
	})
	for _, c := range due {
		var refusal error
		err := s.inViewUpdate(ctx, func(u *viewUpdate) error {
			if refusal = u.prepareSchema(ctx); refusal != nil {
				return refusal
			}
			return u.update(ctx, task, c.next.Field)
		})
		if refusal != nil {
			return refusal
		}
		failure = cmp.Or(failure, err) // one that is locked does not hold back the others
	}
	return failure
}

// warnOfViews leaves an outage to the statements that cannot do without the database.
func (s *Store) warnOfViews(ctx context.Context, err error) {
	if ctx.Err() == nil && classify(err) != outage {
		s.log.Warn("the typed views are not up to date", "error", err)
	}
}

// RecordViewsAreBehind reports whether this process's last update of a task's typed views failed.
func (s *Store) RecordViewsAreBehind(task string) bool {
	_, failed := s.viewFailures.Load(task)
	return failed
}

// UpdateAllRecordViews is [Store.UpdateRecordViews] for every task that has a batch.
func (s *Store) UpdateAllRecordViews(ctx context.Context) {
	rows, _ := s.pool.Query(ctx, s.sql(selectTasks))
	tasks, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		s.warnOfViews(ctx, err)
	}
	for _, task := range tasks {
		s.UpdateRecordViews(ctx, task)
	}
}

// startRecordViews follows a migration. The schema is made even with no task, so that an administrator can grant it.
func (s *Store) startRecordViews(ctx context.Context) {
	_ = s.inViewUpdate(ctx, func(u *viewUpdate) error { return u.prepareSchema(ctx) }) // the first view reports a failure
	s.UpdateAllRecordViews(ctx)
}

// RecordView is the name, in SQL, of the typed view of a task's records, unless that was too long or taken.
func RecordView(namespace, task string) string {
	return quotedIfNeeded(namespace+recordsSuffix) + "." + quotedIfNeeded(task)
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

func quotedIfNeeded(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return quoted(name)
}

// A viewUpdate is a transaction that reads the typed views, or changes them after [viewUpdate.prepareSchema].
type viewUpdate struct {
	*Store
	tx      pgx.Tx
	schemas recordview.Schemas
}

func (s *Store) inViewUpdate(ctx context.Context, update func(*viewUpdate) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// A process that freezes must keep neither the others waiting nor a view locked.
		_, err := tx.Exec(ctx, `SELECT set_config('lock_timeout', '5s', true), set_config('idle_in_transaction_session_timeout', '20s', true)`)
		if err != nil {
			return err
		}
		schemas := recordview.Schemas{Views: s.Schema(), Private: quoted(s.namespace + privateSuffix), Records: quoted(s.namespace + recordsSuffix)}
		return update(&viewUpdate{s, tx, schemas})
	})
}

type viewChange struct {
	old, next recordview.View
	rebuild   bool
}

// plan lists the views of a task that are missing or differ. The view of a list that no version has any more stays as it is.
func (u *viewUpdate) plan(ctx context.Context, task string) (changes []viewChange, err error) {
	found, err := u.survey(ctx, task)
	if err != nil {
		return nil, err
	}
	for _, want := range recordview.Wanted(task, found.versions) {
		c := viewChange{old: found.views[want.Field]}
		inUse, exists := found.inUse[c.old.Name]
		twinInUse, twinExists := found.inUse[c.old.WithoutHeld]
		c.next, c.rebuild = recordview.Follow(c.old, want, !inUse && !twinInUse)
		if !exists || !twinExists || digestOfSQL(c.next.SQL(u.schemas)) != c.old.Digest {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

func digestOfSQL(sql string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(sql))) }

// update plans again, since another process may have made the change while this one waited for its turn.
func (u *viewUpdate) update(ctx context.Context, task, field string) error {
	changes, err := u.plan(ctx, task)
	i := slices.IndexFunc(changes, func(c viewChange) bool { return c.next.Field == field })
	if i < 0 {
		return err
	}
	c := changes[i]
	if c.next.Name == "" {
		if err := u.giveNames(ctx, &c.next); err != nil {
			return err
		}
	}
	if err = u.replace(ctx, c); hasCode(err, lockNotAvailable) {
		err = errors.New("a query is using it. A worker or a run tries again by itself, and so does `winnow status`")
	}
	if err != nil {
		return fmt.Errorf("replacing the view %s: %w", c.next.Name, err)
	}
	for _, added := range c.next.SecondTypes(c.old) {
		u.log.Warn("a field has another type now, so its view has another column for it", "view", c.next.Name, "field", added.Field, "column", added.Name)
	}
	return nil
}

func (u *viewUpdate) replace(ctx context.Context, c viewChange) error {
	sql := c.next.SQL(u.schemas)
	c.next.Digest = digestOfSQL(sql)
	for _, name := range []string{c.next.Name, c.next.WithoutHeld} {
		grants, err := u.grantsFor(ctx, name, c.rebuild)
		if sql += grants; err != nil {
			return err
		}
		if c.rebuild { // with no CASCADE, in case a user's view has come since the survey
			sql = "DROP VIEW IF EXISTS " + u.schemas.Qualify(name) + ";\n" + sql
		}
	}
	// While this waits for a long query, every later query of the view waits behind it.
	if err := u.tx.Conn().PgConn().Exec(ctx, "SET LOCAL lock_timeout = '200ms';\n"+sql).Close(); err != nil {
		return err
	}
	_, err := u.tx.Exec(ctx, u.sql(`
		INSERT INTO winnow_private.record_view VALUES ($1, $2, $3)
		ON CONFLICT (task, field) DO UPDATE SET view = excluded.view`), c.next.Task, c.next.Field, c.next)
	return err
}
