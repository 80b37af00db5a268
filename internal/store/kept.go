package store

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy"
	"winnow/internal/store/internal/db"
)

// kept is the model's part in a corrected record: which of its values are left, and which record they are from.
type kept struct {
	// grownPaths is nil unless the record has grown since an earlier correction.
	paths, grownPaths map[string]string
	recordKey         []byte
}

// It finds no row where a person has vouched for the whole record before: by a correction, or in an audit.
// $2 says that she approves the values that she keeps, which then stay the model's even with no certificate, or in a candidate.
const selectBeforeCorrection = `
	SELECT shown, c.id IS NOT NULL, c.kept, c.grown_kept, coalesce(c.model_record_key, winnow_private.record_key(shown))
	FROM winnow_private.job j LEFT JOIN winnow_private.correction c ON c.id = j.correction,
	coalesce(j.record, CASE WHEN $2 THEN j.candidate END) shown
	WHERE j.id = $1 AND shown IS NOT NULL AND ($2 OR EXISTS (SELECT FROM winnow_private.certificate WHERE batch = j.batch))
	  AND CASE WHEN ` + db.IsCorrected + ` THEN coalesce(c.grown_kept, c.kept) IS NOT NULL ELSE (` + db.LastAudit + ` AND NOT ` + db.HasWrongValue + `) IS NOT TRUE END`

const saveKept = `
	UPDATE winnow_private.correction SET kept = $2, model_record_key = $3, grown_kept = $4
	WHERE id = (SELECT correction FROM winnow_private.job WHERE id = $1)`

// keptBy finds the model's values that a correction leaves as they are. Only a certificate tells them from the person's own.
func (s *Store) keptBy(ctx context.Context, tx pgx.Tx, c Correction) (k kept, err error) {
	if c.Whole {
		return kept{}, nil
	}
	var (
		record      []byte
		isCorrected bool
	)
	err = tx.QueryRow(ctx, s.sql(selectBeforeCorrection), c.Job, c.Approves).Scan(&record, &isCorrected, &k.paths, &k.grownPaths, &k.recordKey)
	if errors.Is(err, pgx.ErrNoRows) {
		return kept{}, nil
	} else if err != nil {
		return kept{}, err
	}
	moved := accuracy.Kept(json.RawMessage(record), c.End.Record)
	if !isCorrected {
		k.paths = moved
		return k, nil
	}
	for _, earlier := range []map[string]string{k.paths, k.grownPaths} {
		for modelPath, path := range earlier {
			if earlier[modelPath] = moved[path]; earlier[modelPath] == "" {
				delete(earlier, modelPath)
			}
		}
	}
	return k, nil
}
