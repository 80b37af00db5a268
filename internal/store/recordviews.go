package store

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"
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
