package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy/certify"
	"winnow/internal/store/internal/db"
)

// Certifier reads and changes one batch's certificates, in a transaction.
type Certifier struct {
	tx    pgx.Tx
	sql   func(string) string
	batch BatchID
}

// Certify runs a function while no other changes the batch's certificates. An error undoes its changes.
func (s *Store) Certify(ctx context.Context, batch BatchID, do func(*Certifier) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		b := &pgx.Batch{}
		b.Queue(db.PlanEachTime)
		// A lock on the batch's row would hold up its workers.
		b.Queue(s.sql(`SELECT pg_advisory_xact_lock('winnow_private.certificate'::regclass::oid::integer, $1)`), batch)
		if err := tx.SendBatch(ctx, b).Close(); err != nil {
			return db.Wrap("locking the batch's certificates", err)
		}
		return do(&Certifier{tx, s.sql, batch})
	})
}

// Certificate is the test of a sample for one target.
type Certificate struct {
	ID, Sample int
	Plan       certify.Plan
	// Planned is the size that the sample is to have. It starts as the plan's horizon.
	Planned int
}

// Certificates lists those of the batch's latest sample, with the one in force first.
func (c *Certifier) Certificates(ctx context.Context) ([]Certificate, error) {
	rows, _ := c.tx.Query(ctx, c.sql(`
		SELECT id, sample, plan, planned FROM winnow_private.certificate
		WHERE sample = (SELECT sample FROM winnow_private.certificate WHERE batch = $1 AND in_force) ORDER BY in_force DESC, id`), c.batch)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Certificate])
}

// Discard deletes a certificate.
func (c *Certifier) Discard(ctx context.Context, in Certificate) error {
	_, err := c.tx.Exec(ctx, c.sql(`DELETE FROM winnow_private.certificate WHERE id = $1`), in.ID)
	return err
}

// PutInForce makes a certificate the batch's, and draws the values that its sample lacks. One that is stored already keeps its plan.
func (c *Certifier) PutInForce(ctx context.Context, in Certificate) error {
	b := &pgx.Batch{}
	b.Queue(c.sql(`UPDATE winnow_private.certificate SET in_force = false WHERE batch = $1 AND in_force`), c.batch)
	if in.ID == 0 {
		b.Queue(c.sql(`INSERT INTO winnow_private.certificate (batch, sample, target, plan, planned) VALUES ($1, $2, $3, $4, $5)`),
			c.batch, in.Sample, in.Plan.Target, in.Plan, in.Planned)
	} else {
		b.Queue(c.sql(`UPDATE winnow_private.certificate SET in_force = true, planned = $2 WHERE id = $1`), in.ID, in.Planned)
	}
	b.Queue(c.sql(extendDraws), in.Sample, in.Planned)
	return c.tx.SendBatch(ctx, b).Close()
}

// SaveResult stores what the verdicts show.
func (c *Certifier) SaveResult(ctx context.Context, in Certificate, r certify.Result) error {
	accepted := make([]any, 4)
	if r.State == certify.Certified {
		accepted = []any{r.Set.Cutoff, r.Bound, r.MostWrong, r.WrongInSet}
	}
	const result = `(state, sampled, wrong, cutoff, bound, most_wrong, wrong_in_set)`
	const given = `($2::text, $3::integer, $4::integer, $5::double precision, $6::double precision, $7::bigint, $8::integer)`
	_, err := c.tx.Exec(ctx, c.sql(`
		UPDATE winnow_private.certificate SET `+result+` = `+given+`, updated_at = now() WHERE id = $1 AND `+result+` IS DISTINCT FROM `+given),
		append([]any{in.ID, string(r.State), r.Sampled, r.Wrong}, accepted...)...)
	return err
}
