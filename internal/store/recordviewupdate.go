package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/recordview"
)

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
