package db

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
)

// PlanByKey leaves the planner only look-ups by key. A plan is made once for each
// connection, often while the tables are still empty and a scan looks cheapest.
const PlanByKey = `
	SELECT set_config('enable_seqscan', 'off', true), set_config('enable_hashjoin', 'off', true),
	       set_config('enable_mergejoin', 'off', true), set_config('jit', 'off', true),
	       set_config('plan_cache_mode', 'force_generic_plan', true)`

// PlanEachTime has a query planned for its own arguments, because one batch may be a tiny part of the ledger or most of it.
const PlanEachTime = `
	SELECT set_config('plan_cache_mode', 'force_custom_plan', true), set_config('jit', 'off', true),
	       set_config('work_mem', '64MB', true)`

// planInOrder also rules out sorting. A planner that takes a batch for small would read all of it to find its first rows.
const planInOrder = PlanByKey + `, set_config('enable_sort', 'off', true), set_config('enable_incremental_sort', 'off', true)`

// InOrder runs a query that takes the first rows in the order of an index, and sorts nothing.
func InOrder[T any](ctx context.Context, p *Pool, scan pgx.RowToFunc[T], query string, args ...any) ([]T, error) {
	return collect(ctx, p, planInOrder, scan, query, args)
}

// LookUp runs a query that finds its rows by key.
func LookUp[T any](ctx context.Context, p *Pool, scan pgx.RowToFunc[T], query string, args ...any) ([]T, error) {
	return collect(ctx, p, PlanByKey, scan, query, args)
}

// Scan runs a query that reads many of a batch's rows.
func Scan[T any](ctx context.Context, p *Pool, scan pgx.RowToFunc[T], query string, args ...any) ([]T, error) {
	return collect(ctx, p, PlanEachTime, scan, query, args)
}

func collect[T any](ctx context.Context, p *Pool, plan string, scan pgx.RowToFunc[T], query string, args []any) ([]T, error) {
	var found []T
	b := &pgx.Batch{}
	b.Queue(plan)
	b.Queue(p.SQL(query), args...).Query(func(rows pgx.Rows) (err error) {
		found, err = pgx.CollectRows(rows, scan)
		return err
	})
	err := p.SendBatch(ctx, b).Close()
	return found, err
}

// Wrap adds to an error what was being done. It returns nil for nil.
func Wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// NotFound turns the driver's error for a missing row into [ErrNotFound].
func NotFound(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// Text replaces what Postgres refuses in a text value: NUL, and bytes that are not UTF-8.
func Text(s string) string {
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return s
	}
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
