package report

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// ValueRef names a value of the record that a document has now.
type ValueRef struct {
	ID   string `json:"id"`
	Path string `json:"path"`
}

const (
	withCertificate = `
		WITH c AS (
			SELECT sample, coalesce(cutoff, 'infinity') AS cutoff, (SELECT drawn_at FROM winnow_private.sample WHERE id = sample)
			FROM winnow_private.certificate WHERE batch = $1 AND in_force
		)`
	// unjudgedPaths are the held values of the job j that have no verdict.
	unjudgedPaths   = `SELECT v.path FROM winnow_private.certified_value v WHERE v.job = j.id AND v.held AND v.is_right IS NULL`
	hasUnjudgedPath = `EXISTS (` + unjudgedPaths + ` OFFSET 0)`
	underCutoff     = `jsonb_each(k.ranks) r WHERE r.value::double precision < (SELECT cutoff FROM c)`

	// The CASE passes quickly over the records that are done, of which there are ever more at the front.
	selectUnderCutoff = withCertificate + `
		SELECT k.job FROM winnow_private.covered k
		WHERE k.sample = (SELECT sample FROM c) AND winnow_private.lowest_rank(k.ranks) < (SELECT cutoff FROM c)
		  AND CASE WHEN k.ranks IS NULL OR EXISTS (SELECT FROM ` + underCutoff + ` AND NOT EXISTS (
		               SELECT FROM winnow_private.value_verdict WHERE job = k.job AND path = r.key AND record_key = k.record_key OFFSET 0))
		           THEN EXISTS (SELECT FROM winnow_private.job j WHERE j.id = k.job AND NOT ` + db.IsPruned + `
		                        AND CASE WHEN NOT ` + db.IsApproved + ` THEN ` + hasUnjudgedPath + ` END) END
		ORDER BY winnow_private.lowest_rank(k.ranks) DESC, k.job LIMIT $2`

	// These are held whatever their ranks: records that came or changed after the draw, that an audit has judged wrong,
	// or that were corrected in part and are not covered, or have grown since. A job that ended during the draw has a time a little before it.
	selectUncovered = withCertificate + `
		SELECT j.id FROM winnow_private.job j
		WHERE j.batch = $1 AND j.latest AND j.record IS NOT NULL AND CASE WHEN
			j.correction IS NULL AND j.finished_at > (SELECT drawn_at - interval '1 minute' FROM c)
			OR j.submitted_at > (SELECT drawn_at FROM c)
			   AND j.document_id IN (SELECT document_id FROM winnow_private.job WHERE batch = $1 AND NOT latest)
			OR j.digest IN (SELECT digest FROM winnow_private.audit WHERE NOT is_right)
			OR j.id IN (
				SELECT o.job FROM winnow_private.adoption o JOIN winnow_private.audit a ON a.digest = o.text_digest
				UNION ALL
				SELECT x.job FROM winnow_private.correction x WHERE x.grown_kept IS NOT NULL OR x.kept IS NOT NULL AND NOT EXISTS (
					SELECT FROM winnow_private.covered
					WHERE sample = (SELECT sample FROM c) AND job = x.job AND record_key = x.model_record_key AND version = x.previous_version))
		THEN j.id <> ALL(coalesce($3::bigint[], '{}')) AND NOT ` + db.IsPruned + ` AND ` + hasUnjudgedPath + ` END
		LIMIT $2`

	// A record's values stay together, so that its document is read once.
	selectHeldValues = `
		SELECT j.id, j.document_id, p.path FROM winnow_private.job j,
		LATERAL (
			SELECT array_agg(path ORDER BY path) AS paths,
			       min(((SELECT confidence FROM winnow_private.current_score WHERE job = j.id) -> path)::double precision) AS confidence
			FROM (` + unjudgedPaths + `) held
		) h, unnest(h.paths) WITH ORDINALITY AS p(path, place)
		WHERE j.id = ANY($1) ORDER BY cardinality(h.paths), h.confidence DESC NULLS LAST, j.document_id, p.place`
)

// HeldValues lists the held values that have no verdict, of some number of records: those that miss the certificate's
// cutoff by least. Of these, the records that the fewest verdicts would complete come first, and then the likeliest to be right.
func (r *Reader) HeldValues(ctx context.Context, batch db.BatchID, records int) (values []db.Item, more bool, err error) {
	jobs, err := db.LookUp(ctx, r.pool, pgx.RowTo[int64], selectUnderCutoff, batch, records)
	if err == nil && len(jobs) < records {
		var others []int64
		others, err = db.Scan(ctx, r.pool, pgx.RowTo[int64], selectUncovered, batch, records-len(jobs), jobs)
		jobs = append(jobs, others...)
	}
	if err == nil {
		values, err = db.LookUp(ctx, r.pool, pgx.RowToStructByPos[db.Item], selectHeldValues, jobs)
	}
	return values, len(jobs) == records, db.Wrap("listing the held values", err)
}

