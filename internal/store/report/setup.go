package report

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
	"winnow/internal/task"
)

// Setup is the task version and the models that an outcome came from.
type Setup struct {
	Version string
	// Models are identities, not names: the stages' models in order, then any retry model.
	Models []string
}

// ModelsOf lists the identities of the models that the task had when an outcome was made. It is
// nil for an outcome that no change to the task could alter.
func ModelsOf(o Outcome) []string {
	if o.Status != extract.Succeeded && o.Status != extract.Rejected || o.Models == "" {
		return nil
	}
	return strings.Split(o.Models, ", ")
}

// Setups lists the setups that a batch's outcomes came from.
func (r *Reader) Setups(ctx context.Context, batch db.BatchID) ([]Setup, error) {
	setups, err := db.Scan(ctx, r.pool, pgx.RowToStructByPos[Setup], `
		SELECT version, string_to_array(models, ', ') FROM winnow_private.job j
		WHERE batch = $1 AND latest AND `+db.CanBeRedone+`
		GROUP BY version, models`, batch)
	return setups, db.Wrap("listing the setups of the batch's outcomes", err)
}

// PendingVersions lists the versions of a batch's pending jobs.
func (r *Reader) PendingVersions(ctx context.Context, batch db.BatchID) ([]string, error) {
	rows, _ := r.pool.Query(ctx, r.pool.SQL(`SELECT DISTINCT version FROM winnow_private.job WHERE batch = $1 AND status = 'pending'`), batch)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// CountBought counts a batch's pending jobs of some versions that have a request in a provider batch, or a good reply from one.
func (r *Reader) CountBought(ctx context.Context, batch db.BatchID, versions []string) (n int64, err error) {
	err = r.pool.QueryRow(ctx, r.pool.SQL(`
		SELECT count(DISTINCT j.id) FROM winnow_private.job j
		JOIN winnow_private.attempt a ON a.job = j.id AND a.round = j.round AND a.batched
		LEFT JOIN winnow_private.batched_request r ON r.job = a.job AND r.n = a.n
		WHERE j.batch = $1 AND j.status = 'pending' AND j.version = ANY($2) AND NOT `+db.HasGrowth+`
		  AND (a.outcome = 'accepted' OR r.provider_batch > 0)`),
		batch, versions).Scan(&n)
	return n, db.Wrap("counting what provider batches have bought", err)
}

// PinnedVersion is the version of a batch's latest run, or empty if it has had none.
func (r *Reader) PinnedVersion(ctx context.Context, batch db.BatchID) (version string, err error) {
	err = r.pool.QueryRow(ctx, r.pool.SQL(`SELECT coalesce(version, '') FROM winnow_private.batch WHERE id = $1`), batch).Scan(&version)
	return version, err
}

// TaskVersions lists the versions of a task's batches, oldest first. Only a run gives a batch a version. For
// any other, two jobs stand in, so that no batch is read whole: its first id, and the one that changed last.
func (r *Reader) TaskVersions(ctx context.Context, name string) ([]*task.Version, error) {
	ids, err := db.LookUp(ctx, r.pool, pgx.RowTo[string], `
		SELECT v.id FROM winnow_private.batch b, unnest(CASE WHEN b.version IS NOT NULL THEN ARRAY[b.version] ELSE ARRAY[
			(SELECT version FROM winnow_private.job WHERE batch = b.id AND latest ORDER BY document_id LIMIT 1),
			(SELECT version FROM winnow_private.job WHERE id = (
				SELECT jobs[size] FROM winnow_private.change WHERE batch = b.id ORDER BY position DESC LIMIT 1))] END) v(id)
		WHERE b.task = $1 AND v.id IS NOT NULL AND (NOT b.pruned OR EXISTS (SELECT FROM winnow_private.job WHERE batch = b.id AND latest OFFSET 0))
		GROUP BY v.id ORDER BY min(b.id), v.id`, name)
	versions := make([]*task.Version, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		versions[i], err = r.version(ctx, ids[i])
	}
	return versions, db.Wrap("listing the task's versions", err)
}
