package report

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// addReadings gives a story the readings behind its record, or behind the record that waits for review.
func (r *Reader) addReadings(ctx context.Context, story *Story) error {
	found, err := db.LookUp(ctx, r.pool, pgx.RowTo[extract.Voting], `
		SELECT json_build_object('readings', readings) FROM winnow_private.current_readings WHERE job = $1
		UNION ALL
		SELECT voting FROM winnow_private.event WHERE job = $1 AND result = 'waiting' AND voting IS NOT NULL`, story.Job)
	if len(found) == 0 {
		return err
	}
	version, err := r.version(ctx, story.Version)
	if err != nil {
		return err
	}
	record := story.Record
	if record == nil {
		record = story.Candidate
	}
	story.Readings, story.Differences = found[0].Readings, found[0].Differences(record, version.Schema().Shape())
	return nil
}
