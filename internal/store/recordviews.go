package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/recordview"
)

// UpdateRecordViews makes the typed views of a task fit the versions that are in use.
// No work depends on them, so a failure is only logged, once, and the next call tries again.
func (s *Store) UpdateRecordViews(ctx context.Context, task string) {
	var unreplaced error
	err := s.inViewUpdate(ctx, func(ctx context.Context, u *viewUpdate) error {
		changes, err := u.plan(ctx, task)
		if err != nil || changes == nil {
			return err
		}
		if err := u.prepareSchema(ctx); err != nil {
			return err
		}
		for _, c := range changes { // one that is locked does not hold back the others
			unreplaced = cmp.Or(unreplaced, u.replace(ctx, c))
		}
		return nil
	})
	if err = cmp.Or(err, unreplaced); err == nil {
		s.viewFailures.Delete(task)
	} else if last, _ := s.viewFailures.Swap(task, err.Error()); last != err.Error() {
		s.warnOfViews(ctx, fmt.Errorf("%s: %w", task, err))
	}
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
	_ = s.inViewUpdate(ctx, func(ctx context.Context, u *viewUpdate) error { return u.prepareSchema(ctx) }) // the first view reports a failure
	s.UpdateAllRecordViews(ctx)
}

// A viewUpdate is a transaction that has the typed views to itself.
type viewUpdate struct {
	*Store
	tx      pgx.Tx
	schemas recordview.Schemas
}

func (s *Store) inViewUpdate(ctx context.Context, update func(context.Context, *viewUpdate) error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		b := &pgx.Batch{}
		// A process that freezes must keep neither the others waiting nor a view locked.
		b.Queue(`SELECT set_config('lock_timeout', '5s', true), set_config('idle_in_transaction_session_timeout', '20s', true), set_config('jit', 'off', true)`)
		b.Queue(`SELECT pg_advisory_xact_lock(hashtext($1), 0)`, s.namespace+recordsSuffix)
		// While a replacement waits for a long query, every later query of that view waits behind it.
		b.Queue(`SELECT set_config('lock_timeout', '200ms', true)`)
		if err := tx.SendBatch(ctx, b).Close(); err != nil {
			return err
		}
		schemas := recordview.Schemas{Views: s.Schema(), Private: quoted(s.namespace + privateSuffix), Records: quoted(s.namespace + recordsSuffix)}
		return update(ctx, &viewUpdate{s, tx, schemas})
	})
}

type viewChange struct {
	old, next recordview.View
	rebuild   bool
	sql       string
}

// plan lists the views of a task that are missing or differ. The view of a list that no version has any more stays as it is.
func (u *viewUpdate) plan(ctx context.Context, task string) (changes []viewChange, err error) {
	found, err := u.survey(ctx, task)
	if err != nil {
		return nil, err
	}
	for _, want := range recordview.Wanted(task, found.versions) {
		c := viewChange{old: found.views[want.Field]}
		if c.old.Name == "" {
			want.GiveNames(found.taken, found.tasks)
			c.old.Name, c.old.WithoutHeld = want.Name, want.WithoutHeld
		}
		inUse, exists := found.inUse[c.old.Name]
		twinInUse, twinExists := found.inUse[c.old.WithoutHeld]
		c.next, c.rebuild = recordview.Follow(c.old, want, !inUse && !twinInUse)
		c.sql = c.next.SQL(u.schemas)
		if c.next.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(c.sql))); c.next.Digest != c.old.Digest || !exists || !twinExists {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

func (u *viewUpdate) replace(ctx context.Context, c viewChange) error {
	err := pgx.BeginFunc(ctx, u.tx, func(tx pgx.Tx) error {
		sql := c.sql
		for _, name := range []string{c.next.Name, c.next.WithoutHeld} {
			grants, err := u.grantsFor(ctx, name, c.rebuild)
			if sql += grants; err != nil {
				return err
			}
			if c.rebuild { // with no CASCADE, in case a user's view has come since the survey
				sql = "DROP VIEW IF EXISTS " + u.schemas.Qualify(name) + ";\n" + sql
			}
		}
		if err := tx.Conn().PgConn().Exec(ctx, sql).Close(); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, u.sql(`
			INSERT INTO winnow_private.record_view VALUES ($1, $2, $3)
			ON CONFLICT (task, field) DO UPDATE SET view = excluded.view`), c.next.Task, c.next.Field, c.next)
		return err
	})
	if hasCode(err, lockNotAvailable) {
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