// CountTouched counts the values under a certificate's cutoff in the records that a person or a gold file has worked on.
func (r *Reader) CountTouched(ctx context.Context, batch db.BatchID) (int64, error) {
	counts, err := db.LookUp(ctx, r.pool, pgx.RowTo[int64], withCertificate+`
		SELECT coalesce(sum((SELECT count(*) FROM `+underCutoff+`)), 0)::bigint FROM winnow_private.covered k
		WHERE k.sample = (SELECT sample FROM c) AND k.job = ANY(ARRAY(
			SELECT job FROM winnow_private.value_verdict UNION SELECT job FROM winnow_private.audit UNION SELECT job FROM winnow_private.correction
			UNION SELECT job FROM winnow_private.event WHERE kind = 'review' AND result = 'approved'))`, batch)
	if err != nil {
		return 0, db.Wrap("counting the held values", err)
	}
	return counts[0], nil
}

// HasFaultsSinceDraw reports whether, outside a batch's sample, an audit has since judged a record wrong, or somebody an accepted value.
func (r *Reader) HasFaultsSinceDraw(ctx context.Context, batch db.BatchID) (bool, error) {
	found, err := db.LookUp(ctx, r.pool, pgx.RowTo[bool], withCertificate+`
		SELECT EXISTS (
			SELECT FROM winnow_private.audit a WHERE NOT is_right AND audited_at > (SELECT drawn_at FROM c)
			  AND (SELECT batch FROM winnow_private.job WHERE id = a.job) = $1
		) OR EXISTS (
			SELECT FROM winnow_private.value_verdict v WHERE NOT is_right
			  AND (SELECT (ranks -> v.path)::double precision FROM winnow_private.covered
			       WHERE sample = (SELECT sample FROM c) AND job = v.job) >= (SELECT cutoff FROM c)
			  AND NOT EXISTS (SELECT FROM winnow_private.draw WHERE job = v.job AND path = v.path))`, batch)
	return slices.Contains(found, true), db.Wrap("looking for faults since the draw", err)
}

// WrongValues lists the values that were judged wrong and are not corrected, oldest record first.
func (r *Reader) WrongValues(ctx context.Context, batch db.BatchID) ([]db.Item, error) {
	values, err := db.LookUp(ctx, r.pool, pgx.RowToStructByPos[db.Item], `
		SELECT j.id, j.document_id, v.path
		FROM (SELECT DISTINCT job FROM winnow_private.value_verdict WHERE NOT is_right) judged,
		LATERAL (SELECT id, document_id FROM winnow_private.job j WHERE id = judged.job AND batch = $1 AND latest AND NOT `+db.IsPruned+` OFFSET 0) j,
		LATERAL (SELECT path FROM winnow_private.current_verdict WHERE job = j.id AND NOT is_right OFFSET 0) v
		ORDER BY j.id, v.path`, batch)
	return values, db.Wrap("listing the values that were judged wrong", err)
}

// WaitingJobs lists some number of the jobs that wait for a person, oldest first.
func (r *Reader) WaitingJobs(ctx context.Context, batch db.BatchID, limit int) (jobs []db.Item, more bool, err error) {
	jobs, err = db.LookUp(ctx, r.pool, pgx.RowToStructByPos[db.Item], `
		SELECT id, document_id, '' FROM winnow_private.job WHERE batch = $1 AND status = 'waiting' AND latest IS TRUE ORDER BY id LIMIT $2`, batch, limit)
	return jobs, len(jobs) == limit, db.Wrap("listing the documents that wait", err)
}

// Leased lists the item that a reviewer has a lease on, if she has one.
func (r *Reader) Leased(ctx context.Context, who db.Reviewer) ([]db.Item, error) {
	items, err := db.LookUp(ctx, r.pool, pgx.RowToStructByPos[db.Item], `
		SELECT l.job, j.document_id, l.path FROM winnow_private.review_lease l JOIN winnow_private.job j ON j.id = l.job AND j.latest
		WHERE l.batch = $1 AND l.queue = $2 AND l.person = $3 AND l.expires_at > clock_timestamp()`, who.Args()...)
	return items, db.Wrap("reading a lease", err)
}

// Skipped lists what a reviewer has passed over.
func (r *Reader) Skipped(ctx context.Context, who db.Reviewer) ([]db.Item, error) {
	items, err := db.Scan(ctx, r.pool, pgx.RowToStructByPos[db.Item], `
		SELECT s.job, j.document_id, s.path FROM winnow_private.skipped s JOIN winnow_private.job j ON j.id = s.job
		WHERE s.batch = $1 AND s.queue = $2 AND s.person = $3`, who.Args()...)
	return items, db.Wrap("listing what was skipped", err)
}
