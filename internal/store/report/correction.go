package report

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// SetAside counts a batch's documents that came with new content after some time, and had a person's record until then.
func (r *Reader) SetAside(ctx context.Context, batch db.BatchID, since time.Time) (int64, error) {
	counts, err := db.LookUp(ctx, r.pool, pgx.RowTo[int64], `
		SELECT count(DISTINCT old.document_id) FROM winnow_private.job old
		JOIN winnow_private.job new ON new.batch = $1 AND new.document_id = old.document_id AND new.latest
		WHERE old.batch = $1 AND NOT old.latest AND old.correction IS NOT NULL AND new.correction IS NULL AND new.finished_at >= $2`, batch, since)
	if err != nil {
		return 0, fmt.Errorf("counting the corrections that were set aside: %w", err)
	}
	return counts[0], nil
}

// PastCorrection is a correction in a Story.
type PastCorrection struct {
	By             string          `json:"corrected_by"`
	At             time.Time       `json:"corrected_at"`
	Record         json.RawMessage `json:"record"`
	PreviousStatus extract.Status  `json:"previous_status"`
	PreviousRecord json.RawMessage `json:"previous_record,omitempty"`
	PreviousError  string          `json:"previous_error,omitempty"`
}

func (r *Reader) addCorrections(ctx context.Context, story *Story) (err error) {
	story.Corrections, err = db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (c PastCorrection, err error) {
		err = row.Scan(&c.By, &c.At, (*[]byte)(&c.Record), &c.PreviousStatus, (*[]byte)(&c.PreviousRecord), &c.PreviousError)
		return c, err
	}, `
		SELECT corrected_by, corrected_at, record, previous_status, previous_record, coalesce(previous_error, '')
		FROM winnow_private.correction
		WHERE job = ANY($1::bigint || ARRAY(
			SELECT id FROM winnow_private.job
			WHERE batch = (SELECT batch FROM winnow_private.job WHERE id = $1) AND document_id = $2 AND NOT latest AND $3))
		ORDER BY id`, story.Job, db.Text(story.ID), story.Latest)
	return err
}
