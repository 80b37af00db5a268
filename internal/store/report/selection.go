package report

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// Selection picks ended jobs of a batch. With no field set it picks the rejects,
// and each field that is set narrows it.
type Selection struct {
	// Reasons, and the Field and Kind of a row of the view problems, pick among rejects.
	Reasons     []string
	Field, Kind string
	// Search picks the rejects that have a text in their id, their error or their document.
	Search string
	// Fallbacks picks the records that fallback models gave, in place of the rejects.
	Fallbacks bool
	// Unread picks the documents whose model was not shown all of the file, whether they were rejected or not.
	Unread bool
	// NotOfVersion, if set, picks the records and rejects of every other version.
	NotOfVersion string
	// IDs picks these documents, whether they were rejected or not.
	IDs []string
}

// Selected is a job that a Selection has picked.
type Selected struct {
	Job    int64
	ID     string
	Digest []byte
	Status extract.Status
	// Corrected says that its record is a person's.
	Corrected bool
	// HasDocument is false if the ledger has no readable document for it.
	HasDocument bool
}

// Key is the job's key in its batch.
func (s Selected) Key() db.Key { return db.Key{ID: s.ID, Digest: [16]byte(s.Digest)} }

// narrow adds the conditions that pick among rejects. Lists share them, so that a replay takes just what is listed.
func (s Selection) narrow(c *conditions) {
	if s.Reasons != nil {
		c.add(`j.reason = ANY(` + c.arg(texts(s.Reasons)) + `)`)
	}
	if s.Field != "" || s.Kind != "" {
		c.add(`EXISTS (SELECT FROM winnow.problems p WHERE p.job = j.id AND ` +
			c.arg(db.Text(s.Field)) + ` IN ('', p.field, p.path) AND ` + c.arg(db.Text(s.Kind)) + ` IN ('', p.kind) OFFSET 0)`)
	}
	if s.Search != "" {
		pattern := c.arg(TextPattern(s.Search))
		c.add(`j.error ~ ` + pattern + ` OR ` + isInIDOrDocument(pattern))
	}
}

func texts(all []string) (valid []string) {
	for _, text := range all {
		valid = append(valid, db.Text(text))
	}
	return valid
}

// Select calls use for each job that a selection picks, in the order of submission.
func (r *Reader) Select(ctx context.Context, batch db.BatchID, choice Selection, use func(Selected) error) error {
	c := newConditions(batch)
	c.add(`batch = @batch AND latest AND status IN ('succeeded', 'rejected')`)
	if choice.Fallbacks {
		c.add(`fallback`)
	}
	if choice.Unread {
		c.add(`EXISTS (SELECT FROM winnow_private.document WHERE job = j.id AND unread IS NOT NULL)`)
	}
	if choice.NotOfVersion != "" {
		c.add(`version <> ` + c.arg(choice.NotOfVersion))
	}
	if len(choice.IDs) > 0 {
		c.add(`document_id = ANY(` + c.arg(texts(choice.IDs)) + `)`)
	} else if !choice.Fallbacks && !choice.Unread && choice.NotOfVersion == "" {
		c.add(`status = 'rejected'`)
	}
	choice.narrow(c)
	query := `SELECT id, document_id, digest, status, ` + db.IsCorrected + `, NOT ` + db.LacksDocument + `
		FROM winnow_private.job j WHERE ` + c.String() + ` ORDER BY submitted_at, sequence`
	// It is planned for these particular arguments, since they decide which index serves.
	rows, _ := r.pool.Query(ctx, r.pool.SQL(query), pgx.QueryExecModeDescribeExec, c.args)
	var job Selected
	_, err := pgx.ForEachRow(rows, []any{&job.Job, &job.ID, &job.Digest, &job.Status, &job.Corrected, &job.HasDocument},
		func() error { return use(job) })
	return db.Wrap("selecting jobs", err)
}

// UnknownIDs returns those of some ids that no document of a batch has, in order.
func (r *Reader) UnknownIDs(ctx context.Context, batch db.BatchID, ids []string) ([]string, error) {
	unknown, err := db.LookUp(ctx, r.pool, pgx.RowTo[string], `
		SELECT DISTINCT given FROM unnest($2::text[]) given
		WHERE NOT EXISTS (SELECT FROM winnow_private.job WHERE batch = $1 AND document_id = given AND latest) ORDER BY 1`, batch, texts(ids))
	return unknown, db.Wrap("looking for ids", err)
}
