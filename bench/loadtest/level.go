package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"winnow/bench/internal/rig"
	"winnow/internal/llm/simulate"
)

// level is what came of one number of calls in flight.
type level struct {
	calls, messages int
	// seen is the stand-in's side of the story; the rest is the ledger's.
	seen                      simulate.Counters
	elapsed                   time.Duration
	rows, rejects, unreadable int
	attempts                  int64
	inputTokens, outputTokens int64
	latencies                 []latency
}

// latency is the time from a document's first call to its outcome, for those with one number of retries.
type latency struct {
	Retries, Documents int
	// Percentiles are the 50th, 90th and 99th, in milliseconds.
	Percentiles []float64
}

func (l *level) rate() float64 { return rig.Rate(l.messages, l.elapsed) }

func (l *level) read(ctx context.Context, db *pgxpool.Pool, end time.Time) error {
	var began time.Time
	err := db.QueryRow(ctx, `
		SELECT * FROM
		(SELECT min(submitted_at), count(*), count(reason), count(*) FILTER (WHERE reason = 'unreadable') FROM loadtest.jobs) j,
		(SELECT count(*), coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0) FROM loadtest.attempts) a`,
	).Scan(&began, &l.rows, &l.rejects, &l.unreadable, &l.attempts, &l.inputTokens, &l.outputTokens)
	if err != nil {
		return err
	}
	l.elapsed = end.Sub(began)

	rows, _ := db.Query(ctx, `
		SELECT a.retries, count(*),
		       percentile_disc(ARRAY[0.5, 0.9, 0.99]) WITHIN GROUP (ORDER BY 1000 * extract(epoch FROM j.finished_at - a.began)::float8)
		FROM (SELECT job, count(*) - 1 AS retries, min(started_at) AS began FROM loadtest.attempts GROUP BY job) a
		JOIN loadtest.jobs j USING (job)
		GROUP BY 1 ORDER BY 1`)
	l.latencies, err = pgx.CollectRows(rows, pgx.RowToStructByPos[latency]) // also reports the query's error
	return err
}

func (l *level) check() error {
	switch {
	case l.rows != l.messages:
		return fmt.Errorf("%d messages gave %d rows", l.messages, l.rows)
	case l.attempts < l.seen.Calls:
		return fmt.Errorf("the stand-in had %d calls, and the ledger has only %d", l.seen.Calls, l.attempts)
	default:
		return nil
	}
}

// report gives the latencies of the first level and of the fastest.
func report(levels []level) error {
	fastest := 0
	totals := rig.Table("Calls in flight", "reached", "messages", "rows", "a second", "failed", "calls", "input tokens", "output tokens")
	for i, l := range levels {
		if l.rate() > levels[fastest].rate() {
			fastest = i
		}
		totals.Add(rig.Whole(l.calls), rig.Whole(l.seen.MostInFlight), rig.Whole(l.messages), rig.Whole(l.rows), rig.Whole(l.rate()),
			rig.Percent(float64(l.rejects)/float64(l.rows)), rig.Whole(l.attempts), rig.Whole(l.inputTokens), rig.Whole(l.outputTokens))
	}

	latencies := rig.Table("Calls in flight", "retries", "documents", "p50", "p90", "p99")
	for i, l := range levels {
		if i != 0 && i != fastest {
			continue
		}
		for _, group := range l.latencies {
			row := []string{rig.Whole(l.calls), strconv.Itoa(group.Retries), rig.Whole(group.Documents)}
			for _, ms := range group.Percentiles {
				row = append(row, rig.Whole(ms)+" ms")
			}
			latencies.Add(row...)
		}
	}
	err := errors.Join(rig.Print(totals), rig.Print(latencies))
	fmt.Printf("\nThe most it took: %s documents a second, with up to %s calls in flight.\n", rig.Whole(levels[fastest].rate()), rig.Whole(levels[fastest].calls))
	return err
}
